"""Word sets that are similar above a Jaccard threshold, without comparing all pairs."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..utils import Rows, Texts
from ._word_sets import WordSets, incidence, word_sets

_PAIRS_AT_ONCE = 1 << 20
_WORDS_AT_ONCE = 1 << 23
_ROUNDING = 1e-9
# Sets of one group under one word, from which it pays to skip their pairs.
_FLOOD = 16
# Two near copies of one post are about this similar to each other.
_ALIKE = 0.5
# Past so many cuts, a chain's other posts are too varied to be one, and each stands for itself.
_SHORT_CHAIN, _MOST_CUTS = 10, 50


def connected_sets(texts: Texts, threshold: float) -> Rows:
    """Return each text's group.

    Two similar sets must share one of their few rarest words, so only such pairs are compared
    (prefix filtering). Pairs within a large group are never formed, which keeps a flood of posts
    from one template from costing the square of its size.
    """
    sets = _Sets(texts, threshold)
    groups = np.arange(len(texts))
    words, owners, places = sets.prefixes()
    # Each set with the next one under the same word: this alone joins most of a flood.
    firsts = np.flatnonzero(words[1:] == words[:-1])
    groups = _join(groups, *sets.similar(owners, places, firsts, firsts + 1))

    order, starts, stops = _partners(words, groups[owners], *sets.size_ranges(owners, places))
    owners, places = owners[order], places[order]
    for left, right in _pairs(starts, stops):
        apart = groups[owners[left]] != groups[owners[right]]
        groups = _join(groups, *sets.similar(owners, places, left[apart], right[apart]))
    return groups


def cut_chains(texts: Texts, groups: Rows) -> Rows:
    """Return what stands for each text: its group's first, or a like one if it is large."""
    _, firsts, members = np.unique(groups, return_index=True, return_inverse=True)
    leaders = firsts[members]
    rows = np.flatnonzero(np.bincount(groups)[groups] > _SHORT_CHAIN)
    sets = WordSets(word_sets(texts[rows]))
    leaders[rows], left = rows, np.arange(len(rows))
    for _ in range(_MOST_CUTS):
        _, firsts, members = np.unique(groups[rows[left]], return_index=True, return_inverse=True)
        heads = left[firsts[members]]
        alike = sets.jaccard(left, heads) >= _ALIKE
        leaders[rows[left[alike]]] = rows[heads[alike]]
        if not len(left := left[~alike]):
            break
    return leaders


def _partners(words: Rows, groups: Rows, sizes: Rows, largest: Rows) -> tuple[Rows, Rows, Rows]:
    """Return an order of the prefixes' entries, and the range of later ones that each must meet.

    Under a word, floods come first, and meet all but their own group. The other sets follow by
    size, and meet those that are not too large for them.
    """
    n_groups, biggest = groups.max(initial=0) + 1, sizes.max(initial=0)
    _, runs, counts = np.unique(words * n_groups + groups, return_inverse=True, return_counts=True)
    in_flood, bases = counts[runs] >= _FLOOD, words * (n_groups + biggest + 1)
    keys = bases + np.where(in_flood, groups, n_groups + sizes)
    ends = bases + n_groups + np.where(in_flood, biggest, np.minimum(largest, biggest))
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    following = np.arange(1, len(keys) + 1)
    starts = np.where(in_flood[order], np.searchsorted(keys, keys, "right"), following)
    return order, starts, np.maximum(np.searchsorted(keys, ends[order], "right"), starts)


def similar_to_known(
    texts: Texts, is_known: NDArray[np.bool_], threshold: float
) -> NDArray[np.bool_]:
    """Tell which texts are known, or similar to one that is."""
    sets = _Sets(texts, threshold)
    words, owners, places = sets.prefixes()
    known, asking = np.flatnonzero(is_known[owners]), np.flatnonzero(~is_known[owners])
    starts, stops = (np.searchsorted(words[known], words[asking], end) for end in ("left", "right"))
    found, reach = is_known.copy(), 1
    # One copy is enough, so a post from a flood is settled after its first few candidates.
    while len(asking):
        for left, right in _pairs(starts, np.minimum(starts + reach, stops)):
            found[sets.similar(owners, places, asking[left], known[right])[0]] = True
        open_still = ~found[owners[asking]] & (starts + reach < stops)
        asking, starts, stops = asking[open_still], starts[open_still] + reach, stops[open_still]
        reach *= 4
    return found


class _Sets:
    def __init__(self, texts: Texts, threshold: float) -> None:
        counts = Counter(chain.from_iterable(word_sets(texts)))
        rarest_first = [word for word, count in reversed(counts.most_common()) if count > 1]
        vocabulary = {word: column for column, word in enumerate(rarest_first)}
        self._matrix, self._sizes = incidence(word_sets(texts), vocabulary)
        self._matrix.sort_indices()
        self._threshold = threshold
        # Each word flips one of 64 bits, so two sets differ in no more bits than words.
        flips = np.uint64(1) << (self._matrix.indices % 64).astype(np.uint64)
        running = np.bitwise_xor.accumulate(np.append(np.uint64(0), flips))
        self._sketches = running[self._matrix.indptr[1:]] ^ running[self._matrix.indptr[:-1]]
        self._unshared = self._sizes - np.diff(self._matrix.indptr)

    def prefixes(self) -> tuple[Rows, Rows, Rows]:
        """Return the rarest words of each set, sorted; their sets; and the words from each on."""
        owners = np.repeat(np.arange(len(self._sizes)), np.diff(self._matrix.indptr))
        left = self._matrix.indptr[owners + 1] - np.arange(len(owners))
        kept = np.flatnonzero(left >= self._threshold * self._sizes[owners] - _ROUNDING)
        kept = kept[np.argsort(self._matrix.indices[kept], kind="stable")]
        return self._matrix.indices[kept].astype(np.intp), owners[kept], left[kept]

    def size_ranges(self, owners: Rows, places: Rows) -> tuple[Rows, Rows]:
        """Return each entry's set's size, and the largest set that it could match from there."""
        sizes = self._sizes[owners]
        total = np.minimum((places + 2 * _ROUNDING) * (1 + 1 / self._threshold), 2**31)
        return sizes, total.astype(np.intp) - sizes

    def similar(self, owners: Rows, places: Rows, left: Rows, right: Rows) -> tuple[Rows, Rows]:
        """Return the similar pairs of sets, among pairs of entries of `prefixes`."""
        a, b = owners[left], owners[right]
        total = self._sizes[a] + self._sizes[b]
        needed = total * (self._threshold / (1 + self._threshold)) - _ROUNDING
        differing = np.bitwise_count(self._sketches[a] ^ self._sketches[b])
        possible = np.flatnonzero(
            (np.minimum(places[left], places[right]) >= needed)
            & (total - differing - self._unshared[a] - self._unshared[b] >= 2 * needed)
        )
        cuts = np.flatnonzero(np.diff(np.cumsum(total[possible]) // _WORDS_AT_ONCE)) + 1
        found = np.concatenate(
            [
                part[(self._matrix[a[part]] * self._matrix[b[part]]).sum(axis=1) >= needed[part]]
                for part in np.split(possible, cuts)
            ]
        )
        return a[found], b[found]


def _pairs(starts: Rows, stops: Rows) -> Iterator[tuple[Rows, Rows]]:
    """Yield each index with all those from its start to its stop, a bounded number at a time."""
    counts = stops - starts
    cuts = np.flatnonzero(np.diff(np.cumsum(counts) // _PAIRS_AT_ONCE)) + 1
    for part in np.split(np.arange(len(counts)), cuts):
        offsets = starts[part] - (np.cumsum(counts[part]) - counts[part])
        left = np.repeat(part, counts[part])
        yield left, np.arange(len(left)) + np.repeat(offsets, counts[part])


def _join(groups: Rows, a: Rows, b: Rows) -> Rows:
    if not len(a):
        return groups
    links = sparse.coo_array((np.ones(len(a), bool), (groups[a], groups[b])), (len(groups),) * 2)
    return connected_components(links, directed=False)[1].astype(np.intp)[groups]
