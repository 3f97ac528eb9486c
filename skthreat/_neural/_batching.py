"""Token sequences into windows and batches, with as little padding as possible."""

from collections.abc import Callable, Collection, Iterator, Sequence, Sized
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..utils import Rows

Tokens = Sequence[int]
Item = TypeVar("Item")
PADDING = -1


def split_into_windows(
    sequences: Sequence[Sequence[Item]], width: int
) -> tuple[list[Sequence[Item]], Rows]:
    """Return windows that cover every token, and the index of each sequence's first window.

    Windows overlap by an eighth or more, so that a phrase on a boundary is whole in one of them.
    """
    overlap = width // 8
    windows: list[Sequence[Item]] = []
    firsts = np.empty(len(sequences), dtype=np.intp)
    for row, tokens in enumerate(sequences):
        firsts[row] = len(windows)
        if len(tokens) <= width:
            windows.append(tokens)
            continue
        count = -(-(len(tokens) - overlap) // (width - overlap))
        step = -(-(len(tokens) - overlap) // count)
        windows += [tokens[part * step : (part + 1) * step + overlap] for part in range(count)]
    return windows, firsts


def both_ends(tokens: Tokens, width: int) -> Tokens:
    """Shorten a sequence for training: a post's point is usually at its start or its end."""
    if len(tokens) <= width:
        return tokens
    tail = width // 3
    return [*tokens[: width - tail], *tokens[len(tokens) - tail :]]


def lengths_of(sequences: Collection[Sized]) -> Rows:
    return np.fromiter(map(len, sequences), dtype=np.intp, count=len(sequences))


def power_of_two(size: Any) -> Any:
    """Round a size, or an array of sizes, up to a power of two."""
    return 2 ** np.ceil(np.log2(np.maximum(size, 1))).astype(np.intp)


def batches_by_length(
    lengths: Rows, max_tokens: int, group: Callable[[Rows], Rows] = power_of_two
) -> Iterator[tuple[Rows, int]]:
    """Yield rows and the width to pad them to, longest first and within `max_tokens` a batch.

    A row's width, `group(length)`, depends on that row alone and never on its batch.
    """
    widths = group(lengths)
    for width in np.unique(widths)[::-1]:
        rows = np.flatnonzero(widths == width)
        n_batches = -(-len(rows) // max(max_tokens // width, 1))
        yield from ((part, int(width)) for part in np.array_split(rows, n_batches))


def pad(sequences: Sequence[Tokens], rows: Rows, width: int) -> NDArray[np.int32]:
    """Return the chosen sequences as one matrix, filled up with `PADDING`."""
    chosen = [sequences[row] for row in rows]
    ids = np.full((len(chosen), width), PADDING, dtype=np.int32)
    for line, tokens in zip(ids, chosen, strict=True):
        line[: len(tokens)] = tokens
    return ids
