"""A model's scores on labelled posts."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn import metrics

from ..decision import as_labels, at_prevalence
from ..scoring import as_scorer
from ..utils import listed
from ._rates import Rate, rate_of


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
    mcc : float
        Matthews' correlation between those classes, from -1 to 1. Guessing gives 0.
    average_precision : float
        Of the threat score, over all thresholds; NaN if no post is a threat.
    by_class : DataFrame
        For each of those classes, `precision`, `recall`, `f1` and the number of `posts`.
    """

    precision: Rate
    recall: Rate
    false_alarms: Rate
    accuracy: Rate
    macro_f1: float
    mcc: float
    average_precision: float
    by_class: pd.DataFrame

    def precision_at(self, prevalence: float) -> tuple[float, float, float]:
        """Return the precision where threats are this share of all posts, and its 95 % interval."""
        share = self.recall.total / self.accuracy.total
        measured = np.array([self.precision.value, *self.precision.interval])
        value, low, high = at_prevalence(measured, share, prevalence).tolist()
        return value, low, high


def measure(model: Any, texts: Any, labels: ArrayLike) -> Scores:
    """Score a fitted model on labelled posts.

    Parameters
    ----------
    model : estimator or PostScorer
        Anything that `PostScorer` takes, but for a multi-label classifier.
    texts : texts of shape (n_posts,)
        Posts that the model has not seen.
    labels : array-like of shape (n_posts,)
        Their classes.

    Returns
    -------
    Scores

    Examples
    --------
    >>> from skthreat import make_detector
    >>> from skthreat.datasets import load_sample
    >>> old, new = load_sample()[:300], load_sample()[300:]
    >>> detector = make_detector("fast", pos_label="threat").fit(old["text"], old["label"])
    >>> measure(detector, new["text"], new["label"]).accuracy.total
    100
    """
    scorer = as_scorer(model)
    truth, results = known_labels(labels, scorer.classes), scorer(texts)
    return scores_of(truth, results["prediction"], results["score"], scorer.threats)


def scores_of(truth: ArrayLike, predicted: ArrayLike, scores: ArrayLike, threats: Any) -> Scores:
    """Score predictions that are already made.

    Parameters
    ----------
    truth, predicted : array-like of shape (n_posts,)
        Each post's class, and the class that it was given.
    scores : array-like of shape (n_posts,)
        Higher for a likelier threat.
    threats : label or list of labels
        The classes that are the threat.

    Returns
    -------
    Scores

    Examples
    --------
    >>> truth, predicted = ["abuse", "abuse", "ok"], ["abuse", "ok", "ok"]
    >>> scores_of(truth, predicted, [0.9, 0.4, 0.1], "abuse").recall
    Rate(hits=1, total=2)
    """
    truth, predicted, scores = np.asarray(truth), np.asarray(predicted), np.asarray(scores)
    if not 0 < len(truth) == len(predicted) == len(scores):
        raise ValueError(
            f"Got {len(truth)} labels, {len(predicted)} predictions and {len(scores)} scores. "
            "Pass one of each for every post, and at least one post."
        )
    # As numbers, since scikit-learn refuses some label types and is slow on strings.
    classes, codes = np.unique(np.concatenate([truth, predicted]), return_inverse=True)
    wanted, given = np.split(codes, 2)
    named = as_labels(threats)
    is_threat = np.array([label in named for label in classes.tolist()])
    real, flagged = is_threat[wanted], is_threat[given]
    columns = metrics.precision_recall_fscore_support(wanted, given, zero_division=np.nan)
    names = ["precision", "recall", "f1", "posts"]
    by_class = pd.DataFrame(dict(zip(names, columns, strict=True)), index=classes)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # Of a single class.
        mcc = metrics.matthews_corrcoef(wanted, given)
    ranking = metrics.average_precision_score(real, scores) if real.any() else np.nan
    return Scores(
        precision=rate_of(real[flagged]),
        recall=rate_of(flagged[real]),
        false_alarms=rate_of(flagged[~real]),
        accuracy=rate_of(wanted == given),
        macro_f1=float(by_class["f1"].mean()),
        mcc=float(mcc),
        average_precision=float(ranking),
        by_class=by_class.astype({"posts": int}),
    )


def known_labels(labels: ArrayLike, classes: NDArray[Any]) -> NDArray[Any]:
    """Refuse labels of another naming, which would all count as harmless."""
    column = pd.Series(np.asarray(labels, dtype=object).ravel(), dtype=object)
    if missing := column.isna().sum():
        raise ValueError(f"{missing} labels are missing. Label those posts or leave them out.")
    if len(column) and not set(column) & set(classes.tolist()):
        raise ValueError(
            f"The labels are {listed(column.unique())}, but the model's classes are "
            f"{classes.tolist()}. Give the labels the model's names and types."
        )
    return np.asarray(column.infer_objects())
