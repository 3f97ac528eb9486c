"""Fitting a model, and testing it on posts that were set aside before anything else."""

import warnings
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from ..decision import MIN_ROWS, MIN_ROWS_OF_A_CLASS, Target, threat_mask, unclear_threat
from ..exceptions import UnreachableTargetError
from ..pipelines import DetectorPipeline, count_once
from ..scoring import as_scorer
from ..utils import Mask, Rows, check_texts, find_text_column, flag, take_rows
from ._choose_split import SPLITS, Fold, Posts, Split, choose_split
from ._rates import CrossValidatedRate
from ._scores import Scores, measure, measure_predictions
from ._split import check_fraction, time_ranks

_WHEN_FEW = ("hold_out", "folds", "skip")


class Trial(NamedTuple):
    """A fitted model and its test.

    Attributes
    ----------
    model : estimator
        Fitted on `split.train`, or on all rows if there is no test.
    test : ndarray of int
        The rows that were set aside; may be none. After cross-validation, `model` has seen them.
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
    authors: ArrayLike | None = None,
    split: str = "auto",
    test_fraction: float | None = None,
    train_only: ArrayLike | None = None,
    when_few: str = "hold_out",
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
    authors : array-like of shape (n_posts,) or None, default=None
        Who wrote them; some may be missing. "groups" and "folds" then keep each author on one side,
        unless a few wrote most of the threats or of the harmless posts.
    split : {"auto", "time", "groups", "random", "folds"}, default="auto"
        Test on the newest posts, on whole `near_duplicate_groups`, or on single posts, whose near
        copies inflate the scores. "auto" is "time" where half the posts have one, and the newest
        hold five threats and five harmless posts; otherwise it is "groups". "folds" tests each
        group once, in five more fits, and returns a model of all rows.
    test_fraction : float or None, default=None
        The share of the different posts to test on; 0 for no test. None is a fifth of them up to
        500, or a tenth if that is more. A share that is given leaves out those of `train_only`.
    train_only : array-like of bool, or None, default=None
        Posts that are no fair sample, such as those from `pick_for_review`, and are never tested.
        A `DetectorPipeline` gets them as `picked`.
    when_few : {"hold_out", "folds", "skip"}, default="hold_out"
        "hold_out" tests on however few posts. The others give no test that would have under 30
        posts, five threats or five harmless posts. "folds" first tries cross-validation in place of
        a small hold-out, unless `split` or `test_fraction` asks for one.
    random_state : int, RandomState or None, default=None
        Chooses the test posts.

    Returns
    -------
    Trial

    Raises
    ------
    UnreachableTargetError
        If a detector cannot meet its target. The error's `trial` keeps the fitted model.

    See Also
    --------
    measure : Tests a model that is already fitted.
    split_by_time, split_by_group : The splits alone.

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
    check_fraction(test_fraction or 0)
    if split not in SPLITS:
        raise ValueError(f"{flag('split')} is one of {SPLITS}, not {split!r}.")
    if split == "folds" and test_fraction is not None:
        raise ValueError(f"Folds test every post once. Leave out {flag('test_fraction')}.")
    if when_few not in _WHEN_FEW:
        raise ValueError(f"when_few is one of {_WHEN_FEW}, not {when_few!r}.")
    kept = np.zeros(len(texts), bool) if train_only is None else np.asarray(train_only)
    if kept.shape != texts.shape or kept.dtype != bool:
        raise ValueError("train_only must hold True or False for each post.")
    writers = np.full(len(texts), -1) if authors is None else pd.factorize(pd.Series(authors))[0]
    if len(writers) != len(texts):
        raise ValueError(f"Got {len(texts)} posts but {len(writers)} authors; pass None for a gap.")
    if test_fraction == 0:
        return _fit(clone(model), X, y, kept, None, [])
    posts = Posts(texts, target, truth, codes, threats, ranks, writers, kept, counted)
    sides, folds = choose_split(
        posts, split, test_fraction, random_state, may_fold=when_few == "folds"
    )
    if sides.kind == "time":
        sides = sides._replace(test=counted_once(sides.test))
    n_harmless, n_threats = posts.sides(sides.test)
    is_lenient = when_few == "hold_out" and sides.kind != "folds"
    in_all, on_a_side = (2, 1) if is_lenient else (MIN_ROWS, MIN_ROWS_OF_A_CLASS)
    if len(sides.test) >= in_all and min(n_harmless, n_threats) >= on_a_side:
        return _fit(clone(model), X, y, kept, sides, folds)
    warnings.warn(
        "There are too few posts to judge the model, so it is not tested. The test would hold "
        f"{n_threats:,} to flag and {n_harmless:,} harmless, and needs {on_a_side} of each and "
        f"{in_all} in all. Label more posts{', drawn at random' if kept.any() else ''}.",
        stacklevel=2,
    )
    return _fit(clone(model), X, y, kept, None, [])


def _fit(model: Any, X: Any, y: Any, picked: Mask, sides: Split | None, folds: list[Fold]) -> Trial:
    train = np.arange(len(y)) if sides is None else sides.train
    try:
        _fit_rows(model, X, y, picked, train)
    except UnreachableTargetError as error:
        if _missed_only_its_target(model):
            model.set_params(min_precision=None, min_recall=None)
            error.trial = _test(model, X, y, picked, sides, folds)
        raise
    return _test(model, X, y, picked, sides, folds)


def _fit_rows(model: Any, X: Any, y: Any, picked: Mask, rows: Rows) -> None:
    """Fit a model on some rows, and tell a detector which of them are no fair sample."""
    is_needed = isinstance(model, DetectorPipeline) and picked.any()
    params = {"picked": picked[rows]} if is_needed else {}
    model.fit(take_rows(X, rows), take_rows(y, rows), **params)


def _missed_only_its_target(model: Any) -> bool:
    """A detector raises that error last, when the long work is done. Its wrappers are unfitted."""
    return isinstance(model, DetectorPipeline) and hasattr(model, "rule_")


def _test(
    model: Any, X: Any, y: Any, picked: Mask, sides: Split | None, folds: list[Fold]
) -> Trial:
    untested = Trial(model, np.empty(0, dtype=np.intp), None)
    if sides is None:
        return untested
    if sides.kind != "folds":
        scores = measure(model, take_rows(X, sides.test), take_rows(y, sides.test))
        return Trial(model, sides.test, scores, sides)
    try:
        return Trial(model, sides.test, _cross_validate(model, X, y, picked, folds), sides)
    except ValueError as error:  # The model of all posts is fitted, and must not be lost to this.
        warnings.warn(f"The model is not tested, since a fold's fit failed. {error}", stacklevel=4)
        return untested


def _cross_validate(fitted: Any, X: Any, y: Any, picked: Mask, folds: list[Fold]) -> Scores:
    """Score all folds' predictions together, since one fold may hold too few threats for an F1."""
    found = []
    for train, test in folds:
        model = clone(fitted)
        try:
            # What matters has been said by the fit on all posts.
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                _fit_rows(model, X, y, picked, train)
        except UnreachableTargetError:  # Fewer posts support less than all of them do.
            if not _missed_only_its_target(model):
                raise
            model.set_params(threshold=fitted.threshold_)
        found.append(as_scorer(model).predict(take_rows(X, test)))
    probabilities, predicted = map(np.concatenate, zip(*found, strict=True))
    labels = take_rows(y, np.concatenate([test for _, test in folds]))
    return _widened(measure_predictions(as_scorer(fitted), probabilities, predicted, labels))


def _widened(scores: Scores) -> Scores:
    return replace(
        scores,
        precision=CrossValidatedRate(*scores.precision),
        recall=CrossValidatedRate(*scores.recall),
        false_alarms=CrossValidatedRate(*scores.false_alarms),
        by_label={label: _widened(own) for label, own in scores.by_label.items()},
    )
