"""Each query's k best among the pool posts that contend for it."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ..utils import NO_NEIGHBOUR, Rows, progress_bar

Similarities = NDArray[np.float64]
# For some pairs of a query and a pool post: the queries, the posts, and their similarities.
Contenders = tuple[Rows, Rows, Similarities]


def nearest(chunks: Iterable[Contenders], n_queries: int, k: int) -> tuple[Rows, Similarities]:
    """Return each query's k most similar posts and their similarities, nearest first.

    A query's pairs are all in one chunk. Ties go to the earlier post, and a place that no post with
    a similarity above 0 fills has index -1.
    """
    indices = np.full((n_queries, k), NO_NEIGHBOUR, dtype=np.intp)
    similarities = np.zeros((n_queries, k))
    with progress_bar("Finding neighbours", n_queries, "post") as bar:
        for rows, posts, scores in chunks:
            order = np.lexsort((posts, -scores, rows))
            order = order[scores[order] > 0]
            ranks = np.arange(len(order)) - np.searchsorted(rows[order], rows[order])
            best = order[ranks < k]
            place = rows[best], ranks[ranks < k]
            indices[place], similarities[place] = posts[best], scores[best]
            bar.update(rows.max(initial=bar.n) - bar.n)
    return indices, similarities
