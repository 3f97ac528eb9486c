"""Text files whose lines carry more than a post: fastText's labels, and WhatsApp's chats."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import pandas as pd

from .._source import Source
from ._batches import Batch, batched

Rows = Iterator[tuple[list[Any], int]]  # Each with its length.

# fastText takes a label anywhere in the line. With a comma, it is a cell of a table.
_LABEL = re.compile(r"(?<!\S)__label__([^\s,]++)(?!\S)\s*")
# Android writes "1/4/26, 7:03 PM - ", and iOS "[1/4/26, 7:03:00 PM] ", in the phone's own style.
_STAMP = re.compile(
    r"[\u200e\u200f]*+(?P<bracket>\[)?(?P<date>\d{1,4}[./-]\d\d?[./-]\d{1,4})[,.]?\s"
    r"(?P<clock>\d\d?[:.]\d\d(?:[:.]\d\d)?)(?:\s?(?P<half>[ap])\.?\s?m\.?)?(?(bracket)\]| -) ",
    re.IGNORECASE,
)
_AUTHOR = re.compile(r"(.{1,100}?):(?: |$)")


def find_line_reader(
    head: list[str], source: Source
) -> Callable[[Iterable[str], Source, int], Iterator[Batch]] | None:
    """Return the reader that the first lines call for, unless the user has described a table."""
    options = source.options
    is_numbered = any(str(name).isdecimal() for name in (options.text_column, options.label_column))
    if options.separator or options.header is not None or is_numbered:
        return None
    lines = [line.rstrip("\r\n") for line in head if not line.isspace()]
    if 2 * sum(bool(_LABEL.search(_unquoted(line))) for line in lines) > len(lines):
        return partial(_batches, _labelled_lines, ["text", "label"])
    messages = [line[stamp.end() :] for line in lines if (stamp := _STAMP.match(line))]
    if _STAMP.match(lines[0]) and 2 * len(list(filter(_AUTHOR.match, messages))) >= len(messages):
        return partial(_batches, _messages, ["text", "time", "author"])
    return None


def _batches(
    parse: Callable[[Iterable[str], Source], Rows],
    names: list[str],
    lines: Iterable[str],
    source: Source,
    size: int,
) -> Iterator[Batch]:
    for rows in batched(parse((line.rstrip("\r\n") for line in lines), source), size):
        yield Batch(pd.DataFrame(rows, columns=names, dtype=object))


def _labelled_lines(lines: Iterable[str], source: Source) -> Rows:
    for line in map(_unquoted, lines):
        if line.strip():
            yield [_LABEL.sub("", line).strip(), _LABEL.findall(line) or None], len(line)


def _unquoted(line: str) -> str:
    """Undo the quotes that a writer of CSV puts around a line with a comma."""
    is_quoted = line.startswith('"__label__') and line.endswith('"')
    return line[1:-1].replace('""', '"') if is_quoted else line


def _messages(lines: Iterable[str], source: Source) -> Rows:
    source.may_lack_times = True
    for number, stamp, parts in _stamped(lines):
        if not (author := _AUTHOR.match(parts[0])):
            source.count("system notices left out", f"line {number}")
            continue
        text = "\n".join([parts[0][author.end() :], *parts[1:]]).rstrip("\n")
        half = f" {stamp['half'].upper()}M" if stamp["half"] else ""
        time = f"{stamp['date']} {stamp['clock'].replace('.', ':')}{half}"
        yield [text, time, author[1]], len(text)


def _stamped(lines: Iterable[str]) -> Iterator[tuple[int, re.Match[str], list[str]]]:
    """Yield each message's line number, its date, and its lines up to the next date."""
    message = None
    for number, line in enumerate(lines, start=1):
        if stamp := _STAMP.match(line):
            if message:
                yield message
            message = number, stamp, [line[stamp.end() :]]
        elif message:
            message[2].append(line)
    if message:
        yield message
