"""A fast classifier for every post, and an accurate one for the posts in doubt."""

from collections.abc import Callable
from copy import deepcopy
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted

from ..decision import (
    Blend,
    best_tilt,
    encode_held_labels,
    expected_f1,
    fit_with,
    hold_out,
    log_odds,
)
from ..utils import (
    CLASS_WEIGHT,
    HasMethods,
    Interval,
    Matrix,
    check_labels,
    check_weights,
    count_rows,
    fit_context,
    own_generator,
    take_rows,
)

# With nothing held out: a post goes on unless one class is 20 times as likely as the next.
_FIXED_BAND = 3.0


class CascadeClassifier(ClassifierMixin, BaseEstimator):
    """Score every post with a fast classifier, and blend in an accurate one where it is in doubt.

    From held-out rows it learns the blend of the two and the band of doubt. Whether a post goes on
    then depends on that post alone. With too few rows to hold any out, the blend is the plain
    average of log-odds and the band is fixed.

    As with class weights, the probabilities lean toward rare classes, by just as much as gives
    `predict` the best expected macro-F1. A `DetectorPipeline` calibrates them.

    Parameters
    ----------
    fast, accurate : classifier
        Any two, or pipelines, with `predict_proba` or `decision_function`. They are cloned.
    max_loss : float, default=0.003
        The band is the narrowest that is expected to lose at most this much macro-F1, from 0 to 1,
        against blending every post. Where the fast classifier is weak, more posts go on.
    budget : float or None, default=None
        The share of posts to send on, in place of `max_loss`. 1 blends every post.
    validation_fraction : float, default=0.1
        The share held out, unless `fit` is given `X_val`.
    class_weight : "balanced", "sqrt", dict or None, default=None
        Multiplied into `sample_weight`, for both classifiers and for the blend.
    random_state : int, RandomState or None, default=None
        Chooses the held-out rows.

    Attributes
    ----------
    fast_, accurate_ : classifier
        The fitted clones.
    band_ : float
        A post goes on if the log-odds between its two likeliest classes are below this.
    share_sent_ : float
        The share of the held-out posts that go on; of the training posts if none were held out.
    blend_ : Blend
        The weights of the two classifiers' log-odds.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.svm import SVC
    >>> from skthreat import CascadeClassifier
    >>> X, y = make_moons(2000, noise=0.2, random_state=0)
    >>> model = CascadeClassifier(LogisticRegression(), SVC(), budget=0.3, random_state=0)
    >>> model.fit(X, y).share_sent_
    0.3
    """

    _parameter_constraints = {
        "fast": [HasMethods(["fit", "predict_proba"]), HasMethods(["fit", "decision_function"])],
        "accurate": [
            HasMethods(["fit", "predict_proba"]),
            HasMethods(["fit", "decision_function"]),
        ],
        "max_loss": [Interval(Real, 0, 1, closed="both")],
        "budget": [Interval(Real, 0, 1, closed="both"), None],
        "validation_fraction": [Interval(Real, 0, 1, closed="left")],
        "class_weight": CLASS_WEIGHT,
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        fast: Any,
        accurate: Any,
        *,
        max_loss: float = 0.003,
        budget: float | None = None,
        validation_fraction: float = 0.1,
        class_weight: Any = None,
        random_state: Any = None,
    ) -> None:
        self.fast = fast
        self.accurate = accurate
        self.max_loss = max_loss
        self.budget = budget
        self.validation_fraction = validation_fraction
        self.class_weight = class_weight
        self.random_state = random_state

    @fit_context(prefer_skip_nested_validation=False)
    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        pos_label: Any = None,
    ) -> Self:
        """Fit both classifiers, then the blend and the band, on `X_val` and `y_val` if given.

        The held-out rows and `pos_label` are passed on to a classifier whose `fit` takes them.
        """
        classes, codes = check_labels(y, count_rows(X))
        row_weights, class_weights = check_weights(sample_weight, self.class_weight, classes, codes)
        weights = row_weights * class_weights[codes]
        train = np.arange(len(codes))
        if X_val is None:
            train, held = hold_out(
                codes, self.validation_fraction, own_generator(self.random_state)
            )
            X_val, held_codes, held_weights = take_rows(X, held), codes[held], weights[held]
        else:
            held_codes = encode_held_labels(y_val, count_rows(X_val), classes)
            held_weights = class_weights[held_codes]
        X, labels = take_rows(X, train), classes[codes[train]]

        offered = {} if pos_label is None else {"pos_label": pos_label}
        if len(held_codes):
            offered |= {"X_val": X_val, "y_val": classes[held_codes]}
        params = self._tier_weights(sample_weight, weights[train])
        self.fast_ = fit_with(clone(self.fast), X, labels, offered, **params)
        self.accurate_ = fit_with(clone(self.accurate), X, labels, offered, **params)
        self.classes_ = classes

        tiers = self.fast_, self.accurate_
        nothing = np.empty((0, len(classes)))
        views = [log_odds(tier, X_val) if len(held_codes) else nothing for tier in tiers]
        held_weights = held_weights * len(held_weights) / max(held_weights.sum(), 1e-12)
        self.calibration_ = Blend.fit(views[:1], held_codes, held_weights)
        self.blend_ = Blend.fit(views, held_codes, held_weights)
        blended = self.blend_(views)
        self.tilt_ = best_tilt(blended, held_weights)

        alone, margins = self._first_look(views[0] if len(blended) else log_odds(self.fast_, X))
        if self.budget is not None:
            self.band_ = float(np.sort(np.append(margins, np.inf))[int(self.budget * len(margins))])
            self.band_ *= self.budget > 0
        elif len(blended):
            self.band_ = self._narrowest_band(alone, margins, blended, held_weights)
        else:
            self.band_ = _FIXED_BAND
        self.share_sent_ = float((margins < self.band_).mean())
        return self

    def refit_fast(
        self, X: Any, y: Any, sample_weight: Any = None, *, pos_label: Any = None
    ) -> Self:
        """Fit the fast classifier again, say on all rows, and keep the blend and the band."""
        check_is_fitted(self)
        classes, codes = check_labels(y, count_rows(X))
        if not np.array_equal(classes, self.classes_):
            raise ValueError(f"y must hold the classes {self.classes_.tolist()}, as it did in fit.")
        rows, class_weights = check_weights(sample_weight, self.class_weight, classes, codes)
        weights = self._tier_weights(sample_weight, rows * class_weights[codes])
        offered = {} if pos_label is None else {"pos_label": pos_label}
        self.fast_ = fit_with(clone(self.fast), X, classes[codes], offered, **weights)
        return self

    def sends_on(self, X: Any) -> NDArray[np.bool_]:
        """Return which posts go on to the accurate classifier, at the cascade's own threshold."""
        check_is_fitted(self)
        return self._first_look(log_odds(self.fast_, X))[1] < self.band_

    def predict_proba(self, X: Any) -> Matrix:
        """Return each post's probabilities, in the order of `classes_`."""
        return self.both_looks(X)[1]

    def both_looks(
        self, X: Any, in_doubt: Callable[[Matrix], NDArray[np.bool_]] | None = None
    ) -> tuple[Matrix, Matrix]:
        """Return the fast classifier's probabilities, and the final ones.

        `in_doubt` takes the former and says which posts go on, in place of the band. This is how a
        `DetectorPipeline` moves the band with its threshold.
        """
        check_is_fitted(self)
        odds = log_odds(self.fast_, X)
        tilted, margins = self._first_look(odds)
        first = tilted / tilted.sum(axis=1, keepdims=True)
        sent = np.flatnonzero(margins < self.band_ if in_doubt is None else in_doubt(first))
        if len(sent):
            second = log_odds(self.accurate_, take_rows(X, sent))
            tilted[sent] = self.blend_([odds[sent], second]) * self.tilt_
        return first, tilted / tilted.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each post's most probable class."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    @property
    def n_features_in_(self) -> int:
        """The number of columns that the fast classifier saw, if it counts them."""
        return self.fast_.n_features_in_

    def _tier_weights(self, sample_weight: Any, weights: Matrix) -> dict[str, Matrix]:
        """Nothing unless weights were asked for, since not every classifier takes them."""
        weighted = sample_weight is not None or self.class_weight is not None
        return {"sample_weight": weights} if weighted else {}

    def _first_look(self, odds: Matrix) -> tuple[Matrix, Matrix]:
        """Return the fast classifier's tilted probabilities, and how clear each choice is."""
        tilted = self.calibration_([odds]) * self.tilt_
        ranked = np.log(np.maximum(np.sort(tilted, axis=1), 1e-300))
        return tilted, ranked[:, -1] - ranked[:, -2]

    def _narrowest_band(
        self, alone: Matrix, margins: Matrix, blended: Matrix, weights: Matrix
    ) -> float:
        """The blend stands in for the truth here, since the labels themselves are noisier."""
        first, second = alone.argmax(axis=1), (blended * self.tilt_).argmax(axis=1)

        def expected(band: float) -> float:
            return expected_f1(np.where(margins < band, second, first), blended, weights)[0].mean()

        wanted = expected(np.inf) - self.max_loss
        bands = [0.0, *np.quantile(margins, np.linspace(0, 1, 201)), np.inf]
        return next(float(band) for band in bands if expected(band) >= wanted)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = deepcopy(get_tags(self.fast).input_tags)
        tags.input_tags.sparse &= get_tags(self.accurate).input_tags.sparse
        return tags
