"""LIME's samples of a post, within a budget of tokens."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..utils import Matrix
from ._words import Words

_MOST_PASSES = 500
_FEWEST_PASSES = 3
_SAMPLES_PER_WORD = 3
# A sample's marks of start and end, in each half of a pass.
_OVERHEAD = 4


class Samples(NamedTuple):
    """Texts, the words that each holds, and the share of its passage that it keeps."""

    texts: list[str]
    holds: sparse.csr_array
    kept: Matrix
    n_passages: int


def draw_samples(words: Words, budget: int, rng: np.random.RandomState) -> Samples:
    """Delete words at random, as often as `budget` tokens allow.

    Each pass deals the words into two samples, a random share and the rest. So every word is read
    once a pass, and its weight is much steadier than from as many independent samples.

    The passes over a long post would be too few to tell its words apart. Each then cuts the post
    into passages and deals those on their own, which gives more samples for the same tokens.
    """
    n_words, costs = len(words.vocabulary), words.token_counts()
    n_passes, n_passages = _plan(n_words, int(costs.sum()), budget)
    # The cuts move from pass to pass, so that no two words are always parted.
    shifts = rng.random_sample((n_passes, 1)) * (n_passages > 1)
    passages = (np.arange(len(words)) * n_passages / len(words) + shifts).astype(np.intp)
    passages += np.arange(n_passes)[:, np.newaxis] * (n_passages + 1)
    shares = rng.random_sample(n_passes * (n_passages + 1))
    sides = rng.random_sample((n_passes, n_words))[:, words.ids] < shares[passages]

    sizes = np.bincount(passages.ravel(), minlength=len(shares)).repeat(2)
    owners = (2 * passages + sides).ravel()
    places = np.tile(np.arange(len(words)), n_passes)
    members = sparse.csr_array((np.ones(len(places)), (owners, places)), (len(sizes), len(words)))
    members, sizes = members[sizes > 0], sizes[sizes > 0]
    texts = [words.joined(row) for row in np.split(members.indices, members.indptr[1:-1])]
    holds = (members @ sparse.eye_array(n_words, format="csr")[words.ids]).sign()
    return Samples(texts, holds, np.diff(members.indptr) / sizes, n_passages)


def _plan(n_words: int, n_tokens: int, budget: int) -> tuple[int, int]:
    """Return the number of passes, and of passages in each."""
    wanted = _SAMPLES_PER_WORD * n_words / 2
    n_passes = budget // (n_tokens + _OVERHEAD)
    if n_passes >= wanted:
        return int(min(n_passes, max(_MOST_PASSES, 2 * wanted))), 1
    n_passes = max(int((budget - wanted * _OVERHEAD) // n_tokens), _FEWEST_PASSES)
    return n_passes, int(np.ceil(wanted / n_passes))
