"""Columns of cells as plain values."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
import pyarrow as pa

from ..exceptions import ReadError
from ..utils import cell_text, quoted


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
