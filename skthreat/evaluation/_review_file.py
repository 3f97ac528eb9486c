"""The file in which a person labels posts, and from which they come back unchanged."""

import codecs
import os
import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..decision import label_key
from ..io import (
    FORMULA,
    LABEL_PREFIX,
    Chunk,
    ReadError,
    ReadWarning,
    column_values,
    read_chunks,
    to_table,
    write_csv,
    write_rows,
)
from ..utils import Mask, Texts, atomic_write, cell_text

# By this column, `train` knows such a file.
_MARK = "review_rank"
# How each post was chosen. In a file without this column, the model picked them all.
_CHOICE, _RANDOM, _PICKED = "review_choice", "random", "picked"
_CONTEXT_PREFIX = "input_"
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

    Its `picked` is False for the posts that were drawn at random. The model's guess is left out: it
    would sway the person, and might be taken for a label.
    """
    texts = picks["text"].where(~_matches(picks["text"], _UNSAFE), "'" + picks["text"])
    choices = picks["picked"].map({True: _PICKED, False: _RANDOM})
    rows = picks.assign(text=texts, picked=choices).rename(columns={"picked": _CHOICE})
    for place, name in enumerate([f"{LABEL_PREFIX}{label}" for label in labels] or ["label"]):
        rows.insert(place, name, pd.Series(None, rows.index, "str"))
    if context is not None:  # Under names that cannot pass for the text or a label.
        rows = rows.join(context.add_prefix(_CONTEXT_PREFIX))
    rows.insert(0, _MARK, range(1, len(rows) + 1))
    _write(rows, path)


def _write(rows: pd.DataFrame, path: str | os.PathLike[str] | None) -> None:
    if path is None or not _is_csv(path):
        with write_rows(path) as writer:
            writer.write(rows)
        return
    table = to_table(rows)
    with atomic_write(path) as file:
        file.write(codecs.BOM_UTF8)  # Without it, Excel garbles all but English.
        write_csv(table.schema, [table], file)


class ReviewFile:
    """The cells of such a file as they stand, with any columns that a person has added.

    `options` are those from `options_if_reviewed`. Rows count from 0, as in `read_posts`.
    """

    def __init__(self, path: str, options: dict[str, Any]) -> None:
        self.path, self._version = path, None if path == "-" else _version_of(path)
        with warnings.catch_warnings(action="ignore", category=ReadWarning):
            chunks = list(read_chunks(path, **options))
        self._rows = pd.concat(chunk.rows for chunk in chunks)
        self.texts = _unguarded(pd.Series([text for c in chunks for text in c.texts], dtype="str"))
        self.label_columns = _label_columns(self._rows)

    @classmethod
    def to_go_on_with(cls, path: str, encoding: str | None) -> "ReviewFile | None":
        """Open a file that more answers will be saved to; None if it is absent or of another kind.

        One that cannot be read whole is an error, since saving or replacing it would lose answers.
        """
        if not Path(path).is_file():
            return None
        # Only CSV comes back from a spreadsheet. Otherwise the encoding is meant for other files.
        options = {"encoding": encoding} if encoding and _is_csv(path) else {}
        with Path(path).open("rb") as file:
            has_mark = _MARK.encode() in file.readline(4096)
        is_review = has_mark or options_if_reviewed(path, options) is not None
        return cls(path, options) if is_review else None

    @property
    def labels(self) -> list[str]:
        """The names of several labels; none if a post has one class."""
        return [name.removeprefix(LABEL_PREFIX) for name in self.label_columns if name != "label"]

    @property
    def picked(self) -> Mask:
        """Which posts are no fair sample."""
        return _picked(self._rows)

    @property
    def answered(self) -> Mask:
        """Which posts have been looked at. A "?" counts."""
        answered = np.zeros(len(self._rows), dtype=bool)
        for name in self.label_columns:
            answered |= np.array([label_key(cell) is not None for cell in self._cells(name)], bool)
        return answered

    def context(self, row: int) -> dict[str, str]:
        """Return the other columns that the model reads beside a post."""
        names = [name for name in self._rows if name.startswith(_CONTEXT_PREFIX)]
        cells = {name: cell_text(self._cells(name)[row]) for name in names}
        return {name.removeprefix(_CONTEXT_PREFIX): cell for name, cell in cells.items() if cell}

    def save_answer(self, row: int, cells: Sequence[str | None]) -> None:
        """Fill a post's `label_columns`, and return once the whole file is on disk."""
        if _version_of(self.path) != self._version:
            raise ValueError(
                f"Another program has changed {self.path}, so the last answer is not saved over "
                "its work. Close that program, and run this command again."
            )
        rows = self._rows.copy()
        for name, cell in zip(self.label_columns, cells, strict=True):
            column = list(map(cell_text, self._cells(name)))
            column[row] = cell
            rows[name] = pd.Series(column, rows.index, "str")
        try:
            _write(rows, self.path)
        except (KeyboardInterrupt, SystemExit):  # The answer came first, so it must not be lost.
            _write(rows, self.path)
            self._rows = rows
            raise
        self._rows, self._version = rows, _version_of(self.path)

    def _cells(self, name: str) -> list[Any]:
        return column_values(self._rows, name) if name in self._rows else [None] * len(self._rows)


def _is_csv(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() == ".csv"


def _version_of(path: str) -> tuple[int, int, int]:
    status = Path(path).stat()
    return status.st_ino, status.st_mtime_ns, status.st_size


def _label_columns(rows: pd.DataFrame) -> list[str]:
    return ["label"] if "label" in rows else [c for c in rows if c.startswith(LABEL_PREFIX)]


def _picked(rows: pd.DataFrame) -> Mask:
    cells = column_values(rows, _CHOICE) if _CHOICE in rows else [None] * len(rows)
    return np.array([label_key(cell) != _RANDOM for cell in cells], dtype=bool)


def texts_and_picks(chunk: Chunk) -> tuple[Texts, Mask]:
    """Return the posts of any file's chunk as their authors wrote them, and which were picked."""
    if _MARK not in chunk.rows:
        return chunk.texts, np.zeros(len(chunk.texts), dtype=bool)
    return _unguarded(pd.Series(chunk.texts, dtype="str")).to_numpy(object), _picked(chunk.rows)


def _unguarded(texts: pd.Series) -> pd.Series:
    """Return the texts of such a file as they were before it was written."""
    return texts.where(~_matches(texts, _UNSAFE), texts.str.removeprefix("'"))


def options_if_reviewed(path: str, options: dict[str, Any]) -> dict[str, Any] | None:
    """Return the options that read such a file, or None if it is another.

    `options` may be meant for the files beside it, or for the way that a spreadsheet saved it.
    A pipe must come through `rereadable`.
    """
    of_the_file = {name: value for name, value in options.items() if not name.endswith("_column")}
    lenient = {name: options[name] for name in options.keys() & {"skip_broken", "encoding"}}
    for tried in [lenient] + [of_the_file] * (of_the_file != lenient):
        with suppress(ReadError), warnings.catch_warnings(action="ignore"):
            chunk = next(read_chunks(path, **tried), None)
            if chunk is not None and _MARK in chunk.rows:
                names = _label_columns(chunk.rows)
                return tried if names in ([], ["label"]) else tried | {"label_column": names}
    return None


def _matches(texts: pd.Series, pattern: str) -> Any:
    cells = pa.array(texts.tolist(), pa.string())
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)
