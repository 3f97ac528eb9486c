"""One verdict for a post that was read in several windows."""

from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..decision import Target, Truth, threat_mask
from ..utils import Mask, Matrix, Rows


def threat_or_rare(target: Target, weighted: Truth) -> Mask:
    """Return the threat's classes or, where nothing tells them, all but the commonest."""
    threat = threat_mask(None, target.classes, known=target.threat, by_name=True)
    counts = np.count_nonzero(weighted[:, 0], axis=0)
    return np.arange(len(counts)) != counts.argmax() if threat is None else threat


def windows_of(firsts: Rows, n_windows: int, posts: Rows) -> tuple[Rows, Rows]:
    """Return the windows of each of `posts` in turn, and the index into `posts` of each."""
    counts = np.diff(firsts, append=n_windows)[posts]
    owners = np.repeat(np.arange(len(posts)), counts)
    within = np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
    return firsts[posts][owners] + within, owners


def threat_odds(logits: Matrix, threat: Mask | None) -> Matrix:
    """Return a column of log-odds for the threat's classes; with None, for each label."""
    if threat is None:
        return logits
    # Column by column, which for a few classes is several times as fast as logsumexp.
    yes, no = (reduce(np.logaddexp, logits.T[side]) for side in (threat, ~threat))
    return (yes - no)[:, np.newaxis]


def worst_windows(odds: Matrix, owners: Rows) -> Rows:
    """Return each post's window with the highest log-odds, for each column of them."""
    firsts = np.flatnonzero(np.diff(owners, prepend=-1))
    return np.column_stack([np.lexsort((-column, owners))[firsts] for column in odds.T])


def most_threatening(logits: NDArray[Any], owners: Rows, target: Target, threat: Mask) -> Matrix:
    """Return the logits of each post's most threatening window, for each label by itself.

    An average would let a long, harmless text hide the one sentence that matters.
    """
    odds = threat_odds(logits, None if target.multilabel else threat)
    return np.take_along_axis(logits, worst_windows(odds, owners), axis=0)
