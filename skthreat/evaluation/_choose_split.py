"""The most telling split that some labelled posts allow."""

from typing import Any, NamedTuple

import numpy as np

from ..decision import MIN_ROWS_OF_A_CLASS, draw_groups
from ..neighbours import near_duplicate_groups
from ..utils import Mask, Rows, Texts, flag, own_generator
from ._near_copies import has_near_copy
from ._split import split_by_time

SPLITS = ("auto", "time", "groups", "random")


class Split(NamedTuple):
    """The two sides of a test, and how they were chosen.

    Attributes
    ----------
    kind : {"time", "groups", "random"}
        The newest posts, whole groups of near copies, or single posts.
    train, test : ndarray of int
        Row numbers.
    n_near_copies : int
        For "time", the newest posts that are on neither side, as training has a near copy. For
        "groups", all posts that have a near copy. For "random", the test posts with one in
        training.
    why_not_time : str
        Why there were times but no split by them; otherwise empty.
    """

    kind: str
    train: Rows
    test: Rows
    n_near_copies: int
    why_not_time: str = ""


class Posts(NamedTuple):
    """A value for each labelled post. `ranks` is -1 for one that has no time.

    `counted` marks one post of each group of near copies; a share is a share of those.
    """

    texts: Texts
    codes: Rows
    threats: Mask
    ranks: Rows
    train_only: Mask
    counted: Mask


def choose_split(posts: Posts, kind: str, fraction: float, random_state: Any) -> Split:
    obstacle = ""
    if kind == "time" or (kind == "auto" and (posts.ranks >= 0).any()):
        split, obstacle = _by_time(posts, fraction, insist=kind == "time")
        if split is not None:
            return split
        if kind == "time":
            raise ValueError(
                f"The posts cannot be split by time: {obstacle}. Leave out {flag('split')}, or "
                f"change {flag('test_fraction')}."
            )
    groups = np.arange(len(posts.texts)) if kind == "random" else near_duplicate_groups(posts.texts)
    may_test = ~np.isin(groups, groups[posts.train_only])
    free = np.flatnonzero(may_test if kind == "random" else may_test & posts.counted)
    test = free[draw_groups(posts.codes[free], groups[free], fraction, own_generator(random_state))]
    train = np.flatnonzero(~np.isin(groups, groups[test]))
    if kind == "random":
        copies = has_near_copy(posts.texts[test], posts.texts[train])
        return Split("random", train, test, int(copies.sum()))
    return Split("groups", train, test, int((np.bincount(groups)[groups] > 1).sum()), obstacle)


def _by_time(posts: Posts, fraction: float, *, insist: bool) -> tuple[Split | None, str]:
    """Return the split or the obstacle. Unless the user insists, a poor test is one too."""
    ranks = np.where(posts.train_only, -1, posts.ranks)
    dated, n_free = ranks[ranks >= 0], np.count_nonzero(~posts.train_only)
    if not len(dated):
        return None, "no post has a time"
    if not np.ptp(dated):
        return None, "all posts have the same time"
    # The posts with no time might be the newest, and the test would be of one source alone.
    if not insist and len(dated) < n_free / 2:
        return None, f"only {len(dated):,} of {n_free:,} posts have a time"
    wanted = fraction * np.count_nonzero(posts.counted & ~posts.train_only)
    # For each instant but the first, the different posts from then on.
    sizes = np.cumsum(np.bincount(ranks[ranks >= 0], posts.counted[ranks >= 0])[::-1])[-2::-1]
    newest = ranks > np.abs(sizes - wanted).argmin()
    train, test = split_by_time(posts.texts, np.where(ranks < 0, np.nan, ranks), newest.mean())
    n_newest = len(ranks) - len(train)
    if not insist and not wanted / 2 <= posts.counted[newest].sum() <= 2 * wanted:
        return None, "too many posts share one time"
    if len(np.unique(posts.codes[train])) <= posts.codes.max():
        return None, "a class is found only among the newest posts"
    harmless, threats = np.bincount(posts.threats[test[posts.counted[test]]], minlength=2)
    if min(harmless, threats) < (1 if insist else MIN_ROWS_OF_A_CLASS):
        return None, (
            f"without near copies of older posts, the newest {n_newest:,} are {threats:,} threats "
            f"and {harmless:,} harmless posts"
        )
    return Split("time", train, test, n_newest - len(test)), ""
