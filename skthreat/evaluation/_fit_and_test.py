"""Fitting a model, and testing it on posts that were set aside before anything else."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from ..decision import Target, threat_mask, unclear_threat
from ..exceptions import UnreachableTargetError
from ..pipelines import DetectorPipeline, count_once
from ..utils import Rows, check_texts, find_text_column, flag, take_rows
from ._choose_split import SPLITS, Posts, Split, choose_split
from ._scores import Scores, measure
from ._split import check_fraction, time_ranks


class Trial(NamedTuple):
    """A fitted model and its test.

    Attributes
    ----------
    model : estimator
        Fitted on `split.train`, or on all rows if there is no test.
    test : ndarray of int
        The rows that were set aside; may be none.
    scores : Scores or None
        On those rows; None if there are none.
    split : Split or None
        How they were chosen; None if there are none.
    """

    model: Any
    test: Rows
    scores: Scores | None
    split: Split | None = None


def fit_and_test(
    model: Any,
    texts: Any,
    labels: ArrayLike,
    *,
    times: ArrayLike | None = None,
    split: str = "auto",
    test_fraction: float | None = None,
    train_only: ArrayLike | None = None,
    random_state: Any = None,
) -> Trial:
    """Fit a clone of a model, and score it on posts that it saw in no way.

    The test posts are drawn first, so neither training nor early stopping, calibration or the
    threshold sees them or a near copy. A group of near copies counts once among them. If they would
    not hold both a threat and a harmless post, the model is fitted on all rows with no test, and a
    warning says so.

    Parameters
    ----------
    model : estimator
        A classifier of raw posts. Its `pos_label`, or else the labels' names, say the threat.
    texts : texts of shape (n_posts,), or a table
        The posts, with any other columns that the model reads.
    labels : array-like of shape (n_posts,) or (n_posts, n_labels)
        Their classes or shares of votes, or a table of labels. A post is then drawn by the rarest
        label that it has.
    times : array-like of shape (n_posts,) or None, default=None
        When they were written, as for `split_by_time`.
    split : {"auto", "time", "groups", "random"}, default="auto"
        Test on the newest posts, on whole `near_duplicate_groups`, or on single posts, whose near
        copies inflate the scores. "auto" is "time" where half the posts have one, and the newest
        hold five threats and five harmless posts; otherwise it is "groups".
    test_fraction : float or None, default=None
        The share of the different posts to test on; 0 for no test. None is a fifth of them up to
        500, or a tenth if that is more.
    train_only : array-like of bool, or None, default=None
        Posts that are no fair sample, such as those from `pick_for_review`, and are never tested.
    random_state : int, RandomState or None, default=None
        Chooses the test posts.

    Returns
    -------
    Trial

    Raises
    ------
    UnreachableTargetError
        If a detector cannot meet its target. The error's `trial` keeps the fitted model.

    Examples
    --------
    >>> from skthreat import make_detector
    >>> from skthreat.datasets import load_sample
    >>> posts, detector = load_sample(), make_detector("fast", pos_label="threat")
    >>> trial = fit_and_test(detector, posts["text"], posts["label"], random_state=0)
    >>> trial.split.kind, trial.scores.accuracy.total
    ('groups', 80)
    """
    column = find_text_column(texts, getattr(model, "text_column", None))
    X = texts if hasattr(texts, "columns") else check_texts(texts)
    texts = check_texts(X if column is None else X[column])
    target, truth = Target.read(labels, len(texts), getattr(model, "pos_label", None))
    classes, codes = target.classes, np.unique(target.strata(truth), return_inverse=True)[1]
    if (threat := threat_mask(None, classes, known=target.threat, by_name=True)) is None:
        raise unclear_threat(classes)
    shares = truth[:, threat, 1].max(axis=1) if target.multilabel else truth[:, 0] @ threat
    threats, y = shares >= 0.5, target.decode(truth)

    def counted_once(rows: Rows) -> Rows:
        return rows[count_once(texts[rows], truth[rows], vote=column is None).kept]

    ranks = np.full(len(texts), -1) if times is None else time_ranks(times, len(texts))
    oldest_first = np.argsort(ranks, kind="stable")
    counted = np.isin(np.arange(len(texts)), counted_once(oldest_first))
    if test_fraction is None:
        test_fraction = float(np.clip(500 / counted.sum(), 0.1, 0.2))
    check_fraction(test_fraction)
    if split not in SPLITS:
        raise ValueError(f"{flag('split')} is one of {SPLITS}, not {split!r}.")
    kept = np.zeros(len(texts), bool) if train_only is None else np.asarray(train_only)
    if kept.shape != texts.shape or kept.dtype != bool:
        raise ValueError("train_only must hold True or False for each post.")
    if test_fraction:
        posts = Posts(texts, codes, threats, ranks, kept, counted)
        sides = choose_split(posts, split, test_fraction, random_state)
        if len(set(threats[sides.test])) == 2:
            if sides.kind == "time":
                sides = sides._replace(test=counted_once(sides.test))
            return _fit(clone(model), X, y, sides)
        warnings.warn(
            "There are too few different posts to test on both threats and harmless ones, so the "
            f"model is not tested. Label more posts{', drawn at random' if kept.any() else ''}.",
            stacklevel=2,
        )
    return _fit(clone(model), X, y, None)


def _fit(model: Any, X: Any, y: Any, sides: Split | None) -> Trial:
    train = np.arange(len(y)) if sides is None else sides.train
    try:
        model.fit(take_rows(X, train), take_rows(y, train))
    except UnreachableTargetError as error:
        # A detector raises this last, when all the long work is done. Its wrappers are unfitted.
        if isinstance(model, DetectorPipeline) and hasattr(model, "rule_"):
            model.set_params(min_precision=None, min_recall=None)
            error.trial = _test(model, X, y, sides)
        raise
    return _test(model, X, y, sides)


def _test(model: Any, X: Any, y: Any, sides: Split | None) -> Trial:
    if sides is None:
        return Trial(model, np.empty(0, dtype=np.intp), None)
    scores = measure(model, take_rows(X, sides.test), take_rows(y, sides.test))
    return Trial(model, sides.test, scores, sides)
