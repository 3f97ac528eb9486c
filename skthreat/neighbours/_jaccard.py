"""Exact top-k search by Jaccard similarity."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, starmap

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..utils import Rows, Texts
from ._nearest import Contenders, Similarities, nearest
from ._word_sets import incidence, jaccard, set_hashes, word_sets

# For some pairs of a query and a pool post: the queries, the posts, and the words they share.
Pairs = tuple[Rows, Rows, Rows]

_QUERIES_AT_ONCE = 64
_PAIRS_AT_ONCE = 1 << 18
_COMMON_WORDS = 64
_GROUPS_PER_NEIGHBOUR = 8


class JaccardIndex:
    """A pool of posts to search.

    The commonest words would fill a sparse product with nearly every pair. They are kept as the
    bits of one integer a post, and only the other words go through the product.
    """

    def __init__(self, texts: Texts) -> None:
        counts = Counter(chain.from_iterable(word_sets(texts)))
        self._vocabulary = {word: column for column, (word, _) in enumerate(counts.most_common())}
        self._by_post, self._sizes = incidence(word_sets(texts), self._vocabulary)
        self._bits = _common_bits(self._by_post)
        self._by_rare_word = self._by_post[:, _COMMON_WORDS:].T.tocsr()

    def search(
        self, texts: Texts, k: int, *, twins: bool, n_candidates: int | None, seed: int
    ) -> tuple[Rows, Similarities]:
        """Return what `nearest` does. `twins` admits posts with the very same word set."""
        if 0 in (k, n_candidates, len(texts)) or not self._vocabulary:
            return nearest((), len(texts), k)
        queries, sizes = incidence(word_sets(texts), self._vocabulary)
        if n_candidates is None or n_candidates >= len(self._sizes):
            chunks = self._contenders(queries, sizes, k, twins)
        else:
            chunks = self._drawn(queries, set_hashes(word_sets(texts)), n_candidates, seed)

        def scored(rows: Rows, posts: Rows, shared: Rows) -> Contenders:
            scores = jaccard(shared, sizes[rows], self._sizes[posts])
            return rows, posts, scores * (twins | (scores < 1))

        return nearest(starmap(scored, chunks), len(texts), k)

    def _contenders(
        self, queries: sparse.csr_array, sizes: Rows, k: int, twins: bool
    ) -> Iterator[Pairs]:
        """Yield a few pairs for each query, among them its k best."""
        n_posts = len(self._sizes)
        post_sizes = self._sizes.astype(np.float32)
        query_sizes = np.maximum(sizes, 1).astype(np.float32)[:, np.newaxis]
        for start, shared in self._shared_words(queries):
            # This ranks as Jaccard does, in fewer steps, and is a half for twins.
            nearness = shared / (query_sizes[start : start + len(shared)] + post_sizes)
            if not twins:
                nearness.ravel()[np.flatnonzero(nearness == 0.5)] = 0
            rows, posts = np.divmod(np.flatnonzero(nearness >= _floor(nearness, k)), n_posts)
            yield start + rows, posts, shared[rows, posts].astype(np.intp)

    def _shared_words(self, queries: sparse.csr_array) -> Iterator[tuple[int, NDArray[np.float32]]]:
        """Yield the first of a few queries, and the words that they share with every post."""
        n_posts = len(self._sizes)
        bits, rare_words = _common_bits(queries)[:, np.newaxis], queries[:, _COMMON_WORDS:]
        step = max(_PAIRS_AT_ONCE // n_posts, 1)
        block = step * -(-_QUERIES_AT_ONCE // step)
        for first in range(0, len(bits), block):
            rare = rare_words[first : first + block] @ self._by_rare_word
            for offset in range(0, rare.shape[0], step):
                start = first + offset
                shared = np.bitwise_count(bits[start : start + step] & self._bits).astype(
                    np.float32
                )
                ends = rare.indptr[offset : offset + step + 1]
                rows, span = np.repeat(np.arange(len(shared)), np.diff(ends)), slice(*ends[[0, -1]])
                shared.ravel()[rows * n_posts + rare.indices[span]] += rare.data[span]
                yield start, shared

    def _drawn(
        self, queries: sparse.csr_array, hashes: Rows, n_candidates: int, seed: int
    ) -> Iterator[Pairs]:
        """Yield each query with a run of the shuffled pool, as if they had met in one batch."""
        shuffled = np.random.RandomState(seed).permutation(len(self._sizes))
        step = max(_PAIRS_AT_ONCE // n_candidates, 1)
        for start in range(0, len(hashes), step):
            places = hashes[start : start + step, np.newaxis] + np.arange(n_candidates)
            rows = np.repeat(start + np.arange(len(places)), n_candidates)
            posts = shuffled[places.ravel() % len(shuffled)]
            yield rows, posts, (queries[rows] * self._by_post[posts]).sum(axis=1).astype(np.intp)


def _common_bits(matrix: sparse.csr_array) -> NDArray[np.uint64]:
    common = matrix[:, :_COMMON_WORDS].astype(np.uint64)
    return common @ (np.uint64(1) << np.arange(common.shape[1], dtype=np.uint64))


def _floor(nearness: NDArray[np.float32], k: int) -> NDArray[np.float32]:
    """Return a positive bound below each row's k-th largest value.

    The k-th largest of a few groups' maxima is such a bound, at a fraction of a partition's cost.
    """
    n_rows, n_posts = nearness.shape
    n_groups = min(max(_GROUPS_PER_NEIGHBOUR * k, 256), n_posts)
    grouped = nearness[:, : n_posts - n_posts % n_groups].reshape(n_rows, -1, n_groups)
    maxima = np.sort(grouped.max(axis=1), axis=1)
    return np.maximum(maxima[:, [-min(k, n_groups)]], np.finfo(np.float32).tiny)
