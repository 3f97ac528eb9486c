"""Reading what a model takes from files, in batches of a size that suits it."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..io import Chunk, Part, ReadError, column_named, column_values
from ..utils import cell_text
from ._inputs import Inputs
from ._scorer import Results

_BATCH_CHARACTERS = 16_000_000  # Keeps memory flat when posts are long.


class Batch(NamedTuple):
    """Consecutive tables of rows, and their posts as the model takes them."""

    tables: list[pd.DataFrame]
    posts: Any

    def split(self, results: Results) -> Iterator[tuple[pd.DataFrame, Results]]:
        """Yield each table with its share of the results."""
        start = 0
        for rows in self.tables:
            yield rows, {name: column[start:][: len(rows)] for name, column in results.items()}
            start += len(rows)


def chunks_for(inputs: Inputs, part: Part, **options: Any) -> Iterator[tuple[Chunk, Any]]:
    """Yield each chunk of a file, with its posts as a model takes them."""
    name = "standard input" if part.path == "-" else part.path
    found: dict[Any, str] = {}
    for chunk in part.chunks(**options, model_text_column=cell_text(inputs.text_column)):
        if inputs.text_column is None:
            yield chunk, chunk.texts
            continue
        # Once found, a field of JSON may be absent from whole chunks.
        for column in inputs.others if inputs.columns else chunk.rows:
            if column not in found and (own := column_named(str(column), chunk.rows)):
                found[column] = own
        cells = {column: column_values(chunk.rows, own) for column, own in found.items()}
        table = pd.DataFrame(cells | {inputs.text_column: chunk.texts}, dtype=object)
        try:
            posts = inputs.checked(table, first_row=chunk.rows.index.start + 1)
        except ValueError as error:
            raise ReadError(f"{name}: {error}") from None
        yield chunk, posts


def batches_of(chunks: Iterable[tuple[Chunk, Any]], size: int) -> Iterator[Batch]:
    """Yield the first chunk alone, for a prompt first result, then batches of about `size` rows."""
    held: list[tuple[Chunk, Any]] = []
    room, characters = 0, 0
    for chunk, posts in chunks:
        held.append((chunk, posts))
        room -= len(chunk.texts)
        characters += sum(map(len, chunk.texts))
        if room <= 0 or characters > _BATCH_CHARACTERS:
            yield joined_chunks(held)
            held, room, characters = [], size, 0
    if held:
        yield joined_chunks(held)


def joined_chunks(chunks: list[tuple[Chunk, Any]]) -> Batch:
    parts = [posts for _, posts in chunks]
    is_table = isinstance(parts[0], pd.DataFrame)
    posts = pd.concat(parts, ignore_index=True) if is_table else np.concatenate(parts)
    return Batch([chunk.rows for chunk, _ in chunks], posts)
