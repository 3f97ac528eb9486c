"""Gathering chunks, which end with each file, into batches of a size that suits the model."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..io import Chunk
from ..utils import Texts
from ._scorer import Results

_BATCH_CHARACTERS = 16_000_000  # Keeps memory flat when posts are long.


class Batch(NamedTuple):
    """Consecutive tables of rows, and the texts of them all."""

    tables: list[pd.DataFrame]
    texts: Texts

    def split(self, results: Results) -> Iterator[tuple[pd.DataFrame, Results]]:
        """Yield each table with its share of the results."""
        start = 0
        for rows in self.tables:
            yield rows, {name: column[start:][: len(rows)] for name, column in results.items()}
            start += len(rows)


def batches_of(chunks: Iterable[Chunk], size: int) -> Iterator[Batch]:
    """Yield the first chunk alone, for a prompt first result, then batches of about `size` rows."""
    held: list[Chunk] = []
    room, characters = 0, 0
    for chunk in chunks:
        held.append(chunk)
        room -= len(chunk.texts)
        characters += sum(map(len, chunk.texts))
        if room <= 0 or characters > _BATCH_CHARACTERS:
            yield _joined(held)
            held, room, characters = [], size, 0
    if held:
        yield _joined(held)


def _joined(chunks: list[Chunk]) -> Batch:
    return Batch([rows for rows, _ in chunks], np.concatenate([texts for _, texts in chunks]))
