"""Posts as sets of words, in sparse matrices."""

import zlib
from array import array
from collections.abc import Iterable, Iterator
from itertools import pairwise, repeat

import numpy as np
import regex
from scipy import sparse

from ..text import UNSPACED_LETTER
from ..utils import Matrix, Rows

_LETTER = regex.compile(UNSPACED_LETTER, regex.VERSION1)
# One such letter alone is more often part of an emoticon.
_RUN = regex.compile(rf"{UNSPACED_LETTER}{{2,}}+", regex.VERSION1)
_GAP = regex.compile(rf"({UNSPACED_LETTER}) ++(?={UNSPACED_LETTER})", regex.VERSION1)


def word_sets(texts: Iterable[str]) -> Iterator[set[str]]:
    """A word is whatever stands between spaces: what counts as one is the cleaner's business."""
    return (set(with_letter_pairs(text).split()) for text in texts)


def with_letter_pairs(text: str) -> str:
    """Write scripts without spaces as overlapping pairs of letters, which stand in for words.

    It needs no dictionary, and a second pass finds the same words.
    """
    return text if text.isascii() else _RUN.sub(_pairs, text)


def without_gaps(text: str) -> str:
    """Drop the spaces in scripts that need none."""
    return text if text.isascii() else _GAP.sub(r"\1", text)


def _pairs(run: regex.Match[str]) -> str:
    return f" {' '.join(map(''.join, pairwise(_LETTER.findall(run[0]))))} "


def incidence(
    sets: Iterable[set[str]], vocabulary: dict[str, int]
) -> tuple[sparse.csr_array, Rows]:
    """Return a row of ones for each set's known words, and each set's full size."""
    found, sizes = array("i"), []
    for words in sets:
        found.extend(map(vocabulary.get, words, repeat(-1)))
        sizes.append(len(words))
    columns = np.asarray(found)
    rows = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)[columns >= 0]
    ones = np.ones(len(rows), dtype=np.float32)
    matrix = sparse.csr_array((ones, (rows, columns[columns >= 0])), (len(sizes), len(vocabulary)))
    return matrix, np.array(sizes, dtype=np.intp)


class WordSets:
    """Sets of words, to compare pair by pair."""

    def __init__(self, sets: Iterable[set[str]]) -> None:
        sets = list(sets)
        vocabulary = {word: column for column, word in enumerate(set[str]().union(*sets))}
        self._matrix, self._sizes = incidence(sets, vocabulary)

    def jaccard(self, left: Rows, right: Rows) -> Matrix:
        """Return the similarity of each set in `left` to its partner in `right`."""
        shared = (self._matrix[left] * self._matrix[right]).sum(axis=1).astype(np.intp)
        return jaccard(shared, self._sizes[left], self._sizes[right])


def jaccard(shared: Rows, sizes: Rows, other_sizes: Rows) -> Matrix:
    """Return shared words over all words of each pair of sets; 0 for two empty ones."""
    return shared / np.maximum(sizes + other_sizes - shared, 1)


def set_hashes(sets: Iterable[set[str]]) -> Rows:
    """Return a number for each set that is the same in every process."""
    joined = (" ".join(sorted(words)).encode(errors="surrogatepass") for words in sets)
    return np.fromiter(map(zlib.crc32, joined), dtype=np.intp)
