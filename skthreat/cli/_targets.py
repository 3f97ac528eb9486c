"""The flags that set a threshold, or choose one by what it should achieve."""

import argparse
from collections.abc import Iterable
from typing import Any

from ..utils import listed, quoted
from ._output import joined
from ._parsing import Parser

_TARGETS = {
    "min_precision": "flag as many threats as possible at this precision, such as 0.9",
    "min_recall": "flag this share of the threats, with as few false alarms as possible",
    "prevalence": "the share of threats among the posts to come, such as 0.01 (default: as in "
    "the labelled posts)",
}


class _ByLabel(argparse.Action):
    """Gathers a dict by label. A bare number is under None."""

    def __call__(self, parser: Any, namespace: Any, text: Any, flag: str | None = None) -> None:
        label, equals, number = text.rpartition("=")
        try:
            value = float(number)
        except ValueError:
            raise argparse.ArgumentError(
                self, f"{text!r} is not a number such as 0.3, or LABEL=NUMBER such as insult=0.3"
            ) from None
        given = getattr(namespace, self.dest) or {}
        if (key := label if equals else None) in given and given[key] != value:
            what = f"takes one value{f' for {label}' if equals else ''}"
            raise argparse.ArgumentError(self, f"given twice, but {what}. Leave one out.")
        setattr(namespace, self.dest, given | {key: value})


def add_by_label(add: Any, flag: str, meaning: str, metavar: str = "SHARE") -> None:
    """Add a flag that takes a number for all labels, and LABEL=NUMBER for one."""
    add(flag, action=_ByLabel, metavar=f"[LABEL=]{metavar}", help=meaning)


def add_threshold(add: Any) -> None:
    meaning = "flag from this score up, from 0 to 1; repeat it for several labels"
    add_by_label(add, "--threshold", meaning, "SCORE")


def add_targets(parser: Parser) -> None:
    add = parser.add_argument_group("the threshold (default: for the best macro-F1)").add_argument
    add_threshold(add)
    for name, meaning in _TARGETS.items():
        add_by_label(add, _flag(name), meaning)


def by_label(arguments: argparse.Namespace, name: str, labels: Iterable[Any] | None) -> Any:
    """Return such a flag as the library takes it. `labels` is None where there are classes."""
    from ..decision import label_key

    given = dict(getattr(arguments, name) or {})
    usual = given.pop(None, None)
    if not given:
        return usual
    if labels is None:
        raise ValueError(
            f"This model has one threshold, so {_flag(name)} is one number, with no label."
        )
    known = {label_key(label) or str(label): label for label in labels}
    values = {} if usual is None else dict.fromkeys(known.values(), usual)
    for label, value in given.items():
        if (key := label_key(label) or label) not in known:
            raise ValueError(
                f"{_flag(name)} names {quoted(label)}, but the labels are {listed(known.values())}."
            )
        values[known[key]] = value
    return values


def labels_of_model(model: Any) -> list[Any] | None:
    """Return what `by_label` takes for a fitted model."""
    from ..decision import as_detector

    target = as_detector(model).rule.target
    return target.classes.tolist() if target.multilabel else None


def check_targets(arguments: argparse.Namespace, settings: dict[str, Any]) -> None:
    """Refuse before any long work what no labels could make right."""
    from ..decision import check_share

    for name in _TARGETS:
        for value in (getattr(arguments, name) or {}).values():
            check_share(value, _flag(name))
    for value in (arguments.threshold or {}).values():
        if not 0 <= value <= 1:
            raise ValueError(f"--threshold is a score from 0 to 1, not {value}.")
    fixed = _named(arguments.threshold or settings["threshold"])
    for name in ("min_precision", "min_recall"):
        if fixed & _named(getattr(arguments, name) or settings[name]):
            raise ValueError(
                "--min-precision and --min-recall choose the threshold, so it cannot also be set. "
                "Give one or the other."
            )


def apply_targets(detector: Any, arguments: argparse.Namespace, labels: list[Any] | None) -> None:
    """Set what the user gave. A label's own target goes before a threshold for all."""
    from ..decision import label_key

    for name in ("threshold", *_TARGETS):
        if (value := by_label(arguments, name, labels)) is not None:
            detector.set_params(**{name: value})
    own = _named(arguments.min_precision) | _named(arguments.min_recall)
    if labels and own - {None} and (threshold := detector.threshold) != "auto":
        threshold = threshold if isinstance(threshold, dict) else dict.fromkeys(labels, threshold)
        kept = {label: value for label, value in threshold.items() if label_key(label) not in own}
        detector.set_params(threshold=kept)


def describe_targets(detector: Any) -> str:
    """Say what the thresholds are, and what they were chosen for."""
    flags = " ".join(
        f"{_flag(name)} {own}"
        for name, value in detector.targets_.items()
        for own in as_flags(value)
    )
    if (labels := labels_of_model(detector)) is None:
        return f"The saved threshold, {detector.threshold_:.3f}, was chosen for {flags}."
    each = joined(f"{a} {b:.3f}" for a, b in zip(labels, detector.threshold_, strict=True))
    return f"The saved thresholds are {each}{flags and ', chosen for '}{flags}."


def as_flags(value: Any) -> list[str]:
    """Write a number, or a dict by label, as a flag takes it."""
    is_dict = isinstance(value, dict)
    return [f"{label}={own}" for label, own in value.items()] if is_dict else [str(value)]


def _named(setting: Any) -> set[str | None]:
    """Return the labels that a setting is for, with None for all."""
    from ..decision import label_key

    if isinstance(setting, dict):
        return set(map(label_key, setting))
    return set() if setting in (None, "auto") else {None}


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
