"""Decoding Parquet, and the script that does it in a process of its own with capped memory.

Arrow allocates whatever a page, a list or a type asks for before it returns a row, and its capped
memory pool is not offered in Python. This imports nothing of skthreat, and so starts quickly.
"""

import pickle
import sys
from collections.abc import Iterator
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle
from typing import IO, Any, NamedTuple

if __name__ == "__main__":
    sys.modules["numpy"] = None  # type: ignore[assignment]  # Arrow starts faster without it.

import pyarrow as pa
import pyarrow.parquet as pq

_STEPS = (1, 4, 16, 64)  # Rows decoded at once: few, so that a batch of long rows can end in time.
_BYTES_A_ROW = 32
_OWN_MEMORY = 100_000_000  # For Python and Arrow themselves.


class Sizes(NamedTuple):
    """The bytes that a file may decode to, and where its batches end."""

    limit: int
    first_rows: int
    rows: int
    batch_bytes: int


def decode(file: IO[bytes], sizes: Sizes) -> Iterator[Any]:
    """Yield the columns' names, then each batch as an Arrow stream.

    Past the limit, this raises a `MemoryError`, as Arrow does under the cap.
    """
    # Without these two settings, a whole column of a row group is loaded at once.
    parquet = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
    yield parquet.schema_arrow.names
    for table in _tables(parquet, sizes):
        with pa.ipc.new_stream(buffer := pa.BufferOutputStream(), table.schema) as stream:
            stream.write(table)
        yield buffer.getvalue()


def _tables(parquet: pq.ParquetFile, sizes: Sizes) -> Iterator[pa.Table]:
    """Read a few pages at a time, however large the row groups are."""
    groups = [parquet.metadata.row_group(group) for group in range(parquet.num_row_groups)]
    # A run of equal values is tiny on disk. `group.column` would abort on damaged metadata.
    if sum(max(g.total_byte_size, _BYTES_A_ROW * g.num_rows) for g in groups) > sizes.limit:
        raise MemoryError
    # A value is stored once, may fill its group, and is decoded for every row that has it.
    longest = max([1, *(group.total_byte_size for group in groups)])
    step = min(sizes.rows, max((n for n in _STEPS if 2 * n * longest <= sizes.limit), default=1))
    room = sizes.first_rows
    pieces: list[pa.RecordBatch] = []
    n_rows = decoded = yielded = 0
    for piece in parquet.iter_batches(step, use_threads=False):
        pieces.append(piece)
        n_rows += len(piece)
        decoded += piece.get_total_buffer_size()
        if decoded > sizes.limit:
            raise MemoryError
        if n_rows >= room or decoded - yielded > sizes.batch_bytes:
            table = pa.Table.from_batches(pieces)
            yield table[:room]
            pieces = table[room:].to_batches() if n_rows > room else []
            n_rows, room, yielded = max(n_rows - room, 0), sizes.rows, decoded
    if pieces or not parquet.metadata.num_rows:
        yield pa.Table.from_batches(pieces, parquet.schema_arrow)


def serve() -> None:
    """Take one file after another, until the parent hangs up."""
    from resource import RLIM_INFINITY, RLIMIT_CORE, RLIMIT_DATA, getrlimit, setrlimit

    setrlimit(RLIMIT_CORE, (0, 0))
    parent, (inherited, hard) = Connection(sys.stdin.fileno()), getrlimit(RLIMIT_DATA)
    while True:
        with open(recv_handle(parent), "rb") as file:  # noqa: PTH123
            sizes = Sizes(*parent.recv())
            cap = sizes.limit + _OWN_MEMORY
            setrlimit(
                RLIMIT_DATA, (cap if inherited == RLIM_INFINITY else min(cap, inherited), hard)
            )
            _answer(parent, decode(file, sizes))


def _answer(parent: Connection, messages: Iterator[Any]) -> None:
    """Send the next message, None after the last, or an error, as long as the parent asks."""
    while parent.recv():
        try:
            parent.send_bytes(pickle.dumps(next(messages, None), protocol=5))  # Spares a copy.
        except Exception as error:
            parent.send(error)


if __name__ == "__main__":
    serve()
