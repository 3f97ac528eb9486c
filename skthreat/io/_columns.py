"""Which column holds the text, the label, the id, the time and the author."""

import re
from collections.abc import Iterable
from typing import Any

import pandas as pd
import pyarrow as pa

from ..decision import as_labels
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
        or any(not name.isdecimal() and name_key(name) in keys for name in _chosen(role, source))
        or (role == "text" and name_key(source.options.model_text_column or "text") in keys)
    }


def find_columns(role: str, rows: pd.DataFrame, source: Source) -> list[str]:
    """Return the columns that the user chose for a role, or else the one with a usual name."""
    chosen = [find_chosen(name, role, rows, source) for name in _chosen(role, source)]
    if _guesses(role, rows).intersection(chosen):
        source.warn(f"It {_GUESS}. It is taken as true, since that column was chosen.")
    return list(dict.fromkeys(chosen or filter(None, [_usual_column(role, rows, source)])))


def _usual_column(role: str, rows: pd.DataFrame, source: Source) -> str | None:
    own = source.options.model_text_column if role == "text" else None
    if own is not None and (column := column_named(own, rows)):
        return column
    names, guesses = list(rows.columns), _guesses(role, rows)
    names = [name for name in names if name not in guesses]
    keys = [name_key(name) for name in names]
    for pattern in _PATTERNS[role]:
        found = [name for name, key in zip(names, keys, strict=True) if pattern.fullmatch(key)]
        if len(found) > 1 and role in ("text", "label"):
            raise source.error(
                f"has more than one column that could hold the {role}: {listed(found)}. "
                f"Choose one with {flag(role + '_column')}."
                + (" Repeat it for several labels." if role == "label" else "")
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
    is_alerts = role == "label" and _ALERT_FIELDS.issubset(rows.columns)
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
