"""One verdict for a post that was read in several windows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from ..decision import Target, Truth, threat_mask
from ..utils import Mask, Rows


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


def most_threatening(
    logits: NDArray[Any], owners: Rows, target: Target, threat: Mask
) -> NDArray[Any]:
    """Return the logits of each post's most threatening window, for each label by itself.

    An average would let a long, harmless text hide the one sentence that matters.
    """
    firsts = np.flatnonzero(np.diff(owners, prepend=-1))
    if target.multilabel:
        return np.maximum.reduceat(logits, firsts)
    danger = logsumexp(logits[:, threat], axis=1) - logsumexp(logits[:, ~threat], axis=1)
    order = np.lexsort((-danger, owners))
    return logits[order[firsts]]
