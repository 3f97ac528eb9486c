"""A detector's four settings for its threshold, and the rule that they ask for."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ..exceptions import UnreachableTargetError
from ..utils import quoted
from ._operating_point import TARGETS, HeldOutScores, check_share
from ._rule import DecisionRule, for_each_head
from ._target import Target


class OperatingPoint(NamedTuple):
    """Each is as `DetectorPipeline` takes it: one value, or a dict by label."""

    threshold: Any
    min_precision: Any
    min_recall: Any
    prevalence: Any

    def targets(self, target: Target) -> dict[str, Any]:
        """Return the targets that no fixed threshold overrides. A wrong setting is refused."""
        return {name: getattr(self, name) for own in self._by_head(target)[1] for name in own}

    def choose(
        self, usual: DecisionRule, held_out: Sequence[HeldOutScores], or_nearest: bool = False
    ) -> DecisionRule:
        """Return the usual rule, with the thresholds that are asked for.

        `held_out` has the counts for each threshold. With `or_nearest`, no target is refused.
        """
        target = usual.target
        numbers, targets = self._by_head(target)
        if target.threat is None:
            return usual
        for head, (wanted, tuned) in enumerate(zip(targets, usual.thresholds, strict=True)):
            try:
                if wanted:
                    numbers[head] = held_out[head].choose(tuned, **wanted)
            except UnreachableTargetError as error:
                if target.multilabel:
                    error.label = target.classes.tolist()[head]
                    error.args = (f"For the label {quoted(error.label)}: {error}",)
                if not or_nearest:
                    raise
                numbers[head] = error.threshold
        return usual.with_threshold(numbers)

    def _by_head(self, target: Target) -> tuple[list[Any], list[dict[str, float]]]:
        """Return, for each threshold, the number that is asked for and else the targets."""
        numbers = [None] * target.shape[0]
        if not isinstance(self.threshold, str):
            DecisionRule(target).with_threshold(self.threshold)
            numbers = for_each_head(self.threshold, target, "threshold")
        targets: list[dict[str, float]] = [{} for _ in numbers]
        for name in TARGETS:
            if getattr(self, name) is not None:
                for head, value in enumerate(for_each_head(getattr(self, name), target, name)):
                    check_share(value, name)
                    if value is not None and numbers[head] is None:
                        targets[head][name] = value
        return numbers, targets
