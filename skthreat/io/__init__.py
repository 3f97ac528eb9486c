"""Read posts from a user's file, and write them back with their scores."""

from ..decision import threat_labels
from ..exceptions import ReadError, ReadWarning
from ._chunks import Chunk, read_chunks
from ._exports import Post
from ._label_tables import labels_of
from ._labels import tidy_labels
from ._options import FORMATS
from ._output_path import check_output
from ._parts import Part, list_parts
from ._read import read_posts
from ._training import read_training_posts
from ._write import RowWriter, write_rows

# isort: split
# For the other subpackages, and not in the manual.
from ._arrow import to_table as to_table
from ._chunks import CHUNK_SIZE as CHUNK_SIZE
from ._columns import are_alert_fields as are_alert_fields
from ._columns import column_named as column_named
from ._columns import column_values as column_values
from ._columns import find_chosen as find_chosen
from ._columns import find_columns as find_columns
from ._columns import no_such_column as no_such_column
from ._csv_output import FORMULA as FORMULA
from ._csv_output import write_csv as write_csv
from ._exports._bluesky import BLUESKY as BLUESKY
from ._exports._bluesky import POSTS as POSTS
from ._exports._bluesky import REPOSTS as REPOSTS
from ._exports._bluesky import bluesky_post as bluesky_post
from ._exports._bluesky import flat_event as flat_event
from ._exports._bluesky import record_uri as record_uri
from ._exports._find import find_export as find_export
from ._exports._mastodon import MASTODON as MASTODON
from ._exports._mastodon import html_text as html_text
from ._exports._mastodon import mastodon_post as mastodon_post
from ._exports._post import WRONG_LAYOUT as WRONG_LAYOUT
from ._exports._post import Record as Record
from ._exports._post import make_post as make_post
from ._exports._post import paragraphs as paragraphs
from ._exports._post import parse_time as parse_time
from ._exports._x import x_post as x_post
from ._formats import AHEAD_CHARACTERS as AHEAD_CHARACTERS
from ._formats import MAY_GAIN_COLUMNS as MAY_GAIN_COLUMNS
from ._formats import is_pipe as is_pipe
from ._formats import rereadable as rereadable
from ._joining import match_classes as match_classes
from ._label_tables import LABEL_PREFIX as LABEL_PREFIX
from ._label_tables import is_shares as is_shares
from ._label_tables import label_columns as label_columns
from ._label_tables import parse_label_columns as parse_label_columns
from ._label_tables import parse_labels as parse_labels
from ._limits import MAX_COLUMNS as MAX_COLUMNS
from ._limits import MAX_LINE_LENGTH as MAX_LINE_LENGTH
from ._options import Options as Options
from ._parse_json import parse_json as parse_json
from ._read import read_roles as read_roles
from ._source import Source as Source
from ._training import training_posts as training_posts
from ._write import OUTPUT_ENDINGS as OUTPUT_ENDINGS
from ._write import is_redirected as is_redirected

__all__ = [
    "FORMATS",
    "Chunk",
    "Part",
    "Post",
    "ReadError",
    "ReadWarning",
    "RowWriter",
    "check_output",
    "labels_of",
    "list_parts",
    "read_chunks",
    "read_posts",
    "read_training_posts",
    "threat_labels",
    "tidy_labels",
    "write_rows",
]
