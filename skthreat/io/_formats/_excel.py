"""Workbooks: which sheet holds the posts, and its rows."""

import zipfile
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any

import python_calamine as calamine

from .._errors import flag, listed, quoted
from .._limits import MAX_DOCUMENT_SIZE
from .._source import Source
from ._batches import Batch
from ._grid import HEAD_ROWS, Cells, find_header, find_table, grid_batches


def excel_batches(file: IO[bytes], source: Source, size: int) -> Iterator[Batch]:
    """Read the sheet that the user chose, or else the one that has a text column."""
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_DOCUMENT_SIZE:
                raise source.error(
                    f"unpacks to more than {MAX_DOCUMENT_SIZE:,} bytes, the limit for a "
                    "workbook. Save it as CSV."
                )
    file.seek(0)
    try:
        with calamine.CalamineWorkbook.from_filelike(file) as workbook:
            sheet = _choose_sheet(workbook, source)
    except calamine.CalamineError as error:
        raise source.error(
            f"cannot be read as a workbook ({error}). Save it again as .xlsx or CSV, without "
            f"a password; if it is another kind of file, say which with {flag('format')}."
        ) from None
    rows = _rows(sheet)
    head = list(islice(rows, HEAD_ROWS))
    names, start = find_table(head, source)
    numbered = enumerate(chain(head[start:], rows), start=start + 1)
    yield from grid_batches(((line, cells, 0) for line, cells in numbered), names, source, size)


def _choose_sheet(workbook: calamine.CalamineWorkbook, source: Source) -> calamine.CalamineSheet:
    def load(name: str) -> calamine.CalamineSheet:
        return workbook.get_sheet_by_name(name, load_merged_cells=False)

    if (chosen := source.options.sheet) is not None:
        if chosen not in workbook.sheet_names:
            raise source.error(
                f"has no sheet {quoted(chosen)}. Its sheets are {listed(workbook.sheet_names)}."
            )
        return load(chosen)
    visible = [
        load(sheet.name)
        for sheet in workbook.sheets_metadata
        if sheet.visible == calamine.SheetVisibleEnum.Visible
        and sheet.typ == calamine.SheetTypeEnum.WorkSheet
    ]
    filled = [sheet for sheet in visible if sheet.height]
    sheets = [
        sheet for sheet in filled if find_header(list(islice(_rows(sheet), HEAD_ROWS)), source)
    ] or filled
    if not sheets:
        raise source.error("is empty.")
    if len(sheets) > 1:
        raise source.error(
            f"has more than one sheet that could hold the posts: "
            f"{listed(sheet.name for sheet in sheets)}. Choose one with {flag('sheet')}."
        )
    return sheets[0]


def _rows(sheet: calamine.CalamineSheet) -> Iterator[Cells]:
    # Errors are kept, since a post typed as "=( so sad" has become one and must not vanish.
    rows = sheet.iter_rows(preserve_errors=True) if sheet.height else ()
    return ([_value(cell) for cell in cells] for cells in rows)


def _value(cell: Any) -> Any:
    if isinstance(cell, calamine.CellError):
        return cell.value
    # A workbook stores every number as a float, of which Excel keeps 15 digits.
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return int(cell)
    return cell
