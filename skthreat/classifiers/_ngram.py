"""A fast linear classifier on words, word pairs and character n-grams."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from .._neural import lengths_of, split_into_windows
from ..decision import Target, TargetClassifierMixin
from ..neighbours import post_sources
from ..utils import (
    CLASS_WEIGHT,
    Interval,
    Kept,
    Matrix,
    TextInputMixin,
    Texts,
    check_texts,
    fit_context,
    of_posts,
)
from ._logistic import logistic_regression
from ._ngram_features import Vocabulary, blocks_of
from ._windows import most_threatening, threat_or_rare, windows_of

_CHARACTERS_AT_ONCE = 1 << 20


class NgramClassifier(TextInputMixin, TargetClassifierMixin, BaseEstimator):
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
    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        pos_label: Any = None,
        sources: Any = None,
    ) -> Self:
        """Train on whole posts.

        `pos_label` names the threat, which decides among a long post's windows. It defaults to 1
        or True for such labels, and else to every class but the commonest.

        `sources` numbers posts alike that are copies of one; None finds near copies. A word of one
        source alone is not kept.
        """
        texts = check_texts(X)
        target, truth = Target.read(y, len(texts), pos_label)
        weights, class_weights = target.weights(truth, sample_weight, self.class_weight)
        self.target_, self.threat_ = target, threat_or_rare(target, truth)
        rows = np.flatnonzero(weights)
        sources = post_sources(texts, sources)[rows]
        weighted = truth[rows] * (weights[rows] / weights[rows].mean())[:, np.newaxis, np.newaxis]

        blocks = blocks_of(texts[rows])
        self.vocabularies_ = [Vocabulary.fit(block, weighted, sources) for block in blocks]
        lefts, rights = zip(*map(Vocabulary.factors, self.vocabularies_, blocks), strict=True)
        # Units with no known feature, most word pairs among them, only cost time.
        used = [np.flatnonzero(np.diff(right.indptr)) for right in rights]
        left = sparse.hstack([m[:, units] for m, units in zip(lefts, used, strict=True)], "csr")
        right = sparse.block_diag([m[units] for m, units in zip(rights, used, strict=True)], "csr")
        # Class weights move weight within a head, and leave the penalty's strength as it is.
        totals = weighted.sum(axis=0)
        lift = (totals * class_weights).sum(axis=1) / np.maximum(totals.sum(axis=1), 1e-12)
        weighted *= class_weights / np.maximum(lift, 1e-12)[:, np.newaxis]
        coef, self.intercept_ = logistic_regression(left, right, target, weighted, self.C)
        self.coefs_ = np.split(coef.astype(np.float32), [rights[0].shape[1]])
        return self

    def training_data(self) -> list[Kept]:
        """Say what the fitted classifier keeps of its training posts."""
        what = "hashes of the words, word pairs and character n-grams"
        whose = of_posts(self.vocabularies_[0].min_posts)
        return [Kept("words", f"{what} {whose}; they can be turned back into words")]

    def _logits(self, X: Any) -> Matrix:
        texts = check_texts(X)
        logits = np.empty((len(texts), len(self.intercept_)))
        parts = np.cumsum(lengths_of(texts) + 1) // _CHARACTERS_AT_ONCE
        for rows in np.split(np.arange(len(texts)), np.flatnonzero(np.diff(parts)) + 1):
            logits[rows] = self._part_logits(texts[rows])
        return logits

    def _part_logits(self, texts: Texts) -> Matrix:
        # Only these can have more words than a window holds.
        is_long = lengths_of(texts) > 2 * self.max_length
        if not is_long.any():
            return self._window_logits(texts)
        windows, firsts = split_into_windows([t.split() for t in texts[is_long]], self.max_length)
        _, owners = windows_of(firsts, len(windows), np.arange(len(firsts)))
        # In one call, which works out each distinct word once.
        found = self._window_logits([*map(" ".join, windows), *texts[~is_long]])
        logits = np.empty((len(texts), len(self.intercept_)))
        logits[is_long] = most_threatening(
            found[: len(windows)], owners, self.target_, self.threat_
        )
        logits[~is_long] = found[len(windows) :]
        return logits

    def _window_logits(self, windows: Collection[str]) -> Matrix:
        blocks = blocks_of(windows)
        logits = np.tile(self.intercept_, (len(windows), 1))
        for vocabulary, block, coef in zip(self.vocabularies_, blocks, self.coefs_, strict=True):
            left, right = vocabulary.factors(block)
            logits += left @ (right @ coef).astype(np.float64)
        return logits
