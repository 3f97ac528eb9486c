"""Any fitted classifier of posts as the same result columns."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import get_tags

from ..decision import Detector, as_detector, unclear_threat
from ..utils import Mask, Matrix, check_texts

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
        A fitted classifier of raw posts with `predict_proba`, or a fitted search over one.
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
        first = [*self.detector.steps, self.detector.classifier][0]
        if hasattr(first, "n_features_in_") and not get_tags(first).input_tags.string:
            raise ValueError(
                f"This {type(model).__name__} takes a table of features, and not posts. Fit it in "
                "a pipeline behind the steps that make those features from text."
            )
        rule = self.detector.rule
        if rule.threat is None:
            raise unclear_threat(rule.classes)
        self.classes, self.threats = rule.classes, rule.classes[rule.threat].tolist()
        self.threshold = rule.thresholds if rule.target.multilabel else float(rule.thresholds[0])

    def __call__(self, texts: Any) -> Results:
        """Return the columns, by name, with one row for each text."""
        texts = check_texts(texts)
        if not len(texts):
            # Most estimators refuse no rows, and the columns' types are still needed.
            return {name: column[:0] for name, column in self([""]).items()}
        rule, (probabilities, predictions) = self.detector.rule, self.detector(texts)
        results = {"prediction": predictions, "score": rule.score(probabilities)}
        if rule.target.multilabel:
            results |= self._named(probabilities, predictions.astype(bool))
        if rule.target.multilabel or len(self.classes) > 2:
            names = [f"score_{label}" for label in self.classes]
            results.update(zip(names, probabilities.T, strict=True))
        return results

    def flagged(self, results: Results) -> Mask:
        """Return which of the posts in some results are flagged."""
        is_named = self.detector.rule.target.multilabel
        return np.isin(
            results["prediction"], [*map(str, self.threats)] if is_named else self.threats
        )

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
