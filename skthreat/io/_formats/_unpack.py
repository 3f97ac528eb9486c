"""Compressed files as streams that stop at the limit on their growth."""

import io
import tempfile
import zipfile
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

from xopen import xopen

from ...utils import listed
from .._limits import MAX_DOCUMENT_SIZE, grows_too_much, most_unpacked
from .._source import Source

_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")


def inner_ending(path: Path) -> str:
    """Return ".csv" for both "posts.csv" and "posts.csv.gz"."""
    ending = path.suffix.lower()
    return Path(path.stem).suffix.lower() if ending in _COMPRESSED else ending


def size_of(file: IO[bytes]) -> int:
    """Return the size of a file that can seek, and leave it where it was."""
    position, size = file.tell(), file.seek(0, io.SEEK_END)
    file.seek(position)
    return size


def unpacked(raw: Any, path: Path, source: Source, stack: ExitStack) -> tuple[Any, str]:
    """Return the content, as a stream that can peek, and the ending that says its format."""
    if path.suffix.lower() == ".zip":
        return _only_member(raw, source, stack)
    packed: Any = _Metered(raw)
    # No threads, or xopen starts outside programs. It allows the long window of Reddit's dumps.
    file = xopen(packed, "rb", threads=0)
    content = raw if file is packed else io.BufferedReader(_Bounded(file, packed, source))
    return content, inner_ending(path)


def check_growth(packed_size: int, unpacked_size: int, source: Source) -> None:
    if unpacked_size > (limit := most_unpacked(packed_size)):
        raise source.error(grows_too_much(limit))


class _Metered(io.RawIOBase):
    """Counts the bytes that a decompressor takes, and keeps it from reading far ahead."""

    def __init__(self, raw: io.BufferedReader) -> None:
        self._raw, self.peek, self.name, self.taken = raw, raw.peek, getattr(raw, "name", ""), 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._raw.readinto(memoryview(buffer)[: 1 << 15])
        self.taken += size
        return size


class _Bounded(io.RawIOBase):
    """Compares what has come out with what has gone in, so that a large bomb is stopped early."""

    def __init__(self, file: Any, packed: _Metered, source: Source) -> None:
        self._file, self._packed, self._source, self._given = file, packed, source, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._file.readinto1(buffer)
        self._given += size
        check_growth(self._packed.taken, self._given, self._source)
        return size


def _only_member(raw: IO[bytes], source: Source, stack: ExitStack) -> tuple[Any, str]:
    archive = stack.enter_context(zipfile.ZipFile(raw))
    names = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
    names = [name for name in names if not name.endswith("/")]
    if len(names) != 1 or (member := archive.getinfo(names[0])).flag_bits & 1:
        raise source.error(
            f"holds {listed(names) or 'nothing'}, and not one file without a password. "
            "Unpack it and name the file with the posts."
        )
    # zipfile inflates the other methods with no bound on memory.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise source.error(
            "is a zip with an unusual kind of compression. Unpack it and name the file in it."
        )
    check_growth(size_of(raw), member.file_size, source)  # zipfile stops at the stated size.
    return stack.enter_context(archive.open(member)), Path(names[0]).suffix.lower()


def spooled(file: IO[bytes], source: Source, stack: ExitStack) -> IO[bytes]:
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
