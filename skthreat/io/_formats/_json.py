"""JSON Lines and JSON documents, as records."""

import json
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd

from ...utils import flag, listed, quoted
from .._cells import reach
from .._columns import ROLES, are_alert_fields, roles_named, text_rank
from .._exports import Export, Record, find_export
from .._labelling_tools import find_tool
from .._limits import MAX_COLUMNS, MAX_DOCUMENT_SIZE
from .._parse_json import ASSIGNMENT, parse_document, parse_json
from .._source import Source
from ._batches import AHEAD_CHARACTERS, AHEAD_ROWS, MAY_GAIN_COLUMNS, Batch, batched
from ._grid import check_width

Value = tuple[int, Any, int]  # The line on which it starts, the value, and its length as text.
Row = tuple[Any, int]  # A record, or an export's record and post, and its length.

_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[{\]]|\[\s*"[^"]*"\s*[,\]]|window\.YTD\.)')


def is_json(head: list[str]) -> bool:
    """Tell JSON from posts that merely start with a bracket."""
    return _JSON_START.match("".join(line[:1000] for line in head)) is not None


def json_batches(
    head: list[str], rest: Iterator[str], source: Source, size: int, ready: Iterable[None]
) -> Iterator[Batch]:
    """Read one value per line or one document, whichever the first lines show.

    While the input is `ready`, rows are read ahead, and every batch gets all their fields.
    """
    lines = chain(head, rest)
    values = _documents(lines, source) if _is_document(head) else _line_values(lines, source)
    opening = list(islice(values, 2))
    if not opening:
        raise source.error("has no line of valid JSON.")
    values, has_ended = chain(opening, values), False
    export = find_export([value for _, value, _ in opening], source)
    if not export and len(opening) == 1:
        line, value, length = opening[0]
        values = iter([(line, _unwrapped(value, source), length)])

    def to_the_end() -> Iterator[Row]:
        nonlocal has_ended
        yield from _export_posts(values, export, source) if export else _records(values, source)
        has_ended = True

    rows = to_the_end()
    ahead = deque(_read_ahead(rows, ready))
    names = list(dict.fromkeys(chain.from_iterable(row[0] if export else row for row, _ in ahead)))
    freed = (ahead.popleft() for _ in range(len(ahead)))
    for batch in batched(chain(freed, rows), size):
        table = _frame([record for record, _ in batch] if export else batch, names, source)
        table.attrs[MAY_GAIN_COLUMNS] = not has_ended
        yield Batch(table, [post for _, post in batch] if export else None)


def _read_ahead(rows: Iterator[Row], ready: Iterable[None]) -> Iterator[Row]:
    characters = 0
    # One row more than the bound, to see the end of a file that is just within it.
    for _, row in zip(islice(ready, AHEAD_ROWS + 1), rows, strict=False):
        yield row
        if (characters := characters + row[1]) > AHEAD_CHARACTERS:
            return


def _is_document(head: list[str]) -> bool:
    first, *others = [line.strip() for line in head if not line.isspace()]
    if ASSIGNMENT.match(first):
        return True
    if others and _is_whole(first):
        return False
    # A broken first line does not make a document of JSON Lines.
    return first[0] == "[" or not (others and others[0][0] == "{" and _is_whole(others[0]))


def _is_whole(line: str) -> bool:
    try:
        parse_json(line)
    except ValueError:
        return False
    return True


def _documents(lines: Iterable[str], source: Source) -> Iterator[Value]:
    parts, length = [], 0
    for batch in batched(((line, len(line)) for line in lines), 10_000):
        parts.append("".join(batch))
        length += len(parts[-1])
        if length > MAX_DOCUMENT_SIZE:
            raise source.error(
                f"is one JSON document of more than {MAX_DOCUMENT_SIZE:,} characters, which is "
                "the limit. Export it in parts, or as JSON Lines."
            )
    try:
        value = parse_document("".join(parts))
    except ValueError as error:
        raise source.error(
            f"is broken at line {getattr(error, 'lineno', 1)}: {_cause(error)}. Mend it or export "
            f"it again; if it is another kind of file, say which with {flag('format')}."
        ) from None
    del parts
    yield 1, value, 0


def _line_values(lines: Iterable[str], source: Source) -> Iterator[Value]:
    for number, line in enumerate(lines, start=1):
        if not line.isspace():
            try:
                value = parse_json(line)
            except ValueError as error:
                source.broken(f"line {number}", _cause(error))
            else:
                yield number, value, len(line)


def _cause(error: ValueError) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"it is not valid JSON ({error.msg.removesuffix(' at')}, column {error.colno})"
    return str(error)


def _export_posts(values: Iterable[Value], export: Export, source: Source) -> Iterator[Row]:
    for line, value, length in values:
        try:
            pairs = list(export.posts(value, source))
        except (AttributeError, LookupError, TypeError):
            source.broken(f"line {line}", f"it is not laid out like {export.name}")
        else:
            for pair in pairs:
                yield pair, length // len(pairs)


def _unwrapped(value: Any, source: Source) -> Any:
    """Find the posts in a document that is one object."""
    # An alert lists its story's posts, but is one row by itself as it is among others.
    if not isinstance(value, dict) or not value or are_alert_fields(value):
        return value
    if isinstance(names := value.get("columns"), list) and _is_list_of(list, value.get("data")):
        rows = value["data"]  # As pandas writes with orient="split".
        if all(len(cells) == len(names) for cells in rows):
            return [dict(zip(map(str, names), cells, strict=True)) for cells in rows]
    if not _is_list_of(list, list(value.values())) and _is_one_task(value):
        return value
    if "." in str(source.options.text_column):
        return _along_path(value, source)
    lists = [key for key, items in value.items() if items and _is_list_of(dict, items)]
    of_posts = [key for key in lists if "text" in roles_named(value[key][0], source)]
    # A video's chapters have a "title", and its comments a "text".
    ranks = {key: text_rank(value[key][0], source) for key in of_posts}
    best = min(ranks.values(), default=0)
    of_posts = [key for key in of_posts if ranks[key] == best]
    if not of_posts and "text" in roles_named(value, source):
        return _by_rows(value, source) or value
    if of_posts and "text" in roles_named(value, source):
        source.warn(f"read the posts under {listed(of_posts)}, and left out the text beside them.")
    if lists:
        return value[_only_list(of_posts or lists, source)]
    items = list(value.values())
    if all(isinstance(item, dict) and "text" in roles_named(item, source) for item in items[:9]):
        return items
    return _by_rows(value, source) if _is_list_of(list, items) else value


def _is_one_task(value: Record) -> bool:
    """Tell one post of a labelling tool, whose lists hold options and answers."""
    tool = find_tool(pd.DataFrame([value])) if len(value) <= MAX_COLUMNS else None
    return tool is not None and not isinstance(value.get(tool.post), list)


def _along_path(document: Record, source: Source) -> Any:
    """Find the list that the path of the text column passes through, or starts from."""
    path = str(source.options.text_column)
    steps = path.split(".")
    holder: Any = document
    for depth, step in enumerate(steps[:-1], start=1):
        holder = holder.get(step) if isinstance(holder, dict) else None
        if holder and _is_list_of(dict, holder) and not steps[depth].isdecimal():
            start = ".".join([*steps[:depth], ""])
            for option in (f"{role}_column" for role in ROLES):
                setattr(source.options, option, _without(start, getattr(source.options, option)))
            return holder
    if path in document or reach(document, path):
        return document
    lists = [key for key, items in document.items() if _is_list_of(dict, items)]
    lists = [key for key in lists if reach(document[key], path)]
    return document[_only_list(lists, source)] if lists else document


def _without(start: str, chosen: Any) -> Any:
    if isinstance(chosen, list | tuple):
        return [_without(start, name) for name in chosen]
    return chosen.removeprefix(start) if isinstance(chosen, str) else chosen


def _only_list(keys: list[str], source: Source) -> str:
    if len(keys) > 1:
        raise source.error(
            f"has more than one list that could hold the posts: {listed(keys)}. Choose one with "
            f"{flag('text_column')} and a path such as {quoted(keys[0] + '.text')}."
        )
    return keys[0]


def _by_rows(columns: Record, source: Source) -> list[Record]:
    """Turn {"text": ["a"]}, or {"text": {"0": "a"}} as pandas writes it, into records."""
    if _is_list_of(list, list(columns.values())):
        columns = {name: dict(enumerate(cells)) for name, cells in columns.items()}
    elif not _is_list_of(dict, list(columns.values())):
        return []
    check_width(len(columns), source)
    keys = dict.fromkeys(chain.from_iterable(columns.values()))
    return [{name: cells.get(key) for name, cells in columns.items()} for key in keys]


def _is_list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, kind) for item in value)


def _records(values: Iterable[Value], source: Source) -> Iterator[Row]:
    for line, value, length in values:
        if isinstance(value, dict):
            yield value, length
            continue
        items = value if isinstance(value, list) else [value]
        for number, item in enumerate(items, start=1):
            if isinstance(item, dict | str):
                yield item if isinstance(item, dict) else {"text": item}, length // len(items)
            else:
                source.broken(f"line {line}, item {number}", "it is neither an object nor a text")


def _frame(records: list[Record], known: list[str], source: Source) -> pd.DataFrame:
    names = dict.fromkeys(chain(known, *records))
    check_width(len(names), source)
    columns = {
        name: np.fromiter((record.get(name) for record in records), object, len(records))
        for name in names
    }
    return pd.DataFrame(columns, index=range(len(records)), dtype=object, copy=False)
