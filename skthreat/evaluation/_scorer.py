"""The scores of a detector, for scikit-learn's cross-validation and searches."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import logsumexp
from sklearn import metrics
from sklearn.pipeline import Pipeline

from ..decision import as_labels, log_odds, logs_of
from ..io import threat_labels
from ..utils import Matrix, features_of, unwrapped
from ._scores import known_labels

# A rate of nothing is 0 and not NaN, which would spoil the mean of a search's folds.
_OF_THE_THREAT: dict[str, Callable[..., float]] = {
    "sensitivity": partial(metrics.recall_score, zero_division=0),
    "specificity": partial(metrics.recall_score, pos_label=False, zero_division=0),
    "precision": partial(metrics.precision_score, zero_division=0),
    "f1": partial(metrics.f1_score, zero_division=0),
}
_OF_ALL_CLASSES: dict[str, Callable[..., float]] = {
    "accuracy": metrics.accuracy_score,
    "macro_f1": partial(metrics.f1_score, average="macro"),
    "mcc": metrics.matthews_corrcoef,
}
_RANKING = "average_precision"
METRICS = ("accuracy", *_OF_THE_THREAT, "macro_f1", "mcc", _RANKING)


@dataclass
class ThreatScorer:
    """A value for `scoring=` that takes labels of any type, and knows which are the threat.

    It gives `accuracy`, `macro_f1` and `mcc` over all classes, and `sensitivity`, `specificity`,
    `precision`, `f1` and `average_precision` with all classes that are the threat counted as one.
    A fold's posts go through a pipeline once for all eight.

    Parameters
    ----------
    metric : str or None, default=None
        One of the eight, or None for all of them; a search then needs `refit="macro_f1"` or such.
    pos_label : label, list of labels or None, default=None
        The threat. None takes that of a `DetectorPipeline`, or else the labels that plainly are
        one, such as 1, True or "abuse". If neither says, that is an error.

    Examples
    --------
    >>> from sklearn.model_selection import cross_validate
    >>> from skthreat import make_detector
    >>> from skthreat.datasets import load_sample
    >>> posts, detector = load_sample(), make_detector("fast", pos_label="threat")
    >>> folds = cross_validate(detector, posts["text"], posts["label"], scoring=ThreatScorer())
    >>> bool(folds["test_sensitivity"].mean() > 0.7)
    True
    """

    metric: str | None = None
    pos_label: Any = None

    def __post_init__(self) -> None:
        # At once, since a search turns a scorer's errors into NaN after every fit.
        if self.metric not in (None, *METRICS):
            raise ValueError(f"metric is None or one of {METRICS}, not {self.metric!r}.")

    def __call__(
        self, estimator: Any, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Any:
        """Return the one score, or all of them by name."""
        model, X = _last_step(unwrapped(estimator), X)
        known = np.asarray(model.classes_)
        truth = known_labels(y, known)
        wanted = METRICS if self.metric is None else [self.metric]
        predicted, values = _respond(model, X, ranked=_RANKING in wanted)
        # A fold may hold a class that its model never saw.
        classes, codes = np.unique(np.concatenate([truth, predicted, known]), return_inverse=True)
        true, given, columns = np.split(codes, [len(truth), 2 * len(truth)])

        def score(name: str) -> float:
            if name in _OF_ALL_CLASSES:
                return _OF_ALL_CLASSES[name](true, given, sample_weight=sample_weight)
            threat = self._threat(model, classes)
            if name != _RANKING:
                metric = _OF_THE_THREAT[name]
                return metric(threat[true], threat[given], sample_weight=sample_weight)
            ranks = _threat_odds(values, threat[columns])
            return metrics.average_precision_score(threat[true], ranks, sample_weight=sample_weight)

        scores = {name: float(score(name)) for name in wanted}
        return scores if self.metric is None else scores[self.metric]

    def _threat(self, model: Any, classes: NDArray[Any]) -> NDArray[np.bool_]:
        if self.pos_label is not None:
            named = as_labels(self.pos_label)
        # A bare classifier's `threat_` may be a guess.
        elif hasattr(model, "decide") and model.threat_ is not None:
            named = model.classes_[model.threat_].tolist()
        else:
            try:
                named = threat_labels(classes)
            except ValueError:
                named = []
        threat = np.array([label in named for label in classes.tolist()])
        if threat.all() or not threat.any():
            raise ValueError(
                f"Say which of the labels {classes.tolist()} are the threat, some but not all, "
                f"with ThreatScorer(pos_label=...). It is {self.pos_label!r}."
            )
        return threat


def _last_step(model: Any, X: Any) -> tuple[Any, Any]:
    """Return the part that decides, and X as it sees it, so that no encoder runs twice."""
    while isinstance(model, Pipeline) and not hasattr(model, "decide"):
        model, X = model[-1], features_of(model, X)
    return model, X


def _respond(model: Any, X: Any, *, ranked: bool) -> tuple[NDArray[Any], Any]:
    """Return the predictions and, if they are wanted or come free, each class's log-odds."""
    ours = type(model).__module__.startswith("skthreat.")
    if not ours and not hasattr(model, "decide"):
        return np.asarray(model.predict(X)), log_odds(model, X) if ranked else None
    probabilities = model.predict_proba(X)
    if hasattr(model, "decide"):
        return model.decide(probabilities), logs_of(probabilities)
    return model.classes_[probabilities.argmax(axis=1)], logs_of(probabilities)


def _threat_odds(values: Matrix, threat: NDArray[np.bool_]) -> Matrix:
    """These rank as the summed probabilities do, and also exist for decision values."""
    if threat.all() or not threat.any():
        return np.zeros(len(values))
    return logsumexp(values[:, threat], axis=1) - logsumexp(values[:, ~threat], axis=1)
