"""How a post's neighbours enter a network: each distinct text once, then a max over them."""

import numpy as np
from numpy.typing import NDArray

from ..utils import NO_NEIGHBOUR, Rows, Texts, distinct

_ROWS_AT_ONCE = 64


def index_table(table: Texts) -> tuple[Texts, Rows, Rows]:
    """Return a neighbour table's distinct texts, and indices into them: posts, then neighbours."""
    texts, indices = distinct(table.ravel())
    indices = indices.reshape(table.shape)
    neighbours = indices[:, 1:]
    neighbours[(texts == "")[neighbours]] = NO_NEIGHBOUR
    return texts, indices[:, 0], neighbours


def max_over_neighbours(vectors: NDArray[np.float32], neighbours: Rows) -> NDArray[np.float32]:
    """Return the element-wise max of each row's neighbours; zeros for a row that has none."""
    present = neighbours != NO_NEIGHBOUR
    largest = np.zeros((len(neighbours), vectors.shape[1]), dtype=np.float32)
    rows = np.flatnonzero(present.any(axis=1))
    # An empty place repeats another of its row, which leaves the max as it is.
    filled = np.where(present, neighbours, neighbours.max(axis=1, keepdims=True, initial=0))
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        part = rows[start : start + _ROWS_AT_ONCE]
        largest[part] = vectors[filled[part]].max(axis=1)
    return largest


def neighbour_rows(neighbours: Rows) -> Rows:
    """Return the texts that are some post's neighbour, sorted."""
    return np.flatnonzero(np.bincount(neighbours[neighbours != NO_NEIGHBOUR]))
