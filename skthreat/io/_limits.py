"""The sizes past which a file is refused. All are far above real use."""

from ..utils import MAX_POST_LENGTH as MAX_POST_LENGTH

MAX_LINE_LENGTH = 32_000_000  # Characters. A line of twarc's output holds 500 posts.
MAX_DOCUMENT_SIZE = 500_000_000  # Characters or bytes of what cannot be read in pieces.
MAX_JSON_DEPTH = 100
MAX_COLUMNS = 2_000
MAX_GROWTH = 500  # Real posts grow 3 to 20 times when unpacked, and one byte repeated 1,000.
_ALWAYS_UNPACKED, _ALWAYS_DECODED = 40_000_000, 250_000_000


def most_unpacked(packed_size: int) -> int:
    """Return the bytes to which so many compressed ones may unpack."""
    return max(_ALWAYS_UNPACKED, MAX_GROWTH * packed_size)


def most_decoded(file_size: int) -> int:
    """Return the bytes that the cells of Parquet or a workbook may take.

    More than `most_unpacked`, since these formats store a value once however often it occurs.
    """
    return max(_ALWAYS_DECODED, MAX_GROWTH * file_size)


def grows_too_much(limit: int) -> str:
    """Continue a sentence that starts with a file's name."""
    return (
        f"unpacks to more than {limit:,} bytes and {MAX_GROWTH} times its size, which is the "
        "limit. Real posts do not pack so well. If you trust it, save it as uncompressed CSV."
    )
