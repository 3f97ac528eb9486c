"""Any fitted classifier of posts as the same result columns."""

from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from ..io import threat_labels
from ..utils import Matrix, check_texts, flag, listed

Results = dict[str, NDArray[Any]]

_NO_LABEL = "none"


class PostScorer:
    """Gives each post a `prediction` and a `score`, and a `score_CLASS` beyond two classes.

    The score is the summed probability of the classes that are the threat. For a multi-label
    classifier it is the highest of them, and the prediction is that label, or "none" below the
    threshold.

    Parameters
    ----------
    model : estimator
        A fitted classifier of raw posts with `predict_proba`, or a fitted search over one.
    positive : label, list of labels or None, default=None
        The threat, as for `threat_labels`, if the model does not know it.
    threshold : float or None, default=None
        The score from which a post is predicted as a threat. None leaves that to the model.

    Attributes
    ----------
    classes : ndarray
        The model's labels.
    threats : list
        Those that are the threat.
    threshold : float
        The score from which a post is flagged; a half for a model that has none.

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

    def __init__(self, model: Any, *, positive: Any = None, threshold: float | None = None) -> None:
        model = getattr(model, "best_estimator_", model)
        if not hasattr(model, "predict_proba"):
            raise ValueError(
                f"This {type(model).__name__} gives no probabilities, so it cannot score posts. "
                "Use a classifier with predict_proba, or fit it in a DetectorPipeline."
            )
        check_is_fitted(model)
        if hasattr(model, "n_features_in_") and not get_tags(model).input_tags.string:
            raise ValueError(
                f"This {type(model).__name__} takes a table of features, and not posts. Fit it in "
                "a pipeline behind the steps that make those features from text."
            )
        if threshold is not None and not 0 <= threshold <= 1:
            raise ValueError(f"{flag('threshold')} is a score from 0 to 1, not {threshold}.")
        self.classes = np.asarray(model.classes_)
        self._threat = _threat_of(model, positive)
        self.threats = self.classes[self._threat].tolist()
        if threshold is not None and getattr(model, "tuned_threshold_", None) is not None:
            # A detector also weighs the classes on each side of its threshold.
            model, threshold = copy(model).set_params(threshold=threshold), None
        self._model, self._threshold = model, threshold
        self.threshold = _threshold_of(_classifier_of(model)) if threshold is None else threshold

    def __call__(self, texts: Any) -> Results:
        """Return the columns, by name, with one row for each text."""
        texts = check_texts(texts)
        if not len(texts):
            # Most estimators refuse no rows, and the columns' types are still needed.
            return {name: column[:0] for name, column in self([""]).items()}
        probabilities = np.asarray(self._model.predict_proba(texts), dtype=np.float64)
        threats = probabilities[:, self._threat]
        if getattr(_classifier_of(self._model), "multi_label_", False):
            scores = threats.max(axis=1)
            likeliest = self.classes[self._threat][threats.argmax(axis=1)]
            threshold = 0.5 if self._threshold is None else self._threshold
            predictions = np.where(scores >= threshold, likeliest, _NO_LABEL)
            by_class = True
        else:
            scores = np.minimum(threats.sum(axis=1), 1)  # Rounding can carry a sum past it.
            predictions = self._decide(texts, probabilities, scores)
            by_class = len(self.classes) > 2
        results = {"prediction": predictions, "score": scores}
        if by_class:
            names = [f"score_{label}" for label in self.classes]
            results.update(zip(names, probabilities.T, strict=True))
        return results

    def _decide(self, texts: Any, probabilities: Matrix, scores: Matrix) -> NDArray[Any]:
        if self._threshold is not None:
            on_its_side = (scores >= self._threshold)[:, np.newaxis] == self._threat
            return self.classes[np.where(on_its_side, probabilities, -1).argmax(axis=1)]
        if hasattr(self._model, "decide"):
            return self._model.decide(probabilities)
        # scikit-learn's threshold classifiers do not predict the likeliest class.
        if hasattr(_classifier_of(self._model), "response_method"):
            return self._model.predict(texts)
        return self.classes[probabilities.argmax(axis=1)]


def _classifier_of(model: Any) -> Any:
    """Return the part that decides: a detector itself, or a plain pipeline's last step."""
    is_plain = isinstance(model, Pipeline) and not hasattr(model, "decide")
    return _classifier_of(model[-1]) if is_plain else model


def _threshold_of(classifier: Any) -> float:
    # Another estimator's `threshold_` may be anything, such as a selector's.
    own = classifier.threshold_ if hasattr(classifier, "decide") else None
    return 0.5 if own is None else own


def _threat_of(model: Any, positive: Any) -> NDArray[np.bool_]:
    classes = np.asarray(model.classes_)
    known = getattr(_classifier_of(model), "threat_", None)
    if known is not None and positive is None:
        return known
    chosen = np.isin(classes, threat_labels(classes, positive))
    if known is not None and hasattr(model, "decide") and (known != chosen).any():
        raise ValueError(
            f"This model's threshold was tuned with {listed(classes[known])} as the threat. "
            f"Leave out {flag('positive')}, or give it when training."
        )
    return chosen
