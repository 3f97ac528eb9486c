"""The file in which a person labels posts, and from which they come back unchanged."""

import codecs
import os
import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..io import FORMULA, LABEL_PREFIX, ReadError, read_chunks, to_table, write_csv, write_rows
from ..utils import atomic_write

# By this column, `train` knows such a file.
_MARK = "review_rank"
# What a spreadsheet would run, or turn into a number or a date. Apostrophes before it count too,
# so that taking one off again cannot take a post's own.
_UNSAFE = rf"^'*(?:{FORMULA.removeprefix('^')}|[\d\s.,:/%()eE$]+$)"


def write_for_review(
    picks: pd.DataFrame,
    path: str | os.PathLike[str] | None,
    labels: Sequence[Any] = (),
    context: pd.DataFrame | None = None,
) -> None:
    """Write the columns of `picks` behind a rank and an empty `label`, or one for each of `labels`.

    The model's guess is not among them: it would sway the person, and might be taken for a label.
    """
    texts = picks["text"].where(~_matches(picks["text"], _UNSAFE), "'" + picks["text"])
    rows = picks.assign(text=texts)
    for place, name in enumerate([f"{LABEL_PREFIX}{label}" for label in labels] or ["label"]):
        rows.insert(place, name, pd.Series(None, rows.index, "str"))
    if context is not None:  # Under names that cannot pass for the text or a label.
        rows = rows.join(context.add_prefix("input_"))
    rows.insert(0, _MARK, range(1, len(rows) + 1))
    if path is None or Path(path).suffix.lower() != ".csv":
        with write_rows(path) as writer:
            writer.write(rows)
        return
    table = to_table(rows)
    with atomic_write(path) as file:
        file.write(codecs.BOM_UTF8)  # Without it, Excel garbles all but English.
        write_csv(table.schema, [table], file)


def unguarded(texts: pd.Series) -> pd.Series:
    """Return the texts of such a file as they were before it was written."""
    return texts.where(~_matches(texts, _UNSAFE), texts.str.removeprefix("'"))


def options_if_reviewed(path: str, options: dict[str, Any]) -> dict[str, Any] | None:
    """Return the options that read such a file, or None if it is another.

    `options` may be meant for the files beside it, or for the way that a spreadsheet saved it.
    """
    if path == "-" or not Path(path).is_file():  # A pipe can be read only once.
        return None
    of_the_file = {name: value for name, value in options.items() if not name.endswith("_column")}
    lenient = {name: options[name] for name in options.keys() & {"skip_broken", "encoding"}}
    for tried in [lenient] + [of_the_file] * (of_the_file != lenient):
        with suppress(ReadError), warnings.catch_warnings(action="ignore"):
            chunk = next(read_chunks(path, **tried), None)
            if chunk is not None and _MARK in chunk.rows:
                names = [name for name in chunk.rows if name.startswith(LABEL_PREFIX)]
                return tried | (
                    {"label_column": names} if "label" not in chunk.rows and names else {}
                )
    return None


def _matches(texts: pd.Series, pattern: str) -> Any:
    cells = pa.array(texts.tolist(), pa.string())
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)
