"""Which posts are copies of each other."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ..text import TweetCleaner
from ..utils import Interval, Rows, check_texts, distinct, validate_params
from ._similarity_join import connected_sets

NEAR_COPY = 0.7

_POSTS_AT_ONCE = 50_000


@validate_params(
    {"threshold": [Interval(Real, 0, 1, closed="right")]}, prefer_skip_nested_validation=True
)
def near_duplicate_groups(texts: Any, threshold: float = NEAR_COPY) -> Rows:
    """Number posts so that near copies share a number, for a grouped splitter.

    Links, mentions, case, punctuation, a leading "RT" and disguised spelling are ignored. Posts
    with the same words are joined, then those whose word sets have a Jaccard similarity of
    `threshold` or more. The search is exact, and a chain of near copies is one group.

    Parameters
    ----------
    texts : texts of shape (n_posts,)
        The posts.
    threshold : float, default=0.7
        Shared words over all words of two posts, above 0 and up to 1. Lower ones take longer.

    Returns
    -------
    ndarray of int, of shape (n_posts,)
        From 0, in order of appearance. Pass it as `groups` to `StratifiedGroupKFold` or its like.

    Examples
    --------
    >>> posts = ["Patch your VPN now!", "Lunch?", "RT @ann: patch your VPN now, please t.co/x1"]
    >>> near_duplicate_groups(posts).tolist()
    [0, 1, 0]
    """
    unique, rows = distinct(comparable_words(texts))
    return pd.factorize(connected_sets(unique, threshold)[rows])[0]


def comparable_words(texts: Any) -> list[str]:
    """Return each post's words, between spaces, without what its copies may differ in."""
    texts = check_texts(texts)
    cleaner = TweetCleaner(lowercase=True, links="drop", mentions="drop", punctuation="drop")
    return [
        # Posts that are nothing but a link would otherwise all be one.
        words.removeprefix("rt ") or text
        for part in np.array_split(texts, len(texts) // _POSTS_AT_ONCE + 1)
        for words, text in zip(cleaner.transform(part), part, strict=True)
    ]
