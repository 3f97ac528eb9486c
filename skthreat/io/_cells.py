"""Cells as plain values, and the values that are nested in them."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..exceptions import ReadError
from ..utils import cell_text, quoted
from ._parse_json import parse_json


def python_values(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    """Return the cells of a typed column, whose types reach further than Python's."""
    try:
        return column.to_pylist()
    except (ArithmeticError, LookupError, ValueError, pa.ArrowException) as error:
        raise ReadError(
            f"A column of the type {quoted(column.type)} holds a value that cannot be read, such "
            f"as a date past the year 9999 ({quoted(error, 200)}). Mend it, or export it as text."
        ) from None


def reach(value: Any, path: str) -> list[Any]:
    """Return all that a path such as "poll.options.text" leads to.

    A number picks one item of a list, counting from 0. Any other step, and the end of the path,
    takes every item. What is absent or of another type gives nothing.
    """
    return [item for found in _ends(value, path) for item in as_list(found)]


def reach_cell(value: Any, path: str) -> Any:
    """Return what a path leads to as one cell: None, the value as it is stored, or a list."""
    found = _ends(value, path)
    return found[0] if len(found) == 1 else [x for end in found for x in as_list(end)] or None


def as_list(value: Any) -> list[Any]:
    # pandas turns Parquet's lists into arrays when their column becomes one of objects.
    if isinstance(value, np.ndarray):
        return value.tolist()
    return value if isinstance(value, list) else [value]


def _ends(value: Any, path: str) -> list[Any]:
    values = [value]
    for key in path.split("."):
        values = [child for parent in values for child in _children(parent, key)]
    return values


def _children(value: Any, key: str) -> list[Any]:
    if isinstance(value, dict):
        return [] if value.get(key) is None else [value[key]]
    if not isinstance(value, list | np.ndarray):
        return []
    if key.isdecimal():
        return list(value[int(key[:18]) : int(key[:18]) + 1])
    return [child for item in value for child in _children(item, key)]


def nested(cell: Any) -> Any:
    """Return a list or an object that a table has stored as JSON, and any other cell as it is."""
    if isinstance(cell, str) and cell.startswith(("[", "{")):
        with suppress(ValueError):
            return parse_json(cell)
    return cell


def trimmed(values: Iterable[Any]) -> pd.Series:
    """Return cells as a column of text without outer spaces, in which blanks are missing."""
    column = pd.Series([cell_text(value) for value in values], dtype="str").str.strip()
    return column.mask(column == "")
