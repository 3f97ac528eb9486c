"""A fast linear classifier on words, word pairs and character n-grams."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import helmert
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from .._neural import lengths_of, split_into_windows
from ..utils import (
    CLASS_WEIGHT,
    Interval,
    Matrix,
    TextInputMixin,
    Texts,
    check_labels,
    check_texts,
    check_weights,
    fit_context,
)
from ._ngram_features import Vocabulary, blocks_of
from ._windows import most_threatening, threat_or_rare, windows_of

_CHARACTERS_AT_ONCE = 1 << 20


class NgramClassifier(TextInputMixin, ClassifierMixin, BaseEstimator):
    """Logistic regression on words, word pairs and character n-grams; the detector's fast tier.

    A feature is weighted by its rarity, as in TF-IDF, and by how much its rate differs between the
    classes. Case is ignored. It works for any language, and needs no download and no TensorFlow.

    Parameters
    ----------
    C : float, default=2.0
        The inverse strength of the L2 penalty.
    max_length : int, default=128
        Words in a window. A longer post is judged by its most threatening window.
    class_weight : "balanced", "sqrt", dict or None, default="sqrt"
        "sqrt" is the square root of the balanced weights.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    vocabularies_ : list of Vocabulary
        The features' hashes and scales: for words and pairs, then for character n-grams.
    coefs_ : list of ndarray
        For each vocabulary, its features' weights for each class.
    intercept_ : ndarray
        One for each class.

    Examples
    --------
    >>> from skthreat import NgramClassifier
    >>> posts = ["you fool", "what a fool", "nice day", "nice one"]
    >>> NgramClassifier().fit(posts, [1, 1, 0, 0]).predict(["foolish", "nicely"])
    array([1, 0])
    """

    _parameter_constraints = {
        "C": [Interval(Real, 0, None, closed="neither")],
        "max_length": [Interval(Integral, 8, None, closed="left")],
        "class_weight": CLASS_WEIGHT,
    }

    def __init__(
        self, *, C: float = 2.0, max_length: int = 128, class_weight: Any = "sqrt"
    ) -> None:
        self.C = C
        self.max_length = max_length
        self.class_weight = class_weight

    @fit_context(prefer_skip_nested_validation=True)
    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, pos_label: Any = None) -> Self:
        """Train on whole posts.

        `pos_label` names the threat, which decides among a long post's windows. It defaults to 1
        or True for such labels, and else to every class but the commonest.
        """
        texts = check_texts(X)
        classes, codes = check_labels(y, len(texts))
        weights, class_weights = check_weights(sample_weight, self.class_weight, classes, codes)
        self.classes_, self.threat_ = classes, threat_or_rare(pos_label, classes, codes)
        counted = weights > 0
        texts, codes, weights = texts[counted], codes[counted], weights[counted]
        targets = np.eye(len(classes))[codes] * (weights / weights.mean())[:, np.newaxis]

        blocks = blocks_of(texts)
        self.vocabularies_ = [Vocabulary.fit(block, targets) for block in blocks]
        lefts, rights = zip(*map(Vocabulary.factors, self.vocabularies_, blocks), strict=True)
        # Units with no known feature, most word pairs among them, only cost time.
        used = [np.flatnonzero(np.diff(right.indptr)) for right in rights]
        left = sparse.hstack([m[:, units] for m, units in zip(lefts, used, strict=True)], "csr")
        right = sparse.block_diag([m[units] for m, units in zip(rights, used, strict=True)], "csr")
        targets *= class_weights * len(targets) / (targets @ class_weights).sum()
        coef, self.intercept_ = _logistic_regression(left, right, targets, self.C)
        self.coefs_ = np.split(coef.astype(np.float32), [rights[0].shape[1]])
        return self

    def predict_proba(self, X: Any) -> Matrix:
        """Return each post's probabilities, in the order of `classes_`."""
        check_is_fitted(self)
        texts = check_texts(X)
        logits = np.empty((len(texts), len(self.classes_)))
        parts = np.cumsum(lengths_of(texts) + 1) // _CHARACTERS_AT_ONCE
        for rows in np.split(np.arange(len(texts)), np.flatnonzero(np.diff(parts)) + 1):
            logits[rows] = self._logits(texts[rows])
        return softmax(logits, axis=1)

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each post's most probable class."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _logits(self, texts: Texts) -> Matrix:
        # Only these can have more words than a window holds.
        is_long = lengths_of(texts) > 2 * self.max_length
        if not is_long.any():
            return self._window_logits(texts)
        windows, firsts = split_into_windows([t.split() for t in texts[is_long]], self.max_length)
        _, owners = windows_of(firsts, len(windows), np.arange(len(firsts)))
        # In one call, which works out each distinct word once.
        found = self._window_logits([*map(" ".join, windows), *texts[~is_long]])
        logits = np.empty((len(texts), len(self.classes_)))
        logits[is_long] = most_threatening(found[: len(windows)], owners, self.threat_)
        logits[~is_long] = found[len(windows) :]
        return logits

    def _window_logits(self, windows: Collection[str]) -> Matrix:
        blocks = blocks_of(windows)
        logits = np.tile(self.intercept_, (len(windows), 1))
        for vocabulary, block, coef in zip(self.vocabularies_, blocks, self.coefs_, strict=True):
            left, right = vocabulary.factors(block)
            logits += left @ (right @ coef).astype(np.float64)
        return logits


def _logistic_regression(
    left: sparse.csr_array, right: sparse.csr_array, targets: Matrix, C: float
) -> tuple[Matrix, Matrix]:
    """Fit on the features `left @ right`, which has ten times the entries and is never formed."""
    # K logits have K - 1 degrees of freedom. At this scale, two classes give the usual regression.
    basis = helmert(targets.shape[1]) / np.sqrt(2)
    weights = targets.sum(axis=1, keepdims=True)

    def loss(flat: Matrix) -> tuple[float, Matrix]:
        intercept, coef = np.split(flat.reshape(-1, len(basis)), [1])
        logs = log_softmax((left @ (right @ coef.astype(np.float32)) + intercept) @ basis, axis=1)
        errors = (weights * np.exp(logs) - targets) @ basis.T
        gradient = right.T @ (left.T @ errors.astype(np.float32)) + coef / C
        value = np.square(coef).sum() / (2 * C) - (targets * logs).sum()
        return value, np.vstack([errors.sum(axis=0), gradient]).ravel()

    start = np.zeros((right.shape[1] + 1) * len(basis))
    options = {"maxiter": 100, "maxcor": 5, "ftol": 1e-6}
    # BLAS threads only get in each other's way on vectors this short.
    with threadpool_limits(1, "blas"):
        found = minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x
    solution = found.reshape(-1, len(basis)) @ basis
    return solution[1:], solution[0]
