"""Opening a file and handing it to the reader of its format."""

import errno
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import IO, Any

from xopen import xopen

from .._errors import EmptyFileError, listed
from .._limits import MAX_DOCUMENT_SIZE, MAX_LINE_LENGTH
from .._source import Source
from ._batches import Batch
from ._delimited import delimited_batches, is_table
from ._excel import excel_batches
from ._json import is_json, json_batches
from ._lines import plain_batches, read_lines, take_head
from ._parquet import parquet_batches

_ENDINGS = {
    **dict.fromkeys([".csv", ".tsv", ".tab"], "csv"),
    **dict.fromkeys([".json", ".jsonl", ".ndjson", ".js"], "json"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "excel"),
}
_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
_SIGNATURES = {b"PAR1": "parquet", b"PK\x03\x04": "excel", b"\xd0\xcf\x11\xe0": "excel"}


def read_batches(path: str, source: Source, size: int) -> Iterator[Batch]:
    """Yield the rows of a file, or of standard input if `path` is "-"."""
    with ExitStack() as stack:
        raw = sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))
        try:
            file, ending = _unpacked(raw, Path(path), source, stack)
            form = _SIGNATURES.get(file.peek(4)[:4]) or _ENDINGS.get(ending)
            form = source.options.format or form
            if form in ("parquet", "excel"):
                if file is not raw or not raw.seekable():
                    file = _spooled(file, source, stack)
                reader = parquet_batches if form == "parquet" else excel_batches
                yield from reader(file, source, size)
            else:
                # A JSON document is often saved as a single line.
                limit = MAX_DOCUMENT_SIZE if ending in (".json", ".js") else MAX_LINE_LENGTH
                yield from _text_batches(read_lines(file, source, limit), form, source, size)
        except Exception as error:
            if not _is_damage(error):
                raise
            raise source.error(
                f"is damaged or cut short ({error}). Download or export it again."
            ) from None


def has_table_ending(path: Path) -> bool:
    """Tell whether a file's name says its format."""
    return _inner_ending(path) in _ENDINGS


def _inner_ending(path: Path) -> str:
    ending = path.suffix.lower()
    return Path(path.stem).suffix.lower() if ending in _COMPRESSED else ending


def _text_batches(
    lines: Iterator[str], form: str | None, source: Source, size: int
) -> Iterator[Batch]:
    head = take_head(lines)
    while all(map(str.isspace, head)):
        if not (more := take_head(lines)):
            raise EmptyFileError(f"{source.name} is empty.")
        head = more
    if form is None and sum("\0" in line for line in head) * 2 > len(head):
        raise source.error("is not text. Export the posts as CSV, JSON Lines, Parquet or Excel.")
    if form == "json" or (form is None and is_json(head)):
        return json_batches(head, lines, source, size)
    if form == "csv" or (form is None and is_table(head, source)):
        return delimited_batches(head, lines, source, size)
    return plain_batches(chain(head, lines), size)


def _unpacked(raw: IO[bytes], path: Path, source: Source, stack: ExitStack) -> tuple[Any, str]:
    """Return the content, as a stream that can peek, and the ending that says its format."""
    if path.suffix.lower() == ".zip":
        archive = stack.enter_context(zipfile.ZipFile(raw))
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
        names = [name for name in names if not name.endswith("/")]
        if len(names) != 1 or archive.getinfo(names[0]).flag_bits & 1:
            raise source.error(
                f"holds {listed(names) or 'nothing'}, and not one file without a password. "
                "Unpack it and name the file with the posts."
            )
        return stack.enter_context(archive.open(names[0])), Path(names[0]).suffix.lower()
    # No threads, or xopen starts outside programs. It allows the long window of Reddit's dumps.
    return xopen(raw, "rb", threads=0), _inner_ending(path)


def _spooled(file: IO[bytes], source: Source, stack: ExitStack) -> IO[bytes]:
    """Copy a stream to a temporary file, since Parquet and workbooks are read from their end."""
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    while block := file.read(1 << 20):
        copy.write(block)
        if copy.tell() > MAX_DOCUMENT_SIZE:
            raise source.error(
                f"has more than {MAX_DOCUMENT_SIZE:,} bytes, the limit for Parquet or a workbook "
                "that is piped or compressed. Name the unpacked file."
            )
    copy.seek(0)
    return copy


def _is_damage(error: Exception) -> bool:
    if isinstance(error, OSError):
        # A decompressor's errors have no number, and a damaged archive seeks out of its file.
        return error.errno in (None, errno.EINVAL)
    # By name, because the modules that xopen decompresses with depend on the platform.
    names = ("EOFError", "BadZipFile", "LZMAError", "ZstdError", "IsalError", "error")
    return type(error).__name__ in names
