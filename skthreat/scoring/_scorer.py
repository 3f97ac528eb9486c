"""Any fitted classifier of posts as the same result columns."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..decision import Detector, as_detector, unclear_threat
from ..utils import Mask, Matrix
from ._inputs import Inputs

Results = dict[str, NDArray[Any]]

_NO_LABEL, LABEL_SEPARATOR = "none", "#"


class PostScorer:
    """Gives each post a `prediction` and a `score`, and a `score_CLASS` beyond two classes.

    The score is the summed probability of the classes that are the threat. With several labels it
    is the highest of them. The prediction is then the likeliest label that flags the post, or
    "none", and `predicted_labels` joins all that reach their threshold with "#".

    Parameters
    ----------
    model : estimator
        A fitted classifier of raw posts with `predict_proba`, or a fitted search over one. One that
        was fitted on a table is handed the columns that it uses, with numbers as numbers.
    positive : label, list of labels or None, default=None
        The threat, as for `threat_labels`, if the model does not know it.
    threshold : float, dict or None, default=None
        The score from which a post is flagged, or that of each label in a dict. None leaves it
        to the model.

    Attributes
    ----------
    classes : ndarray
        The model's labels.
    threats : list
        Those that are the threat.
    threshold : float or ndarray
        The score from which a post is flagged, or each label's; a half for a model that has none.
    multilabel : bool
        Whether a post may have any number of the labels.
    detector : Detector
        The model, as `as_detector` gives it.

    Examples
    --------
    >>> from skthreat import make_detector
    >>> from skthreat.datasets import load_sample
    >>> posts = load_sample()
    >>> detector = make_detector("fast", pos_label="threat").fit(posts["text"], posts["label"])
    >>> results = PostScorer(detector)(["Attackers exploit a flaw in the VPN gateway"])
    >>> results["prediction"].tolist(), list(results)
    (['threat'], ['prediction', 'score'])
    """

    def __init__(self, model: Any, *, positive: Any = None, threshold: Any = None) -> None:
        if not isinstance(model, Detector) and not hasattr(model, "predict_proba"):
            raise ValueError(
                f"This {type(model).__name__} gives no probabilities, so it cannot score posts. "
                "Use a classifier with predict_proba, or fit it in a DetectorPipeline."
            )
        self.detector = as_detector(model, positive=positive, threshold=threshold)
        self.inputs = Inputs.of(self.detector)
        rule = self.detector.rule
        if rule.threat is None:
            raise unclear_threat(rule.classes)
        self.classes, self.threats = rule.classes, rule.classes[rule.threat].tolist()
        self.multilabel = rule.target.multilabel
        self.threshold = rule.thresholds if self.multilabel else float(rule.thresholds[0])

    def __call__(self, texts: Any) -> Results:
        """Return the columns, by name, with one row for each text or row of a table."""
        probabilities, predictions = self.predict(texts)
        results = {"prediction": predictions, "score": self.detector.rule.score(probabilities)}
        if self.multilabel:
            results |= self._named(probabilities, predictions.astype(bool))
        if self.multilabel or len(self.classes) > 2:
            names = [f"score_{label}" for label in self.classes]
            results.update(zip(names, probabilities.T, strict=True))
        return results

    def predict(self, texts: Any) -> tuple[Matrix, NDArray[Any]]:
        """Return the probability of each of `classes`, and the model's decisions."""
        X = self.inputs.checked(texts)
        if not len(X):  # Most estimators refuse no rows.
            probabilities = np.empty((0, len(self.classes)))
            return probabilities, self.detector.rule.decide(probabilities)
        with self.inputs.naming_gaps(X):
            return self.detector(X)

    def flagged(self, results: Results) -> Mask:
        """Return which of the posts in some results are flagged."""
        return self.predicted(results) @ np.asarray(self.detector.rule.threat)

    def predicted(self, results: Results) -> Mask:
        """Return, for the posts in some results, which of `classes` each was given."""
        if not self.multilabel:
            return np.asarray(results["prediction"])[:, np.newaxis] == self.classes
        # Not by `prediction`, whose "none" may also be a label's name.
        rows, cells = pd.factorize(np.asarray(results["predicted_labels"], dtype=object))
        mark = f"{LABEL_SEPARATOR}{{}}{LABEL_SEPARATOR}".format
        kinds = [[mark(label) in mark(cell) for label in self.classes] for cell in cells]
        return np.array(kinds, dtype=bool).reshape(-1, len(self.classes))[rows]

    def _named(self, probabilities: Matrix, holds: Mask) -> Results:
        names = self.classes.astype(str).astype(object)
        flags = holds & np.asarray(self.detector.rule.threat)
        likeliest = names[np.where(flags, probabilities, -1).argmax(axis=1)]
        kinds, rows = np.unique(holds, axis=0, return_inverse=True)
        joined = np.array([LABEL_SEPARATOR.join(names[kind]) for kind in kinds], dtype=object)
        predictions = np.where(flags.any(axis=1), likeliest, _NO_LABEL)
        return {"prediction": predictions, "predicted_labels": joined[rows]}


def as_scorer(model: Any) -> PostScorer:
    return model if isinstance(model, PostScorer) else PostScorer(model)
