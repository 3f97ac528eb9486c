"""Which column holds the text, the label, the id, the time and the author."""

import re
from collections.abc import Iterable
from contextlib import nullcontext, suppress
from typing import Any

import pandas as pd
import pyarrow as pa

from ..decision import as_labels
from ..exceptions import ReadError
from ..utils import flag, listed, quoted, without_styles
from ._cells import nested, python_values, reach_cell
from ._labelling_tools import Tool, find_tool, verdicts
from ._limits import MAX_COLUMNS
from ._source import Source

# Best names first. Names within one string rank the same, so a file with two of them is ambiguous.
_USUAL_NAMES = {
    "text": [
        "full_text",
        "text",
        "body content raw_content message msg tweet post comment tweet_text post_text "
        "comment_text message_text text_content tweet_content post_content",
        "clean_text clean_tweet sentence caption description selftext title",
    ],
    "label": ["label", "labels class", r"\w+_label label_\w+ relevant", "target y category"],
    "id": ["id_str", "id", "tweet_id", "post_id", "message_id", "comment_id", "status_id"],
    "time": ["created_at", "created_utc", "timestamp", "datetime", "date_time", "created",
             "posted_at", "published_at", "published", "date", "time"],
    "author": ["author", "username", "user_name", "screen_name", "user", "account", "handle",
               "sender", "from", "commenter", "author_id", "user_id"],
}  # fmt: skip
_PATTERNS = {
    role: [re.compile(rank.replace(" ", "|")) for rank in ranks]
    for role, ranks in _USUAL_NAMES.items()
}
ROLES = tuple(_USUAL_NAMES)
# Before a question's name, this names a column that no file has: the annotators' verdicts on it.
_VERDICT = "verdict."
# By these, alerts are known in any format that they have been turned into.
_ALERT_FIELDS = {"event", "story", "label", "opened", "reported"}
_GUESS = 'holds alerts of `skthreat watch`, whose "label" is the model\'s own guess'


def name_key(name: object) -> str:
    """Spell "Created At", "createdAt" and "created_at" the same."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", without_styles(str(name)))
    return "_".join(re.findall(r"[^\W_]+", spaced.casefold()))


def roles_named(cells: Iterable[Any], source: Source) -> set[str]:
    """Return the roles for which these cells hold a usual name, or the name that the user gave."""
    keys = {name_key(cell) for cell in cells if isinstance(cell, str) and len(cell) < 200}
    return {
        role
        for role in ROLES
        if any(pattern.fullmatch(key) for pattern in _PATTERNS[role] for key in keys)
        or any(not name.isdecimal() and name_key(name) in keys for name in _chosen(role, source))
        or (role == "text" and name_key(source.options.model_text_column or "text") in keys)
    }


def text_rank(names: Iterable[Any], source: Source) -> int:
    """Return how well the best of these names suits a text column; lower is better."""
    keys = set(map(name_key, names))
    if not keys.isdisjoint(map(name_key, _chosen("text", source))):
        return -1
    fits = [any(map(pattern.fullmatch, keys)) for pattern in _PATTERNS["text"]]
    return [*fits, True].index(True)


def find_columns(
    role: str, rows: pd.DataFrame, source: Source, *, so_far: bool = False
) -> list[str]:
    """Return the columns that the user chose for a role, or else the one with a usual name.

    With `so_far`, a chosen column that these rows lack is left out, since later rows may bring it.
    """
    tool = find_tool(rows)
    asked: list[str] = []
    if tool and role == "label":
        if tool.doubt:
            source.warn(tool.doubt)
        asked = list(dict.fromkeys(question for row in _verdicts(tool, rows) for question in row))
    names: list[str] = []
    for name in (chosen := _chosen(role, source)):
        with suppress(ReadError) if so_far else nullcontext():
            names.append(name if name in asked else find_chosen(name, role, rows, source))
    if tool and role == "label":
        names = names if chosen else _usual_question(asked, source)
    elif not chosen:
        names = list(filter(None, [_usual_column(role, tool, rows, source)]))
    elif _guesses(role, rows).intersection(names):
        source.warn(f"It {_GUESS}. It is taken as true, since that column was chosen.")
    return [_VERDICT + name if name in asked else name for name in dict.fromkeys(names)]


def _usual_question(asked: list[str], source: Source) -> list[str]:
    names = [name for name in asked if roles_named([name], source) <= {"label"}]
    if usual := _best_named("label", names, source):
        return [usual]
    if len(names) > 1:
        raise _ambiguous("label", names, source)
    return names


def _verdicts(tool: Tool, rows: pd.DataFrame) -> list[dict[str, Any]]:
    names = list(rows.columns)
    columns = [map(nested, column_values(rows, name)) for name in names]
    cells = zip(*columns, strict=True)
    return [verdicts(tool, dict(zip(names, row, strict=True))) for row in cells]


def _usual_column(role: str, tool: Tool | None, rows: pd.DataFrame, source: Source) -> str | None:
    own = source.options.model_text_column if role == "text" else None
    if own is not None and (column := column_named(own, rows)):
        return column
    others = _guesses(role, rows).union(tool.own if tool else ())
    names = [name for name in rows.columns if name not in others]
    holder = tool.post if tool else ""
    posts = list(map(nested, column_values(rows, holder))) if holder else []
    fields = list(dict.fromkeys(key for post in posts if isinstance(post, dict) for key in post))
    if field := _best_named(role, fields, source, f"{holder}."):
        return field
    if column := _best_named(role, names, source):
        return column
    if role != "text":
        return None
    if holder:
        names = [f"{holder}.{field}" for field in fields[:MAX_COLUMNS]] or [holder]
    elif not all(map(_is_unnamed, names)):
        return None
    prose = [name for name in names if is_prose(column_values(rows.head(200), name))]
    # In several languages, "data" is a date.
    is_only = len(names) == 1 and names != [holder]
    return (prose or names)[0] if len(prose) == 1 or is_only else None


def _best_named(role: str, names: list[str], source: Source, start: str = "") -> str | None:
    for rank in _ranked(role, names):
        if len(found := [start + name for name in rank]) > 1 and role in ("text", "label"):
            raise _ambiguous(role, found, source)
        if found:
            return found[0]
    return None


def _ranked(role: str, names: Iterable[str]) -> list[list[str]]:
    keys = {name: name_key(name) for name in names}
    return [[name for name in keys if rank.fullmatch(keys[name])] for rank in _PATTERNS[role]]


def _ambiguous(role: str, names: list[str], source: Source) -> Exception:
    return source.error(
        f"has more than one column that could hold the {role}: {listed(names)}. "
        f"Choose one with {flag(role + '_column')}."
        + (" Repeat it for several labels." if role == "label" else "")
    )


def text_values(rows: pd.DataFrame, column: str, source: Source) -> list[Any]:
    """Return the text column, filled in where some rows have their text under another name."""
    *best, alike, weak = _ranked("text", dict.fromkeys([*rows.columns, column]))
    plain = [name for rank in best for name in rank]
    own = name_key(source.options.model_text_column or "") == name_key(column) != "text"
    if source.options.text_column is not None or own or column not in (*plain, *alike, *weak):
        return column_values(rows, column)
    first, *others = dict.fromkeys([*plain, column, *alike])
    values = column_values(rows, first)
    for name in others:
        pairs = list(zip(values, column_values(rows, name), strict=True))
        if name in (*plain, column):
            values = [other if value in (None, "") else value for value, other in pairs]
        # A "comment" that ever stands beside a text is a note on it, not another name for it.
        elif all(value is None or other is None for value, other in pairs):
            values = [other if isinstance(other, str) else value for value, other in pairs]
    return values


def no_such_column(role: str, wanted: str, rows: pd.DataFrame, source: Source) -> Exception:
    """Return the error that shows a user the columns to choose from."""
    if wanted in _guesses(role, rows):
        return source.error(
            f"{_GUESS}. Label the posts first, say with `skthreat review`. If a person has "
            f"checked a column, choose it with {flag('label_column')}."
        )
    names = list(rows.columns)
    if names and len(rows) and all(map(_is_unnamed, names)):
        shown = "It has no header, and its first row is " + listed(rows.iloc[0])
    else:
        shown = f"Its columns are {listed(names)}"
    return source.error(
        f"has no column {quoted(wanted)}. {shown}; choose one by its name or number with "
        f"{flag(role + '_column')}."
    )


def column_values(rows: pd.DataFrame, name: str) -> list[Any]:
    """Return a column as Python values. A name such as "record.text" is a path; see `reach`."""
    if name in rows:
        column = rows[name]
        return python_values(pa.array(column)) if _is_arrow(column) else column.tolist()
    if name.startswith(_VERDICT) and (tool := find_tool(rows)):
        return [row.get(name.removeprefix(_VERDICT)) for row in _verdicts(tool, rows)]
    name, _, path = name.partition(".")
    if name not in rows:
        return [None] * len(rows)
    return [reach_cell(nested(cell), path) for cell in column_values(rows, name)]


def unnamed(position: int) -> str:
    """Return the name of a column that has none, counting from 1."""
    return f"column_{position}"


def is_prose(cells: list[Any]) -> bool:
    """Tell whether most cells hold several words."""
    return 2 * sum(isinstance(cell, str) and len(cell.split()) > 2 for cell in cells) > len(cells)


def are_alert_fields(names: Iterable[Any]) -> bool:
    """Tell whether a record or a table with these names is from `skthreat watch`."""
    return _ALERT_FIELDS.issubset(names)


def _guesses(role: str, rows: pd.DataFrame) -> set[str]:
    """Return the columns that are named like true labels, but that a model filled."""
    is_alerts = role == "label" and are_alert_fields(rows.columns)
    return {"label", "labels"} if is_alerts else set()


def _chosen(role: str, source: Source) -> list[str]:
    chosen = getattr(source.options, f"{role}_column")
    return [] if chosen is None else list(filter(None, map(str, as_labels(chosen))))


def find_chosen(chosen: str, role: str, rows: pd.DataFrame, source: Source) -> str:
    names = list(rows.columns)
    if chosen not in names and chosen.isdecimal() and 1 <= int(chosen) <= len(names):
        return names[int(chosen) - 1]
    if (column := column_named(chosen, rows)) is None:
        raise no_such_column(role, chosen, rows, source)
    return column


def column_named(name: str, rows: pd.DataFrame) -> str | None:
    """Return the column or nested field of this name, in any spelling that only one has."""
    if name in rows or any(value is not None for value in column_values(rows, name)):
        return name
    alike = [column for column in rows if name_key(column) == name_key(name)]
    return alike[0] if len(alike) == 1 else None


def _is_unnamed(name: str) -> bool:
    return re.fullmatch(r"column_\d+", name) is not None


def _is_arrow(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.ArrowDtype)
