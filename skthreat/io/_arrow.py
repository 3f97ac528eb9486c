"""Rows as typed Arrow tables, and one schema for chunks whose columns differ."""

from datetime import date, datetime

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..utils import cell_text
from ._cells import python_values

_ONE_TYPE = [{str}, {int}, {float}, {int, float}, {bool}, {datetime}, {date}, set()]


def to_table(rows: pd.DataFrame) -> pa.Table:
    """Type each column. One that is nested or mixes types becomes text, which loses nothing."""
    return pa.table({str(name): _to_array(column) for name, column in rows.items()})


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return a column as strings."""
    try:
        return column.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # Nested values, or bytes.
        return pa.chunked_array([list(map(cell_text, python_values(column)))], pa.string())


def is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


class CommonSchema:
    """The columns of all tables seen so far, each with a type that holds all its values."""

    def __init__(self) -> None:
        self._types: dict[str, set[pa.DataType]] = {}
        self._too_long_for_floats: set[str] = set()

    def add(self, table: pa.Table) -> None:
        for name, column in zip(table.column_names, table.columns, strict=True):
            self._types.setdefault(name, set()).add(column.type)
            if column.type == pa.int64() and (pc.max(pc.abs(column)).as_py() or 0) > 2**53:
                self._too_long_for_floats.add(name)

    def schema(self) -> pa.Schema:
        return pa.schema({name: self._type(name) for name in self._types})

    def _type(self, name: str) -> pa.DataType:
        types = self._types[name] - {pa.null()}
        if types == {pa.int64(), pa.float64()} and name not in self._too_long_for_floats:
            return pa.float64()
        return types.pop() if len(types) == 1 else pa.string()


def conform(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """Give a table the columns and types of a common schema."""
    present = dict(zip(table.column_names, table.columns, strict=True))
    columns = []
    for field in schema:
        column = present.get(field.name, pa.nulls(len(table), field.type))
        if column.type != field.type:
            column = as_text(column) if field.type == pa.string() else column.cast(field.type)
        columns.append(column)
    return pa.table(columns, schema=schema)


def _to_array(column: pd.Series) -> pa.Array | pa.ChunkedArray:
    if column.dtype != object:
        return pa.array(column)
    values = column.tolist()
    if set(map(type, values)) - {type(None)} in _ONE_TYPE:
        try:
            return pa.array(values)
        except (OverflowError, pa.ArrowInvalid):
            pass  # A whole number that 64 bits, or a float, would not keep exact.
    return pa.array([cell_text(value) for value in values], pa.string())
