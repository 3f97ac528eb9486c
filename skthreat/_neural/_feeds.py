"""The three ways in which rows reach a network: as they are, padded by length, or packed."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ..utils import Rows
from ._batching import PADDING, Tokens, batches_by_length, lengths_of, pad, power_of_two

_OPEN_LINES = 8
# The least room that a packed sequence takes; it bounds the sequences in a batch.
_MIN_ROOM = 8
_TOKENS_PER_PREDICTION = 8192


class Batch(NamedTuple):
    """The network gives `slots` outputs for `inputs()`; the first belong to `rows`."""

    rows: Rows
    slots: int
    inputs: Callable[[], Any]


class Feed(Protocol):
    def batches(self, rows: Rows, rng: np.random.RandomState | None) -> Iterator[Batch]:
        """Yield one pass over `rows`: shuffled for training, or without `rng` for prediction."""


class ArrayFeed:
    """Rows of numbers, in batches of one shape, so that the network is seldom compiled."""

    def __init__(self, array: NDArray[np.float32], batch_size: int) -> None:
        self._array = array
        self._batch_size = batch_size

    def batches(self, rows: Rows, rng: np.random.RandomState | None) -> Iterator[Batch]:
        # A few posts to predict, as from a stream, should not cost a whole batch.
        size = self._batch_size if rng else min(self._batch_size, int(power_of_two(len(rows))))
        for part in _parts(rng.permutation(rows) if rng else rows, size):
            yield Batch(part, size, partial(self._array.take, np.resize(part, size), axis=0))


class PaddedFeed:
    """Token sequences in batches of like length."""

    def __init__(self, sequences: Sequence[Tokens], batch_size: int) -> None:
        self._sequences = sequences
        self._lengths = np.maximum(lengths_of(sequences), 1)
        self._batch_size = batch_size

    def batches(self, rows: Rows, rng: np.random.RandomState | None) -> Iterator[Batch]:
        lengths = self._lengths[rows]
        if rng:
            # The noise gives a row other batch mates in each epoch.
            order = np.argsort(lengths * rng.uniform(0.95, 1.05, len(rows)))
            parts = _parts(rows[order], self._batch_size)
            parts = [parts[index] for index in rng.permutation(len(parts))]
        else:
            parts = [rows[part] for part, _ in batches_by_length(lengths, _TOKENS_PER_PREDICTION)]
        for part in parts:
            width = self._lengths[part].max()
            yield Batch(part, len(part), partial(pad, self._sequences, part, width))


class PackedFeed:
    """Token sequences laid end to end in lines of one width: one shape, and hardly any padding.

    The inputs are three matrices: each token's id, its position in its sequence, and its
    sequence's slot in the batch. `gap` padding tokens stand between two sequences.
    """

    def __init__(self, sequences: Sequence[Tokens], shape: tuple[int, int], gap: int = 0) -> None:
        self._sequences = sequences
        self._shape = shape
        self._gap = gap

    @classmethod
    def of_posts(
        cls, sequences: Sequence[Tokens], batch_size: int, width: int, gap: int = 0
    ) -> "PackedFeed":
        """Return a feed whose batches hold `batch_size` sequences on average."""
        lengths = lengths_of(sequences)
        width = min(width, int(power_of_two(max(lengths.max(), 64))))
        room = np.maximum(lengths + gap, _MIN_ROOM).mean()
        return cls(sequences, (max(round(batch_size * room / width), 1), width), gap)

    @classmethod
    def within(cls, sequences: Sequence[Tokens], shape: tuple[int, int], gap: int) -> "PackedFeed":
        """Return a feed of that shape or, if the sequences fit in one line, of a short line."""
        width = int(power_of_two(np.maximum(lengths_of(sequences) + gap, _MIN_ROOM).sum()))
        return cls(sequences, (1, width) if width <= shape[1] else shape, gap)

    @staticmethod
    def slots_of(shape: tuple[int, int]) -> int:
        return shape[0] * (shape[1] // _MIN_ROOM + 1)

    def batches(self, rows: Rows, rng: np.random.RandomState | None) -> Iterator[Batch]:
        lines = self._pack(rng.permutation(rows) if rng else rows)
        for part in _parts(lines, self._shape[0]):
            yield Batch(np.concatenate(part), self.slots_of(self._shape), partial(self._fill, part))

    def _pack(self, rows: Rows) -> list[list[int]]:
        width = self._shape[1]
        lines: list[list[int]] = []
        room: dict[int, int] = {}
        for row in rows.tolist():
            needed = max(len(self._sequences[row]) + self._gap, _MIN_ROOM)
            line = next((line for line, left in room.items() if left >= needed), len(lines))
            if line == len(lines):
                if len(room) == _OPEN_LINES:
                    del room[min(room, key=room.__getitem__)]
                lines.append([])
                room[line] = width + self._gap
            lines[line].append(row)
            room[line] -= needed
        return lines

    def _fill(self, lines: list[list[int]]) -> tuple[NDArray[np.int32], ...]:
        ids, slots = np.full((2, *self._shape), PADDING, dtype=np.int32)
        positions = np.zeros(self._shape, dtype=np.int32)
        slot = 0
        for line, rows in enumerate(lines):
            start = 0
            for row in rows:
                tokens = self._sequences[row]
                place = line, slice(start, start + len(tokens))
                ids[place], positions[place], slots[place] = tokens, range(len(tokens)), slot
                start += len(tokens) + self._gap
                slot += 1
        return ids, positions, slots


class MappedFeed:
    """Another feed, with `change(inputs, rows)` applied to each batch when it is used."""

    def __init__(self, feed: Feed, change: Callable[[Any, Rows], Any]) -> None:
        self._feed = feed
        self._change = change

    def batches(self, rows: Rows, rng: np.random.RandomState | None) -> Iterator[Batch]:
        for batch in self._feed.batches(rows, rng):
            yield batch._replace(inputs=partial(self._inputs, batch))

    def _inputs(self, batch: Batch) -> Any:
        return self._change(batch.inputs(), batch.rows)


def _parts(items: Any, size: int) -> list[Any]:
    return [items[start : start + size] for start in range(0, len(items), size)]
