"""From held-out scores to the threshold for a wanted precision or recall."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri

from ..exceptions import UnreachableTargetError
from ..utils import Matrix, wilson
from ._target import score_odds

TARGETS = ("min_precision", "min_recall", "prevalence")

# The best of many thresholds on a few hundred rows is a lucky one: by plain counts, most models
# missed their target on new posts. So a threshold is chosen by a lower bound. A target is refused
# by a milder one, since too few rows to prove it do not make it unlikely.
_SURE, _LIKELY = ndtri(0.95), ndtri(0.8)
_FEWEST_FLAGGED = 15
_LEVELS_PER_LOG_ODDS = 100


def at_prevalence(precision: Any, share: float, prevalence: float | None) -> Any:
    """Return what a precision becomes where threats make up `prevalence` and not `share`."""
    if prevalence is None:
        return precision
    check_share(prevalence, "prevalence")
    return expit(logit(precision) + logit(prevalence) - logit(share))


def check_share(value: float | None, name: str) -> None:
    if value is not None and not 0 < value < 1:
        raise ValueError(f"{name} is a share above 0 and below 1, such as 0.9; not {value:g}.")


@dataclass
class HeldOutScores:
    """How many held-out threats and harmless posts each threshold flags.

    Attributes
    ----------
    thresholds : ndarray
        From high to low, a hundredth of a log-odds or more apart: a few thousand at most.
    hits, alarms : ndarray
        The threats and the harmless posts that are flagged at each.
    expected_hits : ndarray
        The threats that the calibrated scores lead one to expect at each.
    """

    thresholds: Matrix
    hits: Matrix
    alarms: Matrix
    expected_hits: Matrix

    @classmethod
    def of(cls, scores: Matrix, sides: Matrix) -> "HeldOutScores":
        """`sides` holds each post's weight as a harmless post and as a threat."""
        weights = sides.sum(axis=1)
        if not sides.any(axis=0).all():
            return cls(*np.empty((4, 0)))
        # Unequal weights are worth fewer rows than they add up to.
        sides = sides[weights > 0] * weights.sum() / (weights @ weights)
        odds = score_odds(scores[weights > 0])
        # Strictly below each score, so that rounding cannot drop a post that sits on a threshold.
        steps = -np.floor(odds * _LEVELS_PER_LOG_ODDS - 1e-6)
        levels, bins = np.unique(steps, return_inverse=True)
        parts = sides[:, 1], sides[:, 0], scores[weights > 0] * sides.sum(axis=1)
        counts = (np.bincount(bins, part).cumsum(dtype=np.float64) for part in parts)
        return cls(expit(-levels / _LEVELS_PER_LOG_ODDS), *counts)

    def __len__(self) -> int:
        """The posts, in rows' worth of evidence."""
        return round(self.hits[-1] + self.alarms[-1]) if len(self.hits) else 0

    def table(self, prevalence: float | None) -> pd.DataFrame:
        precision, recall = self._bounds(0, prevalence)
        columns = {"precision": precision, "recall": recall}
        columns["false_alarms"] = self.alarms / self.alarms[-1]
        return pd.DataFrame(columns, pd.Index(self.thresholds, name="threshold"))

    def choose(
        self,
        usual: float,
        min_precision: float | None = None,
        min_recall: float | None = None,
        prevalence: float | None = None,
    ) -> float:
        """Return the threshold for the targets. `usual` is the one with the best macro-F1."""
        for value, name in zip((min_precision, min_recall, prevalence), TARGETS, strict=True):
            check_share(value, name)
        if not self:
            raise too_few_held_out()
        usual = usual if prevalence is None else self._best_f1(prevalence)
        if min_precision is None and min_recall is None:
            return usual
        return self._meet(min_precision, min_recall, prevalence, usual)

    def _best_f1(self, prevalence: float) -> float:
        """Return the threshold with the best expected macro-F1 where threats are this common."""
        hits = self.expected_hits
        alarms = self.hits + self.alarms - hits
        hits, alarms = prevalence * hits / hits[-1], (1 - prevalence) * alarms / alarms[-1]
        errors, passed = prevalence - hits + alarms, 1 - prevalence - alarms
        total = hits / (2 * hits + errors) + passed / (2 * passed + errors)
        return float(self.thresholds[total.argmax()])

    def _meet(
        self, precision: float | None, recall: float | None, prevalence: float | None, usual: float
    ) -> float:
        """Of equally good thresholds, this takes the nearest to `usual`."""
        likely, sure = (self._spare(z, precision, recall, prevalence) for z in (_LIKELY, _SURE))
        if likely.max() < 0:
            raise self._out_of_reach(precision, recall, prevalence)
        sure[likely < 0] = -np.inf
        good = sure >= min(sure.max(), 0)
        if recall is None:
            good &= self.hits == self.hits[good].max()
        if precision is None:
            good &= self.alarms == self.alarms[good].min()
        row = np.count_nonzero(self.thresholds >= usual) - 1
        if row >= 0 and good[row]:
            return usual
        return float(self.thresholds[good][np.abs(np.flatnonzero(good) - row).argmin()])

    def _bounds(self, z: float, prevalence: float | None) -> tuple[Matrix, Matrix]:
        """Return each threshold's precision and recall, less `z` standard errors."""
        flagged = self.hits + self.alarms
        precision, recall = (wilson(self.hits, total, z)[0] for total in (flagged, self.hits[-1]))
        if z:
            precision[flagged < _FEWEST_FLAGGED] = 0
        return at_prevalence(precision, self.hits[-1] / flagged[-1], prevalence), recall

    def _spare(
        self, z: float, precision: float | None, recall: float | None, prevalence: float | None
    ) -> Matrix:
        """Return by how much each threshold clears the nearer of the targets."""
        pairs = zip(self._bounds(z, prevalence), (precision, recall), strict=True)
        return np.min([bound - target for bound, target in pairs if target is not None], axis=0)

    def _out_of_reach(
        self, precision: float | None, recall: float | None, prevalence: float | None
    ) -> UnreachableTargetError:
        precisions, recalls = self._bounds(_LIKELY, prevalence)
        if precision is None or (recall is not None and recall > recalls.max()):
            wanted, row = f"A recall of {recall:g}", recalls.argmax()
            best = f"{_rounded_down(recalls[row])}, as they hold {self.hits[-1]:,.0f} threats"
        else:
            wanted = f"A precision of {precision:g}"
            wanted += "" if recall is None else f" at a recall of {recall:g}"
            wanted += "" if prevalence is None else f", with a prevalence of {prevalence:g},"
            row = np.where(recalls >= (recall or 0), precisions, -1).argmax()
            found = self.hits[row] / self.hits[-1]
            best = f"{_rounded_down(precisions[row])}, which finds {found:.0%} of the threats"
        error = UnreachableTargetError(
            f"{wanted} cannot be reached. The most that {len(self):,} held-out posts support is "
            f"{best}. Ask for that or less, or label more posts."
        )
        error.threshold = float(self.thresholds[row])
        return error


def too_few_held_out() -> ValueError:
    return ValueError(
        "A wanted precision or recall, or a prevalence, needs held-out scores of both threats and "
        "harmless posts, and this model has none. Fit it anew, with more posts that are drawn at "
        "random and a validation_fraction above 0."
    )


def _rounded_down(share: float) -> str:
    """Down, so that the figure in a message is one that can be asked for."""
    scale = 100 if 0.1 <= share < 0.99 else 10_000
    return f"{np.floor(share * scale) / scale:g}"
