"""A cascade's band of doubt, laid around a threshold that is not the cascade's own."""

from typing import Any, NamedTuple

import numpy as np

from ..decision import Blend, log_odds, logs_of, score_odds
from ..utils import Mask, Matrix


class Scale(NamedTuple):
    """What turns a classifier's output into a detector's score."""

    calibration: Blend
    threat: Mask

    def odds(self, logs: Matrix) -> Matrix:
        return score_odds(self.calibration([logs])[:, self.threat].sum(axis=1))


def has_band(classifier: Any) -> bool:
    return hasattr(classifier, "both_looks")


def log_odds_near(cascade: Any, X: Any, scale: Scale, threshold: Any) -> Matrix:
    """Return the cascade's log-odds, with the posts near `threshold` sent on."""

    def in_doubt(first: Matrix) -> Mask:
        low, high = _band_of(first, cascade.band_, scale)
        return (low < score_odds(threshold)) & (score_odds(threshold) < high)

    return logs_of(cascade.both_looks(X, in_doubt)[1])


def critical_odds(classifier: Any, X: Any, scale: Scale, logs: Matrix | None = None) -> Matrix:
    """Return, as log-odds, the highest threshold at which each post is flagged.

    A cascade's post is flagged at any threshold below its band, at none above it, and within it by
    its blended score. So one number still says how it fares at every threshold. For another
    classifier, `logs` may give its log-odds, to save scoring the posts again.
    """
    if not has_band(classifier):
        return scale.odds(log_odds(classifier, X) if logs is None else logs)
    first, second = classifier.both_looks(
        X, lambda first: np.full(len(first), classifier.band_ > 0)
    )
    return np.clip(scale.odds(logs_of(second)), *_band_of(first, classifier.band_, scale))


def _band_of(first: Matrix, width: float, scale: Scale) -> tuple[Matrix, Matrix]:
    """Return the log-odds between which a threshold puts each post in doubt."""
    logs = logs_of(first)
    reach = np.full(len(first), width * scale.calibration.scales[0])
    likeliest = np.argsort(logs, axis=1)[:, -2:]
    close = np.ptp(np.take_along_axis(logs, likeliest, axis=1), axis=1) < width
    # Between two kinds of threat, say, a post is in doubt wherever the threshold lies.
    reach[close & np.equal(*scale.threat[likeliest].T)] = np.inf
    centre = scale.odds(logs)
    return centre - reach, centre + reach
