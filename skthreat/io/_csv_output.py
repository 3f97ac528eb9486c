"""CSV that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ._arrow import as_text, is_number

# What OWASP lists as the start of a formula, also behind spaces, which an import may trim.
FORMULA = r"^(?:[\t\r]|[\s\p{Z}]*[=+\-@＝＋－＠])"
_NUMBER = r"^ *[+-](?:\d+(?:[.,]\d+)*\.?|\.\d+)(?:[eE][+-]?\d+)?$"


def write_csv(schema: pa.Schema, tables: Iterable[pa.Table], file: IO[bytes]) -> None:
    write_header(schema.names, file)
    for table in tables:
        write_csv_rows(table, file)


def write_header(names: list[str], file: IO[bytes]) -> None:
    plain = all(name.isidentifier() for name in names)
    line = io.StringIO()
    writer = csv.writer(
        line, lineterminator="\n", quoting=csv.QUOTE_MINIMAL if plain else csv.QUOTE_ALL
    )
    writer.writerow(_defused(pa.chunked_array([names], pa.string())).to_pylist())
    file.write(line.getvalue().encode())


def write_csv_rows(table: pa.Table, file: IO[bytes]) -> None:
    # Arrow quotes every string, which keeps a ";" or a tab in a post from starting a cell.
    columns = [c if is_number(c.type) else _defused(as_text(c)) for c in table.columns]
    options = pyarrow.csv.WriteOptions(include_header=False)
    pyarrow.csv.write_csv(pa.table(columns, names=table.column_names), file, options)


def _defused(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    runs = pc.match_substring_regex(cells, FORMULA)
    if not pc.any(runs).as_py():
        return cells
    runs = pc.and_not(runs, pc.match_substring_regex(cells, _NUMBER))
    return pc.if_else(runs, pc.binary_join_element_wise("'", cells, ""), cells)
