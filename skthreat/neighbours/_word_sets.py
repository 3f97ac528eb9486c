"""Posts as sets of words, in sparse matrices."""

import zlib
from array import array
from collections.abc import Iterable, Iterator
from itertools import repeat

import numpy as np
from scipy import sparse

from ..utils import Rows


def word_sets(texts: Iterable[str]) -> Iterator[set[str]]:
    """A word is whatever stands between spaces: what counts as one is the cleaner's business."""
    return (set(text.split()) for text in texts)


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


def set_hashes(sets: Iterable[set[str]]) -> Rows:
    """Return a number for each set that is the same in every process."""
    joined = (" ".join(sorted(words)).encode(errors="surrogatepass") for words in sets)
    return np.fromiter(map(zlib.crc32, joined), dtype=np.intp)
