"""Fitting a model, and testing it on posts that were set aside before anything else."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from .._holdout import Rows
from .._threat import threat_mask
from .._validation import check_labels, check_texts
from ..io import threat_labels
from ..io._errors import flag
from ._scores import Scores, measure
from ._split import copy_groups, split_by_group


class Trial(NamedTuple):
    """A fitted model and its test.

    Attributes
    ----------
    model : estimator
        Fitted on all rows but `test`.
    test : ndarray of int
        The rows that were set aside; may be none.
    scores : Scores or None
        On those rows; None if there are none.
    """

    model: Any
    test: Rows
    scores: Scores | None


def fit_and_test(
    model: Any,
    texts: Any,
    labels: ArrayLike,
    *,
    test_fraction: float | None = None,
    random_state: Any = None,
) -> Trial:
    """Fit a clone of a model, and score it on posts that it saw in no way.

    The test posts are drawn first, with all their copies (see `copy_groups`), so neither training
    nor early stopping, calibration or the threshold sees them. If they would not hold both a threat
    and a harmless post, the model is fitted on all rows with no test, and a warning says so.

    Parameters
    ----------
    model : estimator
        A classifier of raw posts. Its `pos_label`, or else the labels' names, say the threat.
    texts : texts of shape (n_posts,)
        The posts.
    labels : array-like of shape (n_posts,)
        Their classes.
    test_fraction : float or None, default=None
        The share of each class to test on; 0 for no test. None is a fifth of the posts up to 500,
        or a tenth if that is more.
    random_state : int, RandomState or None, default=None
        Chooses the test posts.

    Returns
    -------
    Trial

    Examples
    --------
    >>> from skthreat import make_detector
    >>> from skthreat.datasets import load_sample
    >>> posts, detector = load_sample(), make_detector("fast", pos_label="threat")
    >>> trial = fit_and_test(detector, posts["text"], posts["label"], random_state=0)
    >>> trial.scores.accuracy.total
    80
    """
    texts = check_texts(texts)
    classes, codes = check_labels(labels, len(texts))
    named = getattr(model, "pos_label", None)
    threat = np.asarray(threat_mask(threat_labels(classes) if named is None else named, classes))
    if test_fraction is None:
        test_fraction = float(np.clip(500 / len(texts), 0.1, 0.2))
    if not 0 <= test_fraction < 1:
        raise ValueError(f"{flag('test_fraction')} is from 0 to below 1, not {test_fraction}.")
    if test_fraction:
        train, test = split_by_group(codes, copy_groups(texts), test_fraction, random_state)
        if len(set(threat[codes[test]])) == 2:
            fitted = clone(model).fit(texts[train], classes[codes[train]])
            return Trial(fitted, test, measure(fitted, texts[test], classes[codes[test]]))
        warnings.warn(
            "There are too few different posts to test on both threats and harmless ones, so the "
            "model is not tested. Label more posts.",
            stacklevel=2,
        )
    return Trial(clone(model).fit(texts, classes[codes]), np.empty(0, dtype=np.intp), None)
