"""A file as chunks of rows, each with the texts to score."""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..utils import cell_text, flag, overlong_post, quoted
from ._columns import find_columns, no_such_column, text_values
from ._formats import Batch, read_batches
from ._options import Options
from ._source import Source

CHUNK_SIZE = 8192


class Chunk(NamedTuple):
    """Consecutive rows of a file.

    Attributes
    ----------
    rows : DataFrame
        The file's own columns and values. The index counts the file's rows from 0.
    texts : ndarray of str
        The text of each row, "" where it has none.
    """

    rows: pd.DataFrame
    texts: NDArray[np.object_]


def read_chunks(
    path: str | os.PathLike[str], *, chunk_size: int = CHUNK_SIZE, **options: Any
) -> Iterator[Chunk]:
    """Read a file of any length, a chunk at a time.

    Parameters
    ----------
    path : str or path
        The file, or "-" for standard input.
    chunk_size : int, default=8192
        The most rows in a chunk. The first chunk is smaller, so that it comes at once.
    **options
        As for `read_posts`.

    Yields
    ------
    Chunk
        Every row, in order. A table with a header and no rows gives one empty chunk. From JSON,
        each has at least the fields of the file's first 100,000 rows or 32,000,000 characters, or
        of as much of that as a pipe has at hand.

    See Also
    --------
    skthreat.read_posts : A whole file at once, with its labels, ids and times.
    write_rows : Writes chunks out again.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "posts.csv"
    >>> _ = path.write_text("id,body\\n007,Patch now\\n")
    >>> [(chunk.rows.to_dict("list"), list(chunk.texts)) for chunk in read_chunks(path)]
    [({'id': ['007'], 'body': ['Patch now']}, ['Patch now'])]
    """
    if chunk_size < 1:
        raise ValueError(f"chunk_size must be at least 1, not {chunk_size}.")
    source = Source(os.fspath(path), Options(**options))
    for batch, texts in batches_with_texts(path, source, chunk_size):
        count_empty(texts, batch.rows.index.start, source)
        yield Chunk(batch.rows, texts)
    source.report()


def count_empty(texts: NDArray[np.object_] | pd.Series, start: int, source: Source) -> None:
    """Remark on rows with no text, which are often totals, notes or a sign of a wrong column."""
    if (empty := np.flatnonzero(texts == "")).size:
        source.count("rows with no text", f"row {start + empty[0] + 1}", empty.size)


def batches_with_texts(
    path: str | os.PathLike[str], source: Source, size: int
) -> Iterator[tuple[Batch, NDArray[np.object_]]]:
    """Yield each batch with its texts."""
    column, start = None, 0
    for batch in read_batches(os.fspath(path), source, size):
        rows = batch.rows
        rows.index = pd.RangeIndex(start, start + len(rows))
        if batch.posts is not None and source.options.text_column is None:
            values: list[Any] = [post.text for post in batch.posts]
        elif rows.shape == (0, 0):
            values = []
        else:
            column = column or next(iter(find_columns("text", rows, source)), None)
            if column is None:
                raise no_such_column("text", "text", rows, source)
            values = text_values(rows, column, source)
        yield batch, _texts(values, start, source)
        start += len(rows)


def _texts(values: list[Any], start: int, source: Source) -> NDArray[np.object_]:
    if not set(map(type, values)) <= {str}:
        for row, value in enumerate(values, start=start + 1):
            if isinstance(value, dict | list):
                raise source.error(
                    f"has {quoted(cell_text(value))} in place of a text in row {row}. Choose "
                    f'another column, or a field such as "post.text", with {flag("text_column")}.'
                )
        values = [cell_text(value) or "" for value in values]
    if post := overlong_post(values, first_row=start + 1):
        raise source.error(f"has {post}")
    return np.array(values, dtype=object)
