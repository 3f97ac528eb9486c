"""The one place for what comes after a classifier: calibration, the threshold and the threat."""

from numbers import Real
from typing import Any, Self

import numpy as np
from imblearn.pipeline import Pipeline
from numpy.typing import NDArray
from sklearn.metrics import accuracy_score
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from ..decision import TARGETS, Blend, HeldOutScores, best_tilt, log_odds, targets_of, threat_mask
from ..utils import (
    Interval,
    Matrix,
    StrOptions,
    check_labels,
    check_weights,
    constraints_of,
    count_rows,
    features_of,
    fit_context,
    own_generator,
    take_rows,
)
from ._folds import cross_validated_odds, hold_out_posts
from ._identity_swapper import IdentitySwapper
from ._moved_band import Scale, critical_odds, has_band, log_odds_near
from ._steps import augmented, fit_rows
from ._threshold import ThresholdMixin, too_few_held_out, unknown_threat

# From here on, cross-validation would add little to the held-out rows.
_ENOUGH_ROWS = 5000


class DetectorPipeline(ThresholdMixin, Pipeline):
    """A pipeline that ends in a classifier, with calibrated scores and a tuned threshold.

    `fit` sets raw rows aside before any step, so that no sampler or supervised encoder has seen
    them or a near copy. Steps whose `fit` takes `X_val` and `y_val` stop early on those rows. The
    pipeline then calibrates on them and picks the threshold with the best expected macro-F1.
    Below 30 held-out rows, or 5 in each of two classes, it holds nothing out and keeps the
    classifier's own probabilities, with a threshold of a half.

    Parameters
    ----------
    steps : list of (name, estimator)
        As for imbalanced-learn's `Pipeline`. The last needs `predict_proba` or `decision_function`.
    pos_label : label, list of labels or None, default=None
        The labels that are the threat. None means 1 or True where the labels are 0 and 1 or
        booleans, and otherwise leaves the threat unknown.
    threshold : "auto" or float, default="auto"
        A post is predicted as a threat from this score up. A number needs a known threat, and
        goes before the three settings below. All four can be changed without fitting again.
    min_precision, min_recall : float or None, default=None
        Choose the threshold that finds the most threats at this precision, or raises the fewest
        false alarms at this recall, with a margin for chance. A target that the held-out rows do
        not support is a `ValueError` that says what they do; the model is fitted all the same.
    prevalence : float or None, default=None
        The share of threats among the posts to come, if it is not that in training. It moves the
        automatic threshold and what precision is expected, but not the scores.
    augment : IdentitySwapper or None, default=None
        Adds copies of the raw training rows, once the held-out ones are set aside. A copy has its
        row's `sample_weight`. It needs X to be texts, and is passed over for a table.
    validation_fraction : float, default=0.1
        The share of each class that is set aside.
    refit : bool or "fast", default=False
        Whether to fit the steps again on all rows after calibrating. This suits cheap, stable
        models; a network trained again would no longer match its calibration. "fast" fits again
        only the fast tier of a final `CascadeClassifier`, if there is one. With True, a target
        is judged on five-fold cross-validated scores, unless 5,000 rows are held out.
    random_state : int, RandomState or None, default=None
        Chooses the held-out rows.
    memory : str, joblib.Memory or None, default=None
        Caches the fitted transformers.
    verbose : bool, default=False
        Whether to print each step's time.

    Attributes
    ----------
    threat_ : ndarray of bool, or None
        Which of `classes_` are the threat; None if that is unknown.
    threshold_ : float or None
        The threshold in use; None if the threat is unknown.
    held_out_ : HeldOutScores or None
        The counts behind `threshold_table`; None if the threat is unknown.
    calibration_ : Blend
        The scale and offsets applied to the classifier's log-odds.
    tilt_ : ndarray
        Each class's factor in the choice among those on one side of the threshold, or among all
        if there is no threshold.

    Examples
    --------
    >>> from sklearn.feature_extraction.text import TfidfVectorizer
    >>> from sklearn.linear_model import LogisticRegression
    >>> from skthreat import DetectorPipeline
    >>> steps = [("words", TfidfVectorizer()), ("classify", LogisticRegression())]
    >>> posts, labels = ["you fool", "nice day"], ["abuse", "ok"]
    >>> model = DetectorPipeline(steps, pos_label="abuse").fit(posts, labels)
    >>> model.threat_score(["fool", "nice"]) > model.threshold_
    array([ True, False])
    """

    _parameter_constraints = {
        **constraints_of(Pipeline),
        "pos_label": "no_validation",
        "threshold": [StrOptions({"auto"}), Interval(Real, 0, 1, closed="both")],
        **{name: [Interval(Real, 0, 1, closed="neither"), None] for name in TARGETS},
        "augment": [IdentitySwapper, None],
        "validation_fraction": [Interval(Real, 0, 1, closed="left")],
        "refit": ["boolean", StrOptions({"fast"})],
        "random_state": ["random_state"],
    }
    transform_input = None
    augment: IdentitySwapper | None = None  # For a model that was stored before this existed.

    def __init__(
        self,
        steps: list[tuple[str, Any]],
        *,
        pos_label: Any = None,
        threshold: str | float = "auto",
        min_precision: float | None = None,
        min_recall: float | None = None,
        prevalence: float | None = None,
        augment: IdentitySwapper | None = None,
        validation_fraction: float = 0.1,
        refit: bool | str = False,
        random_state: Any = None,
        memory: Any = None,
        verbose: bool = False,
    ) -> None:
        self.steps = steps
        self.pos_label = pos_label
        self.threshold = threshold
        self.min_precision = min_precision
        self.min_recall = min_recall
        self.prevalence = prevalence
        self.augment = augment
        self.validation_fraction = validation_fraction
        self.refit = refit
        self.random_state = random_state
        self.memory = memory
        self.verbose = verbose

    @fit_context(prefer_skip_nested_validation=False)
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, **params: Any) -> Self:
        """Fit the steps, then calibrate. `sample_weight` is for the classifier and calibration."""
        classifier = self.steps[-1][1]
        if not hasattr(classifier, "predict_proba") and not hasattr(
            classifier, "decision_function"
        ):
            raise TypeError(
                "The last step must be a classifier with predict_proba or decision_function, "
                f"not {classifier!r}."
            )
        classes, codes = check_labels(y, count_rows(X))
        threat: Any = threat_mask(self.pos_label, classes)
        if threat is None and (self.threshold != "auto" or targets_of(self)):
            raise unknown_threat("A threshold", classes)
        weights, _ = check_weights(sample_weight, None, classes, codes)
        if sample_weight is not None:
            params["sample_weight"] = weights

        rng = own_generator(self.random_state)
        train, held = hold_out_posts(X, codes, self.validation_fraction, rng)
        held = held[weights[held] > 0]
        refits_all = self.refit != "fast" and self.refit
        if targets_of(self) and not refits_all and len(set(threat[codes[held]])) < 2:
            raise too_few_held_out()
        labels = classes[codes]
        always = {} if threat is None else {"pos_label": classes[threat].tolist()}
        offered = {"X_val": take_rows(X, held), "y_val": labels[held]} if len(held) else {}
        X_val = fit_rows(self, X, labels, train, always | offered, params)
        if len(self.classes_) != len(classes):
            raise ValueError(
                f"Of the classes {classes.tolist()}, only {self.classes_.tolist()} reached the "
                "classifier: a sampler removed the others."
            )

        odds = log_odds(classifier, X_val) if len(held) else np.empty((0, len(classes)))
        self._calibrate(odds, codes[held], weights[held] / weights.mean(), threat)
        if threat is not None:
            scale, critical = Scale(self.calibration_, threat), np.full(len(codes), np.nan)
            if len(held):
                critical[held] = critical_odds(classifier, X_val, scale, odds)
            if targets_of(self) and refits_all and len(held) < _ENOUGH_ROWS:
                crossed = cross_validated_odds(self, X, labels, scale, always, params, rng)
                critical = max(critical, crossed, key=lambda odds: np.isfinite(odds).sum())
            rows = ~np.isnan(critical) & (weights > 0)
            self.held_out_ = HeldOutScores.of(critical[rows], threat[codes[rows]], weights[rows])
        if len(held) and refits_all:
            fit_rows(self, X, labels, np.arange(len(labels)), always, params)
        elif len(held) and self.refit and hasattr(classifier, "refit_fast"):
            X, labels, params = augmented(self.augment, X, labels, always, params)
            classifier.refit_fast(
                features_of(self, X), labels, params.get("sample_weight"), **always
            )
        self.threshold_  # noqa: B018 (a target that is out of reach fails here, not at predict)
        return self

    def _calibrate(
        self, odds: Matrix, codes: NDArray[np.intp], weights: Matrix, threat: Any
    ) -> None:
        self.threat_ = threat
        self.calibration_ = Blend.fit([odds], codes, weights)
        probabilities = self.calibration_([odds])
        self.tilt_ = best_tilt(probabilities, weights)
        self.tuned_threshold_ = self.held_out_ = None
        if threat is not None:
            sides = probabilities @ np.column_stack([~threat, threat])
            self.tuned_threshold_ = float(best_tilt(sides, weights)[0])

    def predict_proba(self, X: Any) -> Matrix:
        """Return calibrated probabilities, in the order of `classes_`."""
        check_is_fitted(self)
        classifier, X = self.steps[-1][1], features_of(self, X)
        moved = self.threshold != "auto" or targets_of(self)
        if moved and has_band(classifier) and self.held_out_ is not None:
            scale = Scale(self.calibration_, np.asarray(self.threat_))
            return self.calibration_([log_odds_near(classifier, X, scale, self.threshold_)])
        return self.calibration_([log_odds(classifier, X)])

    def predict_log_proba(self, X: Any) -> Matrix:
        """Return the logarithms of `predict_proba`."""
        return np.log(self.predict_proba(X))

    def threat_score(self, X: Any) -> Matrix:
        """Return each post's summed probability of the labels that are the threat."""
        check_is_fitted(self)
        if self.threat_ is None:
            raise unknown_threat("A score", self.classes_)
        return self.predict_proba(X)[:, self.threat_].sum(axis=1)

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each post's label: one of the threat's if its score reaches the threshold."""
        return self.decide(self.predict_proba(X))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return the accuracy of `predict`, as every scikit-learn classifier does."""
        return accuracy_score(y, self.predict(X), sample_weight=sample_weight)

    # The classifier's own values know nothing of calibration or the threshold.
    decision_function = available_if(lambda _: False)(Pipeline.decision_function)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Pipeline(self.steps, memory=self.memory, verbose=self.verbose)[index]
        return super().__getitem__(index)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "calibration_")
