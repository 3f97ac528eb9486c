"""Workbooks: which sheet holds the posts, and its rows."""

import pickle
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from subprocess import PIPE
from typing import IO, Any

from ...utils import flag, listed, quoted
from .._limits import MAX_DOCUMENT_SIZE, most_decoded
from .._source import Source
from ._batches import Batch
from ._grid import HEAD_ROWS, Cells, find_header, find_table, grid_batches
from ._scripts import start_script
from ._unpack import check_growth, size_of

_BYTES_A_SECOND = 25_000_000  # Of the limit on memory: ten seconds for a small file.


def excel_batches(file: IO[bytes], source: Source, size: int) -> Iterator[Batch]:
    """Read the sheet that the user chose, or else the one that has a text column."""
    _check_size(file, source)
    memory = most_decoded(size_of(file))
    with start_script("_workbook_worker.py", PIPE, PIPE, RUST_BACKTRACE="0") as worker:
        try:
            file.seek(0)
            caps = memory, memory // _BYTES_A_SECOND
            _send(worker, (file.read(), source.options.sheet, HEAD_ROWS, *caps))
            all_names, heads = _receive(worker, memory, source)
            sheet = _choose_sheet(all_names, heads, source)
            names, start = find_table(heads[sheet], source)
            _send(worker, sheet)
            rows = chain.from_iterable(iter(lambda: _receive(worker, memory, source), None))
            numbered = islice(enumerate(rows, start=1), start, None)
            yield from grid_batches(((n, cells, 0) for n, cells in numbered), names, source, size)
        finally:
            worker.kill()
            worker.communicate()  # Unlike closing, this overlooks a broken pipe.


def _check_size(file: IO[bytes], source: Source) -> None:
    total = size_of(file)
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            total = max(total, sum(member.file_size for member in archive.infolist()))
    check_growth(size_of(file), total, source)
    if total > MAX_DOCUMENT_SIZE:
        raise source.error(
            f"unpacks to more than {MAX_DOCUMENT_SIZE:,} bytes, the limit for a workbook. "
            "Save it as CSV."
        )


def _send(worker: Any, message: Any) -> None:
    with suppress(BrokenPipeError):  # The missing answer will be reported.
        pickle.dump(message, worker.stdin)
        worker.stdin.flush()


def _receive(worker: Any, memory: int, source: Source) -> Any:
    try:
        message = pickle.load(worker.stdout)
    except (EOFError, pickle.UnpicklingError):
        raise source.error(
            f"cannot be read in the limit of {memory:,} bytes of memory and "
            f"{memory // _BYTES_A_SECOND} seconds for a workbook of its size. Delete any cells "
            "that lie far from the table, or save it as CSV."
        ) from None
    if isinstance(message, str):
        raise source.error(
            f"cannot be read as a workbook ({quoted(message, 200)}). Save it again as .xlsx or "
            f"CSV, without a password; if it is another kind of file, say which with "
            f"{flag('format')}."
        )
    return message


def _choose_sheet(names: list[str], heads: dict[str, list[Cells]], source: Source) -> str:
    if (chosen := source.options.sheet) is not None:
        if chosen not in heads:
            raise source.error(f"has no sheet {quoted(chosen)}. Its sheets are {listed(names)}.")
        return chosen
    filled = [name for name, head in heads.items() if head]
    sheets = [name for name in filled if find_header(heads[name], source)] or filled
    if not sheets:
        raise source.error("is empty.")
    if len(sheets) > 1:
        raise source.error(
            f"has more than one sheet that could hold the posts: {listed(sheets)}. "
            f"Choose one with {flag('sheet')}."
        )
    return sheets[0]
