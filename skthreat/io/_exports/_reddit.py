"""Reddit's comments and submissions, as in the Pushshift and Arctic Shift dumps."""

from collections.abc import Iterator
from typing import Any

from .._source import Source
from ._post import Export, Post, Record, make_post

_PLACEHOLDERS = (None, "", "[deleted]", "[removed]")


def _matches(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and {"subreddit", "created_utc"} <= value.keys()
        and ("body" in value or "title" in value)
        and "text" not in value  # Then someone has already chosen the text.
    )


def _posts(record: Record, source: Source) -> Iterator[tuple[Record, Post]]:
    parts: list[Any] = [record.get(key) for key in ("title", "selftext", "body")]
    if record.get("is_self") is False:  # Then `url` is what was shared, not the post's own address.
        parts.append(record.get("url"))
    text = "\n\n".join(part for part in parts if part not in _PLACEHOLDERS)
    author = None if record.get("author") in _PLACEHOLDERS else record["author"]
    yield record, make_post(text, record.get("id"), record.get("created_utc"), author)


REDDIT = Export("a Reddit dump", _matches, _posts)
