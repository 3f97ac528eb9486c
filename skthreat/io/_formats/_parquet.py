"""Parquet, with its column types kept."""

from collections.abc import Iterator
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from .._source import Source
from ._batches import FIRST_BATCH_ROWS, Batch
from ._grid import check_width


def parquet_batches(file: IO[bytes], source: Source, size: int) -> Iterator[Batch]:
    """Read a few pages at a time, however large the row groups are."""
    try:
        # Without these two settings, a whole column of a row group is loaded at once.
        parquet = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        names = parquet.schema_arrow.names
        check_width(len(names), source)
        if len(set(names)) < len(names):
            raise source.error("has two columns of the same name. Rename one.")
        if not parquet.metadata.num_rows:
            yield _batch(parquet.schema_arrow.empty_table())
        for number, rows in enumerate(parquet.iter_batches(size, use_threads=False)):
            if number == 0 and len(rows) > FIRST_BATCH_ROWS:
                yield _batch(rows[:FIRST_BATCH_ROWS])
                rows = rows[FIRST_BATCH_ROWS:]
            yield _batch(rows)
    except (pa.ArrowException, UnicodeDecodeError) as error:
        raise source.error(
            f"cannot be read as Parquet; it may be cut short. Export it again. ({error})"
        ) from None


def _batch(rows: pa.RecordBatch | pa.Table) -> Batch:
    rows.validate(full=True)  # The reader does not check that strings are UTF-8.
    # Without its metadata, an index that pandas saved is a column like any other.
    rows = rows.replace_schema_metadata()
    return Batch(rows.to_pandas(types_mapper=pd.ArrowDtype, use_threads=False))
