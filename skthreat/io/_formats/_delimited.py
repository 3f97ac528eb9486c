"""CSV and its relatives: which separator, whether quotes are special, and the rows."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice

from ...utils import MAX_POST_LENGTH
from .._limits import MAX_COLUMNS
from .._source import Source
from ._batches import Batch
from ._grid import HEAD_ROWS, Cells, find_header, find_table, grid_batches, likeness, usual_width
from ._lines import take_head

_SEPARATORS = "\t,;|"
# In a table of one column, commas belong to the post. Unicode keeps this code point out of text.
_NO_SEPARATOR = "\uffff"
_QUOTED_CELL = re.compile(r'\s*"(?:[^"]|"")*+"\s*')


def is_table(head: list[str], source: Source) -> bool:
    """Tell a table from plain lines, in a file whose name does not say which it is."""
    options = source.options
    if options.separator or options.header is not None:
        return True
    separator = _find_separator(head, source)
    rows = _sample(head, separator)[0]
    chosen = options.label_column is not None or options.text_column not in (None, "text")
    if header := find_header(rows, source):
        # One line such as "nice, post" is no header, unless the lines below have its shape.
        below = [cells for cells in rows[header.row :] if cells]
        if separator == _NO_SEPARATOR:
            return not any(rows[: header.row])
        if header.n_roles > 1:
            return True
        # Sentences have a space after each comma, and no column of numbers or classes.
        is_spaced = all(cell[:1] == " " for cells in below for cell in cells[1:])
        if separator == "," and is_spaced and not chosen and likeness(below[0], below[1:]) >= 0:
            return False
        return len(below) > 1 and _evenness(below) > 0.9
    return chosen or (separator == "\t" and _evenness(rows) > 0.9)


def delimited_batches(
    head: list[str], rest: Iterator[str], source: Source, size: int
) -> Iterator[Batch]:
    """Read a table from its first lines and the remaining ones."""
    separator = _find_separator(head, source)
    sample, ends = _sample(head, separator)
    names, start = find_table(sample, source)
    n_skipped = ends[start - 1] if start else 0
    # Spaces are padding only if the header has them too; otherwise they belong to the value.
    later = [cell for cell in sample[start - 1][1:] if cell] if start else []
    padded = bool(later) and all(cell[0] == " " for cell in later)
    lines = chain(head[n_skipped:], rest)
    rows = _rows(lines, n_skipped, separator, len(names), padded, source)
    batches = grid_batches(rows, names, source, size)
    while True:
        with _long_cells():
            batch = next(batches, None)
        if batch is None:
            return
        yield batch


def _rows(
    lines: Iterator[str], done: int, separator: str, width: int, padded: bool, source: Source
) -> Iterator[tuple[int, Cells, int]]:
    quotes_are_text = False
    if separator in ("\t", _NO_SEPARATOR):
        # Such files are written both with and without quoting. Up to the first quote,
        # which can come late, the two agree.
        for line in lines:
            if '"' in line:
                ahead = take_head(chain([line], lines))
                quotes_are_text = _quotes_are_text(ahead, separator, width)
                lines = chain(ahead, lines)
                break
            done += 1
            cells = line.rstrip("\r\n").split(separator)
            if cells != [""]:
                yield done, [cell.lstrip(" ") for cell in cells] if padded else cells, len(line)
    reader = csv.reader(
        lines,
        delimiter=separator,
        quoting=csv.QUOTE_NONE if quotes_are_text else csv.QUOTE_MINIMAL,
        skipinitialspace=padded,
        strict=True,
    )
    start = done + 1
    while True:
        try:
            for cells in reader:
                yield start, cells, len("".join(cells)) + len(cells)
                start = done + reader.line_num + 1
            return
        except csv.Error as error:
            cause = (
                f"a cell has more than {MAX_POST_LENGTH:,} characters, or its quote is never closed"
                if "limit" in str(error)
                else 'a quote is not closed, or one inside a post is not doubled ("")'
            )
            source.broken(f"line {start}", cause, n=done + reader.line_num + 1 - start)
            start = done + reader.line_num + 1


def _quotes_are_text(lines: list[str], separator: str, width: int) -> bool:
    """Tell whether the lines make a better table if quotes mean nothing."""
    split = [line.rstrip("\r\n").split(separator) for line in lines if not line.isspace()]
    cells = [cell for row in split for cell in row if '"' in cell]
    if 2 * sum(bool(_QUOTED_CELL.fullmatch(cell)) for cell in cells) > len(cells):
        return False
    misfits = 0
    try:
        for row in csv.reader(lines, delimiter=separator, strict=True):
            misfits += len(row) not in (0, width)
    except csv.Error as error:
        # The lines may end within a quoted cell only because they are a sample.
        if "end of data" not in str(error):
            return True
    return width > 1 and sum(len(row) != width for row in split) <= misfits


def _find_separator(head: list[str], source: Source) -> str:
    if source.options.separator:
        return source.options.separator
    if declared := re.fullmatch(r'sep=([^"\r\n])\s*', head[0]):  # Excel's convention.
        return declared[1]

    def merit(separator: str) -> tuple[int, float]:
        rows = _sample(head, separator)[0]
        header = find_header(rows, source)
        if header is None:
            return 0, 0.6 if separator == _NO_SEPARATOR else _evenness(rows)
        splits = len(rows[header.row]) > 1
        return header.n_roles, 1 + _evenness(rows) if splits else separator == _NO_SEPARATOR

    present = [mark for mark in _SEPARATORS if any(mark in line for line in head)]
    return max([*present, _NO_SEPARATOR], key=merit)


def _evenness(rows: list[Cells]) -> float:
    """Return the share of rows that have the usual number of cells, if that is several."""
    widths = [len(cells) for cells in rows if cells]
    width = usual_width(widths)
    return widths.count(width) / len(widths) if width > 1 else 0.0


def _sample(head: list[str], separator: str) -> tuple[list[Cells], list[int]]:
    """Parse the first rows leniently. Return them, and the line on which each ends."""
    rows, ends = [], []
    reader = csv.reader(head, delimiter=separator)
    with _long_cells():
        try:
            for cells in islice(reader, HEAD_ROWS):
                rows.append(cells[: MAX_COLUMNS + 1])
                ends.append(reader.line_num)
        except csv.Error:
            # The strict reading will report this row. Until then it only must not look empty.
            rows.append(["a very long cell"])
            ends.append(reader.line_num)
    return rows, ends


@contextmanager
def _long_cells() -> Iterator[None]:
    # The csv module's limit is global, so it is put back before the caller's code runs.
    before = csv.field_size_limit(MAX_POST_LENGTH)
    try:
        yield
    finally:
        csv.field_size_limit(before)
