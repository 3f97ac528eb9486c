"""Parquet, with its column types kept."""

import atexit
import os
import sys
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from multiprocessing import Pipe
from multiprocessing.reduction import send_handle
from subprocess import DEVNULL
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...utils import quoted
from .._limits import grows_too_much, most_decoded
from .._source import Source
from ._batches import BATCH_CHARACTERS, FIRST_BATCH_ROWS, Batch
from ._grid import check_width
from ._parquet_worker import Sizes, decode
from ._scripts import start_script
from ._unpack import size_of

_BYTES_A_CELL, _BYTES_AN_OBJECT = 8, 200  # In Python: a pointer, and a small dict.


def parquet_batches(file: IO[bytes], source: Source, size: int) -> Iterator[Batch]:
    """Read a file that can seek, and refuse it once it decodes to more than its size allows."""
    limit = room = most_decoded(size_of(file))
    sizes = Sizes(limit, min(size, FIRST_BATCH_ROWS), size, BATCH_CHARACTERS)
    # macOS does not enforce a cap on memory, and Windows has none.
    messages: Any = (_decode_in_worker if sys.platform == "linux" else decode)(file, sizes)
    try:
        with closing(messages):
            names = next(messages)
            check_width(len(names), source)
            if len(set(names)) < len(names):
                raise source.error("has two columns of the same name. Rename one.")
            for stream in messages:
                rows = pa.ipc.open_stream(stream).read_all()
                rows.validate(full=True)  # The reader does not check that strings are UTF-8.
                # Without its metadata, an index that pandas saved is a column like any other.
                rows = rows.combine_chunks().replace_schema_metadata()
                room -= sum(_plain_size(part) for column in rows.columns for part in column.chunks)
                if room < 0:
                    raise MemoryError
                yield Batch(rows.to_pandas(types_mapper=pd.ArrowDtype, use_threads=False))
    except MemoryError:
        raise source.error(grows_too_much(limit)) from None
    except (pa.ArrowException, UnicodeDecodeError, ChildProcessError) as error:
        raise source.error(
            f"cannot be read as Parquet ({quoted(error, 200)}); it may be cut short. "
            "Export it again."
        ) from None


def _plain_size(cells: pa.Array) -> int:
    """Return about the bytes that cells take as plain values, where none shares another's."""
    size = _BYTES_A_CELL * len(cells)
    if isinstance(cells, pa.ExtensionArray):
        return _plain_size(cells.storage)
    if isinstance(cells, pa.DictionaryArray):  # Arrow restores only those of strings or bytes.
        lengths = pc.binary_length(cells.dictionary).take(cells.indices)
        return size + (pc.sum(lengths).as_py() or 0)
    if isinstance(cells, pa.StructArray):
        size += _BYTES_AN_OBJECT * (len(cells) - cells.null_count)
        return size + sum(map(_plain_size, cells.flatten()))
    if pa.types.is_nested(cells.type):
        return size + _plain_size(cells.values)
    return max(size, cells.nbytes)


class _Worker:
    def __init__(self) -> None:
        self.connection, theirs = Pipe()
        with theirs:
            # Arrow's own allocator reserves a gigabyte at once, which would count toward the cap.
            self.process = start_script(
                "_parquet_worker.py", theirs.fileno(), DEVNULL, ARROW_DEFAULT_MEMORY_POOL="system"
            )

    def stop(self) -> None:
        self.connection.close()
        self.process.kill()
        self.process.wait()


# One is kept, since a folder may hold thousands of parts. By process, so that no fork shares it.
_idle: dict[int, _Worker] = {}


@atexit.register
def _stop_idle_worker() -> None:
    if worker := _idle.pop(os.getpid(), None):
        worker.stop()


def _decode_in_worker(file: IO[bytes], sizes: Sizes) -> Generator[Any, None, None]:
    """As `decode`."""
    worker = _idle.pop(os.getpid(), None)
    if worker is None or worker.process.poll() is not None:
        worker = _Worker()
    connection, has_answered = worker.connection, False
    try:
        send_handle(connection, file.fileno(), worker.process.pid)
        connection.send(tuple(sizes))
        while True:
            has_answered = False
            connection.send(True)
            message, has_answered = connection.recv(), True
            if message is None:
                return
            if isinstance(message, Exception):
                raise message
            yield message
    except (EOFError, ConnectionError):
        raise ChildProcessError("the process that decodes it was stopped") from None
    finally:
        if has_answered:
            with suppress(OSError):
                connection.send(False)
        if not has_answered or _idle.setdefault(os.getpid(), worker) is not worker:
            worker.stop()
