"""Bytes as lines of text, of bounded length."""

import codecs
import io
from collections.abc import Iterable, Iterator
from itertools import chain

import pandas as pd
import webencodings

from ...utils import flag
from .._source import Source
from ._batches import FIRST_BATCH_ROWS, Batch, batched


def read_lines(file: io.BufferedIOBase, source: Source, max_length: int) -> Iterator[str]:
    """Return the lines with their ends, each as soon as it has arrived."""
    return chain.from_iterable(_line_blocks(file, source, max_length))


def take_head(lines: Iterator[str]) -> list[str]:
    """Take enough lines to tell how the rest are laid out."""
    return next(batched(((line, len(line)) for line in lines), FIRST_BATCH_ROWS))


def plain_batches(lines: Iterable[str], size: int) -> Iterator[Batch]:
    """Take each line that is not blank as a post."""
    posts = ((line.rstrip("\r\n"), len(line)) for line in lines if not line.isspace())
    for texts in batched(posts, size):
        yield Batch(pd.DataFrame({"text": texts}, dtype=object))


def _line_blocks(file: io.BufferedIOBase, source: Source, max_length: int) -> Iterator[list[str]]:
    name = source.options.encoding
    encoding = webencodings.Encoding(name, codecs.lookup(name))
    unfinished: list[str] = []
    length = n_lines = 0
    try:
        blocks, _ = webencodings.iter_decode(
            iter(lambda: file.read1(1 << 16), b""), encoding, errors="strict"
        )
        # The decoder holds back a final "\r" until it is known whether "\n" follows.
        newlines = io.IncrementalNewlineDecoder(None, translate=False)
        for block in map(newlines.decode, blocks):
            # Not str.splitlines, which also splits at characters that posts contain.
            lines = io.StringIO(block, newline="").readlines()
            length += len(lines[0]) if lines else 0
            if length > max_length:
                raise source.error(
                    f"has more than {max_length:,} characters in line {n_lines + 1}, which is "
                    "the limit. Save it with one post per line or row."
                )
            rest = "" if not lines or lines[-1][-1] in "\r\n" else lines.pop()
            if lines:
                lines[0] = "".join([*unfinished, lines[0]])
                unfinished, length = [], len(rest)
                n_lines += len(lines)
                yield lines
            unfinished.append(rest)
    except UnicodeError as error:
        # Some codecs, such as UTF-16 with no byte-order mark, do not say where they stopped.
        read = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
        line = n_lines + read.count(b"\n") + 1
        raise source.error(
            f"is not {name} text (line {line}). Save it as UTF-8, or name its encoding with "
            f'{flag("encoding")}: Excel on Western Windows saves CSV as "cp1252".'
        ) from None
    if last := "".join(unfinished) + newlines.decode("", final=True):
        yield [last]
