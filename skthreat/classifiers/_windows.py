"""One verdict for a post that was read in several windows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from ..decision import threat_mask
from ..utils import Rows


def threat_or_rare(pos_label: Any, classes: NDArray[Any], codes: Rows) -> NDArray[np.bool_]:
    """Return the threat's classes or, where they are unknown, all but the commonest."""
    threat = threat_mask(pos_label, classes)
    return np.arange(len(classes)) != np.bincount(codes).argmax() if threat is None else threat


def windows_of(firsts: Rows, n_windows: int, posts: Rows) -> tuple[Rows, Rows]:
    """Return the windows of each of `posts` in turn, and the index into `posts` of each."""
    counts = np.diff(firsts, append=n_windows)[posts]
    owners = np.repeat(np.arange(len(posts)), counts)
    within = np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
    return firsts[posts][owners] + within, owners


def most_threatening(logits: NDArray[Any], owners: Rows, threat: NDArray[np.bool_]) -> NDArray[Any]:
    """Return the logits of each post's most threatening window.

    An average would let a long, harmless text hide the one sentence that matters.
    """
    danger = logsumexp(logits[:, threat], axis=1) - logsumexp(logits[:, ~threat], axis=1)
    order = np.lexsort((-danger, owners))
    return logits[order[np.flatnonzero(np.diff(owners, prepend=-1))]]
