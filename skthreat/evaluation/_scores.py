"""A model's scores on labelled posts."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import binomtest
from sklearn import metrics

from ..scoring import PostScorer


class Rate(NamedTuple):
    """So many out of so many.

    Attributes
    ----------
    hits, total : int
        The numerator and the denominator.
    """

    hits: int
    total: int

    @property
    def value(self) -> float:
        """The share; NaN of nothing."""
        return self.hits / self.total if self.total else np.nan

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95 % interval, which holds for small counts too."""
        if not self.total:
            return 0.0, 1.0
        low, high = binomtest(self.hits, self.total).proportion_ci(method="wilson")
        return float(low), float(high)


@dataclass(frozen=True)
class Scores:
    """How well a model did.

    Attributes
    ----------
    precision, recall, false_alarms : Rate
        Threats among the flagged posts, flagged posts among the threats, and flagged posts among
        the harmless ones. All classes that are the threat count as one.
    accuracy : Rate
        Posts that got their own class.
    macro_f1 : float
        The mean F1 of the classes that the posts have or were given.
    average_precision : float
        Of the threat score, over all thresholds.
    by_class : DataFrame
        For each of those classes, `precision`, `recall`, `f1` and the number of `posts`.
    """

    precision: Rate
    recall: Rate
    false_alarms: Rate
    accuracy: Rate
    macro_f1: float
    average_precision: float
    by_class: pd.DataFrame


def measure(model: Any, texts: Any, labels: ArrayLike) -> Scores:
    """Score a fitted model on labelled posts.

    Parameters
    ----------
    model : estimator
        Anything that `PostScorer` takes, but for a multi-label classifier.
    texts : texts of shape (n_posts,)
        Posts that the model has not seen.
    labels : array-like of shape (n_posts,)
        Their classes.

    Returns
    -------
    Scores
    """
    scorer = PostScorer(model)
    results, truth = scorer(texts), np.asarray(labels)
    predicted = results["prediction"]
    threats, flagged = np.isin(truth, scorer.threats), np.isin(predicted, scorer.threats)
    classes = np.union1d(truth, predicted)
    columns = metrics.precision_recall_fscore_support(
        truth, predicted, labels=classes, zero_division=np.nan
    )
    names = ["precision", "recall", "f1", "posts"]
    by_class = pd.DataFrame(dict(zip(names, columns, strict=True)), index=classes)
    return Scores(
        precision=_rate(threats[flagged]),
        recall=_rate(flagged[threats]),
        false_alarms=_rate(flagged[~threats]),
        accuracy=_rate(truth == predicted),
        macro_f1=float(by_class["f1"].mean()),
        average_precision=float(metrics.average_precision_score(threats, results["score"])),
        by_class=by_class,
    )


def _rate(outcomes: np.ndarray) -> Rate:
    return Rate(int(outcomes.sum()), len(outcomes))
