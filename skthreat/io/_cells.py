"""The value of one cell as text."""

import unicodedata
from collections.abc import Iterable
from datetime import date, time
from typing import Any

import msgspec
import pandas as pd
import pyarrow as pa

from ._errors import ReadError, quoted

JSON_ENCODER = msgspec.json.Encoder(
    enc_hook=lambda value: value.isoformat() if isinstance(value, date) else str(value)
)


def cell_text(value: Any) -> str | None:
    """Return a cell as it would be written in CSV, or None if it has no value."""
    if isinstance(value, str):
        return value
    if isinstance(value, dict | list | bool):
        return JSON_ENCODER.encode(value).decode()
    if isinstance(value, bytes):  # Some Parquet writers do not mark their strings as such.
        return value.decode(errors="backslashreplace")
    if pd.isna(value):
        return None
    return value.isoformat() if isinstance(value, date | time) else str(value)


def without_styles(name: str) -> str:
    """Return a name or a label in NFKC, which would take quadratic time over a very long one."""
    return unicodedata.normalize("NFKC", name) if len(name) <= 1000 else name


def python_values(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    """Return the cells of a typed column, whose types reach further than Python's."""
    try:
        return column.to_pylist()
    except (ArithmeticError, LookupError, ValueError, pa.ArrowException) as error:
        raise ReadError(
            f"A column of the type {quoted(column.type)} holds a value that cannot be read, such "
            f"as a date past the year 9999 ({quoted(error, 200)}). Mend it, or export it as text."
        ) from None


def trimmed(values: Iterable[Any]) -> pd.Series:
    """Return cells as a column of text without outer spaces, in which blanks are missing."""
    column = pd.Series([cell_text(value) for value in values], dtype="str").str.strip()
    return column.mask(column == "")
