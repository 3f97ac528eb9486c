"""Opening a file and handing it to the reader of its format."""

import errno
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from io import FileIO
from itertools import chain
from pathlib import Path
from typing import Any

from ...exceptions import EmptyFileError
from ...utils import quoted
from .._limits import MAX_DOCUMENT_SIZE, MAX_LINE_LENGTH
from .._source import Source
from ._batches import Batch
from ._delimited import delimited_batches, is_table
from ._excel import excel_batches
from ._json import is_json, json_batches
from ._lines import plain_batches, read_lines, take_head
from ._marked_lines import find_line_reader
from ._parquet import parquet_batches
from ._pipes import open_input, while_ready
from ._unpack import inner_ending, spooled, unpacked

_ENDINGS = {
    **dict.fromkeys([".csv", ".tsv", ".tab"], "csv"),
    **dict.fromkeys([".json", ".jsonl", ".ndjson", ".js"], "json"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "excel"),
}
_SIGNATURES = {b"PAR1": "parquet", b"PK\x03\x04": "excel", b"\xd0\xcf\x11\xe0": "excel"}


def read_batches(path: str, source: Source, size: int) -> Iterator[Batch]:
    """Yield the rows of a file, or of standard input if `path` is "-"."""
    with ExitStack() as stack:
        raw = open_input(path, stack)
        try:
            file, ending = unpacked(raw, Path(path), source, stack)
            form = _SIGNATURES.get(file.peek(4)[:4]) or _ENDINGS.get(ending)
            form = source.options.format or form
            if form in ("parquet", "excel"):
                if file is not raw or not _is_on_disk(raw):
                    file = spooled(file, source, stack)
                reader = parquet_batches if form == "parquet" else excel_batches
                yield from reader(file, source, size)
            else:
                # A JSON document is often saved as a single line.
                limit = MAX_DOCUMENT_SIZE if ending in (".json", ".js") else MAX_LINE_LENGTH
                ready = while_ready(raw) if source.options.read_ahead else ()
                yield from _text_batches(read_lines(file, source, limit), form, source, size, ready)
        except Exception as error:
            if not _is_damage(error):
                raise
            raise source.error(
                f"is damaged or cut short ({quoted(error, 200)}). Download or export it again."
            ) from None


def has_table_ending(path: Path) -> bool:
    """Tell whether a file's name says its format."""
    return inner_ending(path) in _ENDINGS


def _text_batches(
    lines: Iterator[str], form: str | None, source: Source, size: int, ready: Iterable[None]
) -> Iterator[Batch]:
    head = take_head(lines)
    while all(map(str.isspace, head)):
        if not (more := take_head(lines)):
            raise EmptyFileError(f"{source.name} is empty.")
        head = more
    if form is None and sum("\0" in line for line in head) * 2 > len(head):
        raise source.error("is not text. Export the posts as CSV, JSON Lines, Parquet or Excel.")
    if form == "json" or (form is None and is_json(head)):
        return json_batches(head, lines, source, size, ready)
    if form is None and (reader := find_line_reader(head, source)):
        return reader(chain(head, lines), source, size)
    if form == "csv" or (form is None and is_table(head, source)):
        return delimited_batches(head, lines, source, size)
    return plain_batches(chain(head, lines), size)


def _is_on_disk(file: Any) -> bool:
    return file.seekable() and isinstance(getattr(file, "raw", None), FileIO)


def _is_damage(error: Exception) -> bool:
    if isinstance(error, OSError):
        # A decompressor's errors have no number, and a damaged archive seeks out of its file.
        return error.errno in (None, errno.EINVAL)
    if isinstance(error, NotImplementedError | UnicodeDecodeError):  # From a zip's headers.
        return True
    # By name, because the modules that xopen decompresses with depend on the platform.
    names = ("EOFError", "BadZipFile", "LZMAError", "ZstdError", "IsalError", "error")
    return type(error).__name__ in names
