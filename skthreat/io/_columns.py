"""Which column holds the text, the label, the id, the time and the author."""

import re
from collections.abc import Iterable
from typing import Any

import pandas as pd
import pyarrow as pa

from ..utils import flag, listed, quoted, without_styles
from ._cells import python_values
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
               "sender", "from", "author_id", "user_id"],
}  # fmt: skip
_PATTERNS = {
    role: [re.compile(rank.replace(" ", "|")) for rank in ranks]
    for role, ranks in _USUAL_NAMES.items()
}
ROLES = tuple(_USUAL_NAMES)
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
        or (
            (chosen := _chosen(role, source))
            and not chosen.isdecimal()
            and name_key(chosen) in keys
        )
    }


def find_column(role: str, rows: pd.DataFrame, source: Source) -> str | None:
    """Return the column that the user chose for a role, or else the one with a usual name."""
    names = list(rows.columns)
    guesses = _guesses(role, rows)
    if chosen := _chosen(role, source):
        column = find_chosen(chosen, role, rows, source)
        if column in guesses:
            source.warn(f"It {_GUESS}. It is taken as true, since that column was chosen.")
        return column
    names = [name for name in names if name not in guesses]
    keys = [name_key(name) for name in names]
    for pattern in _PATTERNS[role]:
        found = [name for name, key in zip(names, keys, strict=True) if pattern.fullmatch(key)]
        if len(found) > 1 and role in ("text", "label"):
            raise source.error(
                f"has more than one column that could hold the {role}: {listed(found)}. "
                f"Choose one with {flag(role + '_column')}."
            )
        if found:
            return found[0]
    if role == "text" and all(map(_is_unnamed, names)):
        prose = [name for name in names if is_prose(column_values(rows, name)[:200])]
        if len(prose) == 1 or len(names) == 1:
            return (prose or names)[0]
    return None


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
    """Return a column as Python values. A name such as "record.text" reaches into objects."""
    name, *path = [name] if name in rows else name.split(".")
    if name not in rows:
        return [None] * len(rows)
    column = rows[name]
    values = python_values(pa.array(column)) if _is_arrow(column) else column.tolist()
    for key in path:
        values = [value.get(key) if isinstance(value, dict) else None for value in values]
    return values


def unnamed(position: int) -> str:
    """Return the name of a column that has none, counting from 1."""
    return f"column_{position}"


def is_prose(cells: list[Any]) -> bool:
    """Tell whether most cells hold several words."""
    return 2 * sum(isinstance(cell, str) and len(cell.split()) > 2 for cell in cells) > len(cells)


def _guesses(role: str, rows: pd.DataFrame) -> set[str]:
    """Return the columns that are named like true labels, but that a model filled."""
    return {"label"} if role == "label" and _ALERT_FIELDS.issubset(rows.columns) else set()


def _chosen(role: str, source: Source) -> str | None:
    chosen = getattr(source.options, f"{role}_column")
    return None if chosen is None else str(chosen)


def find_chosen(chosen: str, role: str, rows: pd.DataFrame, source: Source) -> str:
    names = list(rows.columns)
    if chosen in names or any(value is not None for value in column_values(rows, chosen)):
        return chosen
    if chosen.isdecimal() and 1 <= int(chosen) <= len(names):
        return names[int(chosen) - 1]
    alike = [name for name in names if name_key(name) == name_key(chosen)]
    if len(alike) != 1:
        raise no_such_column(role, chosen, rows, source)
    return alike[0]


def _is_unnamed(name: str) -> bool:
    return re.fullmatch(r"column_\d+", name) is not None


def _is_arrow(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.ArrowDtype)
