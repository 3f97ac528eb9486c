"""What other thresholds would give, and whether scores are probabilities."""

import numpy as np
import pandas as pd

from ...decision import at_prevalence
from ...utils import Matrix, wilson
from ._outcomes import Outcomes

_THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_CURVE_POINTS = 300
_BINS = 10


def threshold_table(
    outcomes: Outcomes, own: float | None, prevalence: float | None
) -> pd.DataFrame:
    """Return the scores at round thresholds and at the model's `own`."""
    return _rates(outcomes, np.union1d(_THRESHOLDS, [] if own is None else [own]), prevalence)


def precision_recall_curve(outcomes: Outcomes, prevalence: float | None) -> pd.DataFrame:
    """Return the scores at thresholds from high to low, in even steps of recall."""
    ranked = np.sort(outcomes.score[outcomes.real])
    places = np.linspace(0, len(ranked) - 1, min(len(ranked), _CURVE_POINTS)).round().astype(int)
    return _rates(outcomes, np.unique(ranked[places])[::-1], prevalence)


def calibration_table(outcomes: Outcomes) -> pd.DataFrame:
    """Return, for each tenth of the range that has posts, their mean score and share of threats."""
    bins = np.minimum(outcomes.score * _BINS, _BINS - 1).astype(int)
    posts = pd.DataFrame({"score": outcomes.score, "threat": outcomes.real})
    table = posts.groupby(bins / _BINS).agg(
        posts=("score", "size"), score=("score", "mean"), threats=("threat", "sum")
    )
    table["share"] = table["threats"] / table["posts"]
    table["low"], table["high"] = wilson(table["threats"], table["posts"])
    return table.rename_axis("from")


def _rates(outcomes: Outcomes, thresholds: Matrix, prevalence: float | None) -> pd.DataFrame:
    real = outcomes.real
    index = pd.Index(thresholds, name="threshold")
    hits, alarms = (
        pd.Series(len(scores) - np.searchsorted(np.sort(scores), thresholds), index)
        for scores in (outcomes.score[real], outcomes.score[~real])
    )
    table = pd.DataFrame({"flagged": hits + alarms, "precision": hits / (hits + alarms)})
    table["recall"], table["false_alarms"] = hits / real.sum(), alarms / (~real).sum()
    table["f1"] = 2 * hits / (table["flagged"] + real.sum())
    if prevalence is not None:
        table["live_precision"] = at_prevalence(table["precision"], real.mean(), prevalence)
    return table
