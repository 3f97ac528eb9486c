"""Grouping rows into batches."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

import pandas as pd

from .._exports import Post

Row = TypeVar("Row")

FIRST_BATCH_ROWS = 256  # Few, so that the first result comes at once.
BATCH_CHARACTERS = 16_000_000  # Keeps memory flat when rows are long.
# How far JSON is read ahead for its fields. Little, since those rows are held and the first waits.
AHEAD_ROWS, AHEAD_CHARACTERS = 100_000, 32_000_000
# In the `attrs` of each table from JSON: whether later rows of its file may bring more columns.
MAY_GAIN_COLUMNS = "may_gain_columns"


class Batch(NamedTuple):
    """Rows as the file has them and, for a service's export, the post in each."""

    rows: pd.DataFrame
    posts: list[Post] | None = None


def batched(rows: Iterable[tuple[Row, int]], size: int) -> Iterator[list[Row]]:
    """Group rows, each given with its length. No rows at all give one empty batch."""
    batch: list[Row] = []
    room, characters, started = min(size, FIRST_BATCH_ROWS), 0, False
    for row, length in rows:
        batch.append(row)
        characters += length
        if len(batch) == room or characters > BATCH_CHARACTERS:
            yield batch
            batch, room, characters, started = [], size, 0, True
    if batch or not started:
        yield batch
