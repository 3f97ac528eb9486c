"""The table within a grid of cells, as in a CSV file or a sheet: its header and its rows."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import pandas as pd

from ...utils import flag, listed, quoted
from .._columns import is_prose, roles_named, unnamed
from .._limits import MAX_COLUMNS
from .._source import Source
from ._batches import Batch, batched

HEAD_ROWS = 200
_MAX_TITLE_ROWS = 30

Cells = list[Any]


class Header(NamedTuple):
    """A row that names the text column, and the number of usual columns that it names."""

    row: int
    n_roles: int


def find_header(head: list[Cells], source: Source) -> Header | None:
    """Look among the first rows for the one that names the columns."""
    if source.options.header is False:
        return None
    found = []
    width, n_full = usual_width(map(_n_filled, head)), 0
    for index, cells in enumerate(head[:_MAX_TITLE_ROWS]):
        roles = roles_named(cells[:MAX_COLUMNS], source)
        # Further down, a lone word such as "message" is more likely a post than a name.
        if "text" in roles and (len(roles) > 1 or n_full <= 2):
            found.append(Header(index, len(roles)))
        n_full += _n_filled(cells) >= width
    return max(found, key=lambda header: header.n_roles, default=None)


def find_table(head: list[Cells], source: Source) -> tuple[list[str], int]:
    """Return the names of the columns, and the index of the first row of data."""
    filled = [index for index, cells in enumerate(head) if _n_filled(cells)]
    if not filled:
        raise source.error("is empty.")
    width = usual_width(map(_n_filled, head))
    if header := find_header(head, source):
        row = header.row
    else:
        row = next(index for index in filled if 2 * _n_filled(head[index]) > width)
        below = [head[index] for index in filled if index > row]
        has_header = source.options.header
        if has_header is None:
            has_header = not _is_data(head[row], below)
            if has_header and str(source.options.text_column).isdecimal():
                source.warn(
                    f"took {listed(head[row])} for the header. If that is a post, say so with "
                    "--no-header (header=False in Python)."
                )
        if not has_header:
            return _names([""] * usual_width(map(len, head)), head, source), 0
    if above := [cells for cells in head[:row] if _n_filled(cells) >= width]:
        source.warn(f"rows above the header left out: {len(above)} (first: {listed(above[0])}).")
    return _names(head[row], head[row + 1 :], source), row + 1


def grid_batches(
    rows: Iterable[tuple[int, Cells, int]], names: list[str], source: Source, size: int
) -> Iterator[Batch]:
    """Fit rows, each given with its line number and length, under the header."""
    for batch in batched(_fitted(rows, len(names), source), size):
        yield Batch(pd.DataFrame(batch, columns=names, dtype=object))


def _n_filled(cells: Cells) -> int:
    return sum(map(_has_value, cells))


def _extent(cells: Cells) -> int:
    return next((n for n in range(len(cells), 0, -1) if _has_value(cells[n - 1])), 0)


def usual_width(widths_of_rows: Iterable[int]) -> int:
    """Return the most common width among the rows that are not empty."""
    widths = Counter(filter(None, widths_of_rows))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _fitted(
    rows: Iterable[tuple[int, Cells, int]], width: int, source: Source
) -> Iterator[tuple[Cells, int]]:
    for line, cells, length in rows:
        if len(cells) == width and str(cells[0]).strip():  # Nearly every row, so kept quick.
            yield cells, length
            continue
        # A lone "" is how writers store an empty post in a table of one column.
        if not any(map(_has_value, cells)) and not (width == 1 and cells == [""] and length):
            continue
        if len(cells) > width:
            if _n_filled(cells[width:]):
                source.broken(
                    f"line {line}",
                    f"it has {len(cells)} cells, but the table has {width} columns "
                    "(a post that contains the separator needs quotes around it)",
                )
                continue
            cells = cells[:width]
        elif len(cells) < width:
            source.count("rows with too few cells, kept with the rest empty", f"line {line}")
            cells = cells + [""] * (width - len(cells))
        yield cells, length


def _has_value(cell: Any) -> bool:
    return cell != "" and not (isinstance(cell, str) and cell.isspace())


def _is_data(row: Cells, below: list[Cells]) -> bool:
    """Tell a first row of data from a header."""
    votes = likeness(row, below)
    return votes > 0 if votes else any(is_prose([cell]) for cell in row)


def likeness(row: Cells, below: list[Cells]) -> int:
    """Count the columns of numbers or classes that a row fits, less those that it does not."""
    votes = 0
    for position, cell in enumerate(row):
        column = [cells[position] for cells in below if position < len(cells)]
        if column and all(map(_is_number, column)):
            votes += 1 if _is_number(cell) else -1
        elif _has_value(cell) and 0 < len(set(column)) <= len(column) / 2:
            votes += 1 if cell in column else -1
    return votes


def _is_number(cell: Any) -> bool:
    return re.fullmatch(r"-?\d[\d.]*", str(cell).strip()) is not None


def _names(header: Cells, rows: list[Cells], source: Source) -> list[str]:
    # A separator at the end of each line makes no column.
    width = max(_extent(cells[: len(header)]) for cells in [header, *rows])
    given = [str(cell).strip() for cell in header[:width]]
    check_width(len(given), source)
    names: list[str] = []
    for position, name in enumerate(given, start=1):
        name = name or unnamed(position)
        while name in names:
            source.warn(
                f"a second column named {quoted(name)} is read as {quoted(f'{name}_{position}')}."
            )
            name = f"{name}_{position}"
        names.append(name)
    return names


def check_width(n_columns: int, source: Source) -> None:
    """Refuse a table that is wider than any table of posts."""
    if n_columns > MAX_COLUMNS:
        raise source.error(
            f"has more than {MAX_COLUMNS:,} columns, which is the limit. Keep fewer, or, if "
            f"it is not a table, choose another {flag('format')}."
        )
