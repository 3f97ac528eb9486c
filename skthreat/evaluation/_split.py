"""A test split that keeps the copies of a post on one side."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._holdout import Rows
from .._neural.seeding import own_generator
from .._validation import check_labels, check_texts, distinct
from ..text import TweetCleaner


def copy_groups(texts: Any) -> Rows:
    """Number posts so that copies share a number.

    Posts are copies if they differ only in links, mentions, case, punctuation, a leading "RT" or
    disguised spelling.

    Parameters
    ----------
    texts : texts of shape (n_posts,)
        The posts.

    Returns
    -------
    ndarray of int, of shape (n_posts,)
        From 0, in order of appearance.

    Examples
    --------
    >>> copy_groups(["Patch now!", "Lunch?", "RT @ann: patch NOW https://t.co/x1"]).tolist()
    [0, 1, 0]
    """
    texts = check_texts(texts)
    cleaner = TweetCleaner(lowercase=True, links="drop", mentions="drop", punctuation="drop")
    pairs = zip(cleaner.transform(texts), texts, strict=True)
    # Posts that are nothing but a link would otherwise all be one.
    return distinct([words.removeprefix("rt ") or text for words, text in pairs])[1]


def split_by_group(
    labels: ArrayLike, groups: ArrayLike, test_fraction: float, random_state: Any = None
) -> tuple[Rows, Rows]:
    """Draw about the same share of each class for a test, in whole groups.

    Every class stays in training, however few its posts. A group that is larger than its class's
    share stays there too, or the test would measure little else.

    Parameters
    ----------
    labels, groups : array-like of shape (n_posts,)
        Each post's class and group.
    test_fraction : float
        The share to draw.
    random_state : int, RandomState or None, default=None
        Chooses the groups.

    Returns
    -------
    train, test : ndarray of int
        Row numbers, in order.

    Examples
    --------
    >>> train, test = split_by_group([0, 1] * 10, range(20), 0.2, random_state=0)
    >>> len(train), sorted((test % 2).tolist())
    (16, [0, 0, 1, 1])
    """
    _, members, sizes = np.unique(np.asarray(groups), return_inverse=True, return_counts=True)
    _, codes = check_labels(labels, len(members))
    counts = np.bincount(codes)
    rng = own_generator(random_state)
    drawn, settled = np.zeros((2, len(sizes)), dtype=bool)
    # The rarest class chooses first, since copies may have been labelled differently.
    for code in np.argsort(counts, kind="stable"):
        held = np.bincount(members[codes == code], minlength=len(sizes))
        share = round(test_fraction * counts[code])
        free = rng.permutation(np.flatnonzero((held > 0) & ~settled))
        free = free[sizes[free] <= share]
        before = held[drawn].sum() + np.cumsum(held[free]) - held[free]
        drawn[free[before < share]] = True
        if drawn[held > 0].all():
            drawn[held > 0] = False
        settled |= held > 0
    return np.flatnonzero(~drawn[members]), np.flatnonzero(drawn[members])
