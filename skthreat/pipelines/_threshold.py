"""A fitted detector's threshold, which follows its settings, and the labels that it gives."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from ..decision import HeldOutScores, targets_of
from ..utils import Mask, Matrix


class ThresholdMixin:
    """The part of `DetectorPipeline` that decides, from what its `fit` has stored."""

    threshold: str | float
    classes_: NDArray[Any]
    threat_: Mask | None
    tilt_: Matrix
    tuned_threshold_: float | None
    # What a model lacks if it was stored before these existed.
    min_precision: float | None = None
    min_recall: float | None = None
    prevalence: float | None = None
    held_out_: HeldOutScores | None = None

    @property
    def threshold_(self) -> float | None:
        """Follows the settings, so that it can be moved without fitting again."""
        tuned = self.tuned_threshold_
        if not targets_of(self):
            return tuned if self.threshold == "auto" else float(self.threshold)
        held = self._held_out("A target")
        usual: Any = tuned if self.prevalence is None else held.best_f1(self.prevalence)
        if self.min_precision is None and self.min_recall is None:
            return usual
        return held.meet(self.min_precision, self.min_recall, self.prevalence, usual)

    def threshold_table(self) -> pd.DataFrame:
        """Return each threshold's held-out `precision`, `recall` and `false_alarms`.

        The precision is that at `prevalence`, if it is set.
        """
        check_is_fitted(self)
        return self._held_out("A threshold").table(self.prevalence)

    def _held_out(self, wanted: str) -> HeldOutScores:
        if self.threat_ is None:
            raise unknown_threat(wanted, self.classes_)
        if not self.held_out_:
            raise too_few_held_out()
        return self.held_out_

    def decide(self, probabilities: Matrix) -> NDArray[Any]:
        """Return the labels for the output of `predict_proba`, without scoring the posts again."""
        worth = probabilities * self.tilt_
        if self.threat_ is not None:
            flagged = probabilities[:, self.threat_].sum(axis=1) >= self.threshold_
            worth[flagged[:, np.newaxis] != self.threat_] = -np.inf
        elif self.threshold_ is not None:
            raise unknown_threat("A threshold", self.classes_)
        return self.classes_[worth.argmax(axis=1)]


def too_few_held_out() -> ValueError:
    return ValueError(
        "A wanted precision or recall, or a prevalence, needs held-out scores of both threats and "
        "harmless posts, and this model has none. Fit it anew, with more posts or a higher "
        'validation_fraction, or use the "fast" profile, which can cross-validate.'
    )


def unknown_threat(wanted: str, classes: NDArray[Any]) -> ValueError:
    return ValueError(
        f"{wanted} needs to know which of the labels {classes.tolist()} are the threat. "
        "Name them with pos_label=, and fit again."
    )
