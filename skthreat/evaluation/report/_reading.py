"""A labelled file with the columns to group by, read in one pass so that it may be a pipe."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...io import (
    LABEL_PREFIX,
    Options,
    ReadError,
    Source,
    column_named,
    column_values,
    find_chosen,
    find_columns,
    list_parts,
    no_such_column,
    parse_label_columns,
    parse_labels,
)
from ...scoring import Inputs, as_scorer, chunks_for, joined_chunks
from ...utils import cell_text, flag, listed, quoted, with_texts
from .._review_file import texts_and_picks


def read_with_groups(
    path: str | os.PathLike[str], *, group_by: Sequence[str] = (), model: Any = None, **options: Any
) -> tuple[Any, Any, dict[str, list[str | None]]]:
    """Read what `evaluate` takes from a file, a folder of partitions, or "-" for a pipe.

    Parameters
    ----------
    path : str or path
        The labelled posts.
    group_by : list of str, default=()
        Other columns to read, each by name, by number from 1, or as "record.field".
    model : estimator, PostScorer or None, default=None
        The model to evaluate, for the other columns that it reads. If the file has no label column,
        those that are named after its several labels are taken.
    **options
        As for `read_posts`.

    Returns
    -------
    texts : ndarray of str, or DataFrame
        One for each row; a table if the model reads one.
    labels : Series or DataFrame
        As `labels_of` gives them, but missing for the posts that `skthreat review` picked.
    groups : dict of str to list
        The other columns, as text.
    """
    source = Source(os.fspath(path), Options(**options))
    scorer = None if model is None else as_scorer(model)
    inputs = Inputs() if scorer is None else scorer.inputs
    read = [pair for part in list_parts(path) for pair in chunks_for(inputs, part, **options)]
    chunks = [chunk for chunk, _ in read]
    if not any(len(chunk.texts) for chunk in chunks):
        raise source.error("holds no posts.")
    # In JSON, a field can be absent from whole chunks.
    all_rows = pd.concat([chunk.rows.astype(object) for chunk in chunks])

    def column(name: str) -> list[str | None]:
        return [cell_text(cell) for chunk in chunks for cell in column_values(chunk.rows, name)]

    own = list(map(str, scorer.classes)) if scorer is not None and scorer.multilabel else []
    matching = [name for label in own if (name := _column_of(label, all_rows))]
    try:
        found = find_columns("label", all_rows, source) or matching
    except ReadError:
        if source.options.label_column is not None or not (found := matching):
            raise
    if not found:
        raise no_such_column("label", "label", all_rows, source)
    if source.options.label_column is None and len(matching) == len(own) > 0 and found != matching:
        source.warn(
            f"the scores are of the column {quoted(found[0])}. To score each label, repeat "
            f"{flag('label_column')} with {listed(matching)}."
        )
    texts, picked = map(np.concatenate, zip(*map(texts_and_picks, chunks), strict=True))
    if picked.all():
        raise source.error(
            "holds only posts that `skthreat review` picked, which are no fair sample to test on. "
            "Label some that are drawn at random, as with --random-share 1."
        )
    if picked.any():
        source.warn(
            "posts that `skthreat review` picked are no fair sample, and count as having no label: "
            f"{picked.sum():,}."
        )
    cells = {
        name: [None if out else cell for cell, out in zip(column(name), picked, strict=True)]
        for name in found
    }
    if found == matching and source.options.label_column is None:
        labels = parse_label_columns(cells, source)
    else:
        labels = parse_labels(cells, source, several=len(own) > 0)
    wanted = [group_by] if isinstance(group_by, str) else group_by
    names = [_group_column(name, all_rows, source) for name in wanted]
    posts = with_texts(joined_chunks(read).posts, inputs.text_column, texts)
    return posts, labels, {name: column(name) for name in names}


def _column_of(label: str, rows: pd.DataFrame) -> str | None:
    return column_named(label, rows) or column_named(LABEL_PREFIX + label, rows)


def _group_column(name: str, rows: pd.DataFrame, source: Source) -> str:
    try:
        return find_chosen(name, "group", rows, source)
    except ReadError:
        raise source.error(
            f"has no column {quoted(name)}. Its columns are {listed(rows.columns)}; choose one "
            f"with {flag('group_by')}."
        ) from None
