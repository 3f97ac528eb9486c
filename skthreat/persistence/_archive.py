"""The container: a zip of a few members with fixed names, read in memory and never unpacked."""

import io
import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from ..exceptions import ModelFileError
from ..utils import atomic_write
from ._errors import COPY_AGAIN, UPGRADE, refusing

MANIFEST, MODEL, ARRAYS, SKOPS = "manifest.json", "model.json", "arrays.safetensors", "steps.skops"

MAX_FILE_SIZE = 8_000_000_000  # bert-large takes 1.4 GB.
MAX_SIZES = {MANIFEST: 4_000_000, MODEL: 500_000_000, ARRAYS: MAX_FILE_SIZE, SKOPS: 2_000_000_000}
# `save` compresses nothing, but a file that another tool has packed again should still open.
_MAX_GROWTH = 50
_MAX_DIRECTORY_SIZE = 100_000
_ROOM_FOR_HEADERS = 10_000
_START, _END, _END_LENGTH = b"PK\x03\x04", b"PK\x05\x06", 22
_PICKLE = (
    "it {}, and a pickle runs code when it is opened. If you trust its source, open it yourself "
    "and write it again with skthreat.save."
)


def write_archive(path: str | os.PathLike[str], members: Mapping[str, bytes]) -> None:
    with atomic_write(path) as file, ZipFile(file, "w") as archive:
        for name, content in members.items():
            # A bare ZipInfo has a fixed date, so the file does not tell when it was made.
            archive.writestr(ZipInfo(name), content)


def check_sizes(sizes: Mapping[str, int]) -> None:
    for name, size in sizes.items():
        _check_size(name, size, MAX_SIZES.get(name, MAX_FILE_SIZE))
    _check_size("its content", sum(sizes.values()), MAX_FILE_SIZE - _ROOM_FOR_HEADERS)


@contextmanager
def open_archive(path: str | os.PathLike[str]) -> Iterator[ZipFile]:
    """Open a zip whose members are safe to read. Any error in the block refuses the file."""
    status = Path(path).stat()
    opening = f"Cannot load {os.fspath(path)}"
    if not stat.S_ISREG(status.st_mode):
        raise ModelFileError(f"{opening}: it is no regular file. Name a file written by save.")
    with (
        _CappedReader(io.FileIO(path)) as file,
        refusing(opening, f"It is damaged or was edited. {COPY_AGAIN}"),
    ):
        _check_size("it", status.st_size, MAX_FILE_SIZE)
        _check_ends(file, status.st_size)
        with ZipFile(file) as archive:
            file.cap = MAX_FILE_SIZE
            _check_directory(archive, status.st_size)
            yield archive


def read_member(archive: ZipFile, name: str) -> bytes:
    with archive.open(name) as member:
        # Without a size, zipfile would inflate all that there is before cutting it.
        return member.read(archive.getinfo(name).file_size)


class _CappedReader(io.BufferedReader):
    """zipfile reads a whole directory in one call, and takes seconds over a million entries."""

    cap = _MAX_DIRECTORY_SIZE

    def read(self, size: int | None = -1) -> bytes:
        if size is not None and size > self.cap:
            raise ModelFileError("it has too many members to be a model file written by save.")
        return super().read(size)


def _check_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise ModelFileError(
            f"{what} takes {size:,} bytes, and the limit is {limit:,}. Use a smaller model, or "
            "leave a frozen encoder's weights out with save(..., frozen_weights=False)."
        )


def _check_ends(file: io.BufferedReader, size: int) -> None:
    start = file.read(len(_START))
    if start.startswith(b"\x80"):
        raise ModelFileError(_PICKLE.format("is a pickle"))
    if not _START.startswith(start):
        raise ModelFileError(
            "it is not a skthreat model file. Name a file written by skthreat.save or `skthreat "
            "train`; pickles and joblib files are never opened."
        )
    file.seek(max(size - _END_LENGTH, 0))
    if file.read(len(_END)) != _END:
        raise ModelFileError(f"it is cut short, or damaged at its end. {COPY_AGAIN}")


def _check_directory(archive: ZipFile, size: int) -> None:
    names = archive.namelist()
    for name in names:
        if name.startswith("/") or ".." in name or "\\" in name or ":" in name:
            raise ModelFileError(
                f"its member {name!r:.80} points outside the archive. Do not trust this file."
            )
    sizes = {member.filename: member.file_size for member in archive.infolist()}
    if sum(sizes.values()) > _MAX_GROWTH * size:
        raise ModelFileError(
            f"its {size:,} bytes would unpack to {sum(sizes.values()):,}, far more than a model "
            "does. Do not trust this file."
        )
    if MANIFEST not in names:
        if any(name.endswith(".pkl") for name in names):
            raise ModelFileError(_PICKLE.format("holds a pickle"))
        raise ModelFileError(
            f"it is a zip with no {MANIFEST}, so not a skthreat model file. Name a file written by "
            "skthreat.save or `skthreat train`."
        )
    if len(sizes) < len(names):
        raise ModelFileError(f"it holds a member twice, so it was edited. {COPY_AGAIN}")
    # zipfile inflates the other methods with no bound on memory.
    if any(m.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for m in archive.infolist()):
        raise ModelFileError(f"it is compressed in a way that model files are not. {UPGRADE}")
    check_sizes(sizes)
