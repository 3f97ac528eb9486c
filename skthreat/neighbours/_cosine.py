"""Exact top-k search in which a rare word counts for more than a common one."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

import numpy as np
import regex
from scipy import sparse

from ..utils import Rows, Texts
from ._nearest import Contenders, Similarities, nearest
from ._word_sets import incidence, with_letter_pairs

_WORD = regex.compile(r"\w+")
_PAIRS_AT_ONCE = 1 << 20
# Rounded, so that equal similarities tie and twins come to exactly 1.
_DIGITS = 10


class CosineIndex:
    """A pool of posts, each a set of words that weigh their inverse document frequency."""

    def __init__(self, texts: Texts) -> None:
        counts = Counter(chain.from_iterable(map(sorted, _word_sets(texts))))
        self._vocabulary = {word: column for column, word in enumerate(counts)}
        # The last is that of a word which the pool lacks.
        self._rarities = 1 + np.log((1 + len(texts)) / (1 + np.array([*counts.values(), 0])))
        self._by_word = self._unit_rows(texts).T.tocsr()

    def search(self, texts: Texts, k: int, *, twins: bool) -> tuple[Rows, Similarities]:
        """As `JaccardIndex.search`."""
        chunks = self._contenders(texts, k, twins) if k and self._vocabulary else ()
        return nearest(chunks, len(texts), k)

    def _contenders(self, texts: Texts, k: int, twins: bool) -> Iterator[Contenders]:
        queries, n_posts = self._unit_rows(texts), self._by_word.shape[1]
        step, last = max(_PAIRS_AT_ONCE // n_posts, 1), min(k, n_posts)
        for start in range(0, len(texts), step):
            scores = (queries[start : start + step] @ self._by_word).toarray().round(_DIGITS)
            if not twins:
                scores[scores == 1] = 0
            floors = np.partition(scores, -last, axis=1)[:, [-last]]
            rows, posts = np.divmod(np.flatnonzero((scores >= floors) & (scores > 0)), n_posts)
            yield start + rows, posts, scores[rows, posts]

    def _unit_rows(self, texts: Texts) -> sparse.csr_array:
        known, sizes = incidence(_word_sets(texts), self._vocabulary)
        rarities, unknown = self._rarities[:-1], self._rarities[-1]
        norms = np.sqrt(known @ rarities**2 + (sizes - np.diff(known.indptr)) * unknown**2)
        values = rarities[known.indices] / np.repeat(norms, np.diff(known.indptr))
        return sparse.csr_array((values, known.indices, known.indptr), known.shape)


def _word_sets(texts: Texts) -> Iterator[set[str]]:
    # With its punctuation attached, a common word would pass for a rare one.
    return (set(_WORD.findall(with_letter_pairs(text))) for text in texts)
