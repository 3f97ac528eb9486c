"""Writing rows with their results, a chunk at a time."""

import io
import os
import re
import stat
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from numpy.typing import ArrayLike

from ..exceptions import ReadWarning
from ..utils import JSON_ENCODER, atomic_write, listed, printable
from ._arrow import CommonSchema, conform, to_table
from ._columns import column_values
from ._csv_output import write_csv, write_csv_rows, write_header
from ._formats import MAY_GAIN_COLUMNS

OUTPUT_ENDINGS = (".csv", ".jsonl", ".ndjson", ".parquet")
_OVERFLOW = "late_fields"

# A pipe may end at a terminal. Line ends and marks of direction are common, and command nothing.
_COMMANDS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")

Sink = Callable[[pd.DataFrame], None]


class RowWriter:
    """Takes the chunks of one output. `write_rows` makes it.

    Parameters
    ----------
    sink : callable
        Gets each chunk as a DataFrame, with its results.
    """

    def __init__(self, sink: Sink) -> None:
        self._sink = sink

    def write(self, rows: pd.DataFrame, results: Mapping[str, ArrayLike] | None = None) -> None:
        """Add rows to the output.

        Parameters
        ----------
        rows : DataFrame
            The rows of a `Chunk`, or any other table.
        results : mapping of str to array-like, default=None
            Columns to add. A column of `rows` that has such a name, as Reddit's `score` does,
            is kept with ``input_`` before its name.
        """
        results = results or {}
        for name in results:
            moved = name
            while moved in rows or moved in results:
                moved = f"input_{moved}"
            rows = rows.rename(columns={name: moved})
        self._sink(rows.assign(**results))


@contextmanager
def write_rows(path: str | os.PathLike[str] | None = None) -> Iterator[RowWriter]:
    """Open an output that takes rows in chunks, in constant memory.

    A file appears only when the block ends without error, and then replaces any file of its
    name. In CSV, a cell that a spreadsheet would run as a formula gets an apostrophe before it.

    Parameters
    ----------
    path : str, path or None, default=None
        A file that ends in .csv, .jsonl, .ndjson or .parquet. None or "-" writes CSV to
        standard output, each chunk at once; for a terminal or a pipe, with control characters
        spelled out. The first chunk then fixes the header. If `read_chunks` gave it before the
        end of its JSON was in sight, a last column, ``late_fields``, takes any further fields as a
        JSON object. Otherwise a new column is a `ValueError`.

    Yields
    ------
    RowWriter

    See Also
    --------
    check_output : Guards an existing file.
    skthreat.scoring.score_files : Reads, scores and writes in one call.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "scored.csv"
    >>> with write_rows(path) as writer:
    ...     writer.write(pd.DataFrame({"text": ["=1+1"], "votes": [-2]}), {"score": [0.25]})
    >>> print(path.read_text(), end="")
    text,votes,score
    "'=1+1",-2,0.25
    """
    if path is None or path == "-":
        yield RowWriter(_StandardOutput().write)
        return
    ending = Path(path).suffix.lower()
    if ending not in OUTPUT_ENDINGS:
        raise ValueError(
            f"Cannot tell how to write {path}. End it in one of {listed(OUTPUT_ENDINGS)}."
        )
    with atomic_write(path) as file:
        if ending in (".jsonl", ".ndjson"):
            yield RowWriter(lambda rows: _write_json_lines(rows, file))
            return
        # Beside the output, since the system's temporary folder may be held in memory.
        with tempfile.TemporaryFile(dir=Path(path).resolve().parent) as scratch:
            spool = _Spool(scratch)
            yield RowWriter(spool.write)
            (write_csv if ending == ".csv" else _write_parquet)(*spool.tables(), file)


class _Spool:
    """Holds chunks on disk until all their columns are known, as JSON's come one by one."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._common = CommonSchema()
        self._sizes: list[int] = []

    def write(self, rows: pd.DataFrame) -> None:
        table = to_table(rows)
        self._common.add(table)
        buffer = pa.BufferOutputStream()
        with pa.ipc.new_stream(buffer, table.schema) as stream:
            stream.write(table)
        self._sizes.append(self._file.write(buffer.getvalue()))

    def tables(self) -> tuple[pa.Schema, Iterator[pa.Table]]:
        self._file.seek(0)
        schema = self._common.schema()
        streams = (pa.ipc.open_stream(self._file.read(size)) for size in self._sizes)
        return schema, (conform(stream.read_all(), schema) for stream in streams)


class _StandardOutput:
    """Writes each chunk at once, so the first one fixes the columns."""

    def __init__(self) -> None:
        self._names: list[str] = []
        self._overflow: str | None = None
        self._has_spelled_out = False

    def write(self, rows: pd.DataFrame) -> None:
        lines = io.BytesIO()
        if not self._names:
            self._names = list(map(str, rows.columns))
            if rows.attrs.get(MAY_GAIN_COLUMNS):
                self._overflow = _OVERFLOW
                while self._overflow in self._names:
                    self._overflow += "_"
                self._names.append(self._overflow)
            write_header(self._names, lines)
        table = to_table(self._with_late_fields(rows))
        types = dict(zip(table.column_names, table.schema.types, strict=True))
        schema = pa.schema({name: types.get(name, pa.string()) for name in self._names})
        write_csv_rows(conform(table, schema), lines)
        harmless = self._harmless(lines.getvalue())
        sys.stdout.flush()
        sys.stdout.buffer.write(harmless)
        sys.stdout.buffer.flush()

    def _with_late_fields(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Move the columns that the header lacks into one, of JSON objects."""
        known = set(self._names) - {self._overflow}
        if not (late := [name for name in rows.columns if str(name) not in known]):
            return rows
        if self._overflow is None:
            raise ValueError(
                f"The columns {listed(late)} are not in the header that was printed. Give the "
                "first table all columns, or name an output file."
            )
        fields = [
            {name: cell for name, cell in zip(late, row, strict=True) if cell is not None} or None
            for row in zip(*(column_values(rows, name) for name in late), strict=True)
        ]
        return rows.drop(columns=late).assign(**{self._overflow: fields})

    def _harmless(self, lines: bytes) -> bytes:
        if sys.stdout.isatty():
            return printable(lines.decode()).encode()
        if not _standard_output_is(stat.S_IFIFO, stat.S_IFSOCK):
            return lines
        text, n_changed = _COMMANDS.subn(lambda found: printable(found[0]), lines.decode())
        if n_changed and not self._has_spelled_out:
            self._has_spelled_out = True
            warnings.warn(
                "Control characters are spelled out, as in \\x1b, since a pipe may end at a "
                "terminal. Write to a file to keep them.",
                ReadWarning,
                stacklevel=4,
            )
        return text.encode()


def is_redirected() -> bool:
    """Tell whether standard output is a file, where nobody waits for the first rows."""
    return _standard_output_is(stat.S_IFREG)


def _standard_output_is(*kinds: int) -> bool:
    with suppress(OSError):  # It may be a stream in memory.
        return stat.S_IFMT(os.fstat(sys.stdout.fileno()).st_mode) in kinds
    return False


def _write_json_lines(rows: pd.DataFrame, file: IO[bytes]) -> None:
    names = list(rows.columns)
    cells = zip(*(column_values(rows, name) for name in names), strict=True)
    file.write(JSON_ENCODER.encode_lines([dict(zip(names, row, strict=True)) for row in cells]))


def _write_parquet(schema: pa.Schema, tables: Iterable[pa.Table], file: IO[bytes]) -> None:
    with pq.ParquetWriter(file, schema) as writer:
        for table in tables:
            writer.write(table)
