"""One module per file format. Each turns a file into batches of rows."""

from ._batches import AHEAD_CHARACTERS, MAY_GAIN_COLUMNS, Batch
from ._open import has_table_ending, read_batches
from ._pipes import is_pipe, rereadable

__all__ = [
    "AHEAD_CHARACTERS",
    "MAY_GAIN_COLUMNS",
    "Batch",
    "has_table_ending",
    "is_pipe",
    "read_batches",
    "rereadable",
]
