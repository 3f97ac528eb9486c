"""Which score of a model is explained."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from ..decision import chosen_keys, label_key, log_odds
from ..io import ReadError
from ..scoring import PostScorer
from ..utils import Matrix, flag, listed, quoted, unwrapped


class Answers(NamedTuple):
    """The first text's class, the classes whose score is explained, and each text's score."""

    prediction: Any
    labels: list[Any]
    scores: Matrix


def ask(model: Any, texts: Any, label: Any) -> Answers:
    """Score texts in one batch: for `label`, else the threat, else the first text's class."""
    model = unwrapped(model)
    check_is_fitted(model)
    if not hasattr(model, "predict_proba") and hasattr(model, "decision_function"):
        model = _Squashed(model)
    try:
        scorer = PostScorer(model)
        labels = scorer.threats
    except ReadError:
        scorer, labels = PostScorer(model, positive=[model.classes_[-1]]), None
    several = getattr(model, "multi_label_", False)
    if label is not None:
        labels = _named(label, scorer.classes.tolist(), several)

    results = scorer(texts)
    prediction = results["prediction"][:1].tolist()[0]
    labels = labels or [prediction]
    if labels == scorer.threats:
        scores = results["score"]
    elif f"score_{labels[0]}" in results:
        columns = np.array([results[f"score_{name}"] for name in labels])
        scores = columns.max(axis=0) if several else columns.sum(axis=0)
    else:
        scores = 1 - results["score"]
    return Answers(prediction, labels, np.clip(scores, 0, 1))


def _named(label: Any, classes: list[Any], several: bool) -> list[Any]:
    keys = [label_key(name) or str(name) for name in classes]
    wanted = chosen_keys(label, set(keys))
    cure = f"The model's classes are {listed(classes)}; name one with {flag('label')}."
    if unknown := sorted(wanted - set(keys)):
        raise ValueError(f"There is no class {quoted(unknown[0])}. {cure}")
    if not wanted or (len(wanted) == len(classes) and not several):
        raise ValueError(f"No word can move the score of all classes together, or of none. {cure}")
    return [name for name, key in zip(classes, keys, strict=True) if key in wanted]


class _Squashed(ClassifierMixin, BaseEstimator):
    """Decision values as scores, so that their log-odds are those values again."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self.classes_ = model.classes_

    @property
    def n_features_in_(self) -> int:
        return self.model.n_features_in_

    def fit(self) -> None:
        """Marks this as an estimator; the model is fitted already."""

    def predict_proba(self, X: Any) -> Matrix:
        return softmax(log_odds(self.model, X), axis=1)
