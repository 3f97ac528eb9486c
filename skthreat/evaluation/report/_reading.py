"""A labelled file with the columns to group by, read in one pass so that it may be a pipe."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...io import (
    Options,
    ReadError,
    Source,
    column_values,
    find_chosen,
    find_column,
    list_parts,
    no_such_column,
    tidy_labels,
)
from ...utils import Texts, cell_text, flag, listed, quoted


def read_with_groups(
    path: str | os.PathLike[str], *, group_by: Sequence[str] = (), **options: Any
) -> tuple[Texts, pd.Series, dict[str, list[str | None]]]:
    """Read what `evaluate` takes from a file, a folder of partitions, or "-" for a pipe.

    Parameters
    ----------
    path : str or path
        The labelled posts.
    group_by : list of str, default=()
        Other columns to read, each by name, by number from 1, or as "record.field".
    **options
        As for `read_posts`.

    Returns
    -------
    texts : ndarray of str
        One for each row.
    labels : Series
        As `tidy_labels` gives them.
    groups : dict of str to list
        The other columns, as text.
    """
    source = Source(os.fspath(path), Options(**options))
    chunks = [chunk for part in list_parts(path) for chunk in part.chunks(**options)]
    if not any(len(chunk.texts) for chunk in chunks):
        raise source.error("holds no posts.")
    # In JSON, a field can be absent from whole chunks.
    some_rows = pd.concat([chunk.rows.head(200).astype(object) for chunk in chunks])

    def column(name: str) -> list[str | None]:
        return [cell_text(cell) for chunk in chunks for cell in column_values(chunk.rows, name)]

    label = find_column("label", some_rows, source)
    if label is None:
        raise no_such_column("label", "label", some_rows, source)
    wanted = [group_by] if isinstance(group_by, str) else group_by
    names = [_group_column(name, some_rows, source) for name in wanted]
    texts = np.concatenate([chunk.texts for chunk in chunks])
    return texts, tidy_labels(column(label)), {name: column(name) for name in names}


def _group_column(name: str, rows: pd.DataFrame, source: Source) -> str:
    try:
        return find_chosen(name, "group", rows, source)
    except ReadError:
        raise source.error(
            f"has no column {quoted(name)}. Its columns are {listed(rows.columns)}; choose one "
            f"with {flag('group_by')}."
        ) from None
