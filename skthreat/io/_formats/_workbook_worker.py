"""The script that parses a workbook, in a process of its own with capped memory and time.

A workbook of a few kilobytes can repeat a cell until no memory is left, and calamine then aborts
its process. This imports nothing of skthreat, and so starts in hundredths of a second.
"""

import pickle
import sys
from collections.abc import Iterator
from io import BytesIO
from itertools import islice
from typing import Any

import python_calamine as calamine


def serve() -> None:
    """Send the sheets' names and first rows, then all rows of the sheet that is asked for."""
    content, chosen, n_rows, memory, seconds = pickle.load(sys.stdin.buffer)
    _cap(memory, seconds)
    with calamine.CalamineWorkbook.from_filelike(BytesIO(content)) as workbook:
        names = workbook.sheet_names
        sheets = {
            sheet.name: workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
            for sheet in workbook.sheets_metadata
            if (_is_visible(sheet) if chosen is None else sheet.name == chosen)
        }
    _send((names, {name: list(islice(_rows(sheet), n_rows)) for name, sheet in sheets.items()}))
    rows = _rows(sheets[pickle.load(sys.stdin.buffer)])
    while part := list(islice(rows, n_rows)):
        _send(part)
    _send(None)


def _cap(memory: int, seconds: int) -> None:
    if sys.platform == "linux":  # macOS does not enforce a cap on memory, and Windows has none.
        from resource import RLIM_INFINITY, RLIMIT_AS, RLIMIT_CORE, RLIMIT_CPU, getrlimit, setrlimit

        for kind, wanted in {RLIMIT_AS: memory, RLIMIT_CPU: seconds, RLIMIT_CORE: 0}.items():
            present = getrlimit(kind)[0]
            limit = wanted if present == RLIM_INFINITY else min(wanted, present)
            setrlimit(kind, (limit, limit))


def _send(message: Any) -> None:
    sys.stdout.buffer.write(pickle.dumps(message))
    sys.stdout.buffer.flush()


def _is_visible(sheet: calamine.SheetMetadata) -> bool:
    return (
        sheet.visible == calamine.SheetVisibleEnum.Visible
        and sheet.typ == calamine.SheetTypeEnum.WorkSheet
    )


def _rows(sheet: calamine.CalamineSheet) -> Iterator[list[Any]]:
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


if __name__ == "__main__":
    try:
        serve()
    except MemoryError:
        raise
    except BaseException as error:  # A panic in Rust is no Exception.
        _send(str(error))
