"""Batches of posts with their neighbours, for little more than the cost of the posts alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._neural import (
    MappedFeed,
    PaddedFeed,
    Tokens,
    lengths_of,
    max_over_neighbours,
    neighbour_rows,
    pad,
    predict,
)
from ..utils import NO_NEIGHBOUR, Rows

_LIVE_SHARE = 0.25
# A live neighbour may widen its batch up to this many tokens.
_FREE_WIDTH = 16
_BELOW_ANY_STATE = -1e4


class NeighbourFeed(MappedFeed):
    """Gives `HybridRNN` its inputs. `posts` and `neighbours` index `sequences`."""

    def __init__(
        self,
        sequences: Sequence[Tokens],
        posts: Rows,
        neighbours: Rows,
        batch_size: int,
        encoder: Any,
        rng: np.random.RandomState,
    ) -> None:
        super().__init__(PaddedFeed([sequences[post] for post in posts], batch_size), self._add)
        self._sequences, self._lengths = sequences, lengths_of(sequences)
        self._posts, self._neighbours = posts, neighbours
        self._encoder, self._rng = encoder, rng
        self.pool = neighbour_rows(neighbours)
        self.vectors = np.zeros((len(sequences), encoder.n_outputs), dtype=np.float32)
        self.refresh()

    def refresh(self) -> None:
        """Encode each distinct neighbour with the encoder's present weights."""
        self.vectors[self.pool] = predict(self._encoder, PaddedFeed(self._sequences, 1), self.pool)

    def _add(self, ids: Any, rows: Rows) -> tuple[Any, Any, Any]:
        neighbours = self._neighbours[rows]
        fits = self._lengths[neighbours] <= max(ids.shape[1], _FREE_WIDTH)
        chances = self._rng.random_sample(neighbours.shape) * fits * (neighbours != NO_NEIGHBOUR)
        owners = self._rng.permutation(np.flatnonzero(chances.any(axis=1)))
        owners = owners[: int(np.ceil(_LIVE_SHARE * len(rows)))]
        live = np.full(len(rows), NO_NEIGHBOUR, dtype=np.int32)
        if len(owners):
            places = owners, chances[owners].argmax(axis=1)
            texts = np.append(self._posts[rows], neighbours[places])
            ids = pad(self._sequences, texts, max(self._lengths[texts].max(), 1))
            live[owners], neighbours[places] = len(rows) + np.arange(len(owners)), NO_NEIGHBOUR
        context = max_over_neighbours(self.vectors, neighbours)
        context[owners[(neighbours[owners] == NO_NEIGHBOUR).all(axis=1)]] = _BELOW_ANY_STATE
        return ids, context, live
