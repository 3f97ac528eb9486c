"""Read posts from a user's file, and write them back with their scores."""

from ._chunks import Chunk, read_chunks
from ._errors import ReadError, ReadWarning
from ._exports import Post
from ._labels import threat_labels, tidy_labels
from ._options import FORMATS
from ._output_path import check_output
from ._parts import Part, list_parts
from ._read import read_posts
from ._training import read_training_posts
from ._write import RowWriter, write_rows

__all__ = [
    "FORMATS",
    "Chunk",
    "Part",
    "Post",
    "ReadError",
    "ReadWarning",
    "RowWriter",
    "check_output",
    "list_parts",
    "read_chunks",
    "read_posts",
    "read_training_posts",
    "threat_labels",
    "tidy_labels",
    "write_rows",
]
