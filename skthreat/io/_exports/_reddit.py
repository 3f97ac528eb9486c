"""Reddit's comments and submissions, as in the Pushshift and Arctic Shift dumps."""

import re
from collections.abc import Iterator
from typing import Any

from .._cells import reach
from .._source import Source
from ._post import ESCAPES, Export, Post, Record, make_post, paragraphs, texts_at

_PLACEHOLDERS = (None, "", "[deleted]", "[removed]")
_ESCAPE = re.compile("|".join(ESCAPES))


def _matches(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and {"subreddit", "created_utc"} <= value.keys()
        and ("body" in value or "title" in value)
        and "text" not in value  # Then someone has already chosen the text.
    )


def _posts(record: Record, source: Source) -> Iterator[tuple[Record, Post]]:
    originals = reach(record, "crosspost_parent_list")
    parts = [part for item in (record, *originals) for part in _parts(item)]
    text = paragraphs(part for part in parts if part not in _PLACEHOLDERS)
    text = _ESCAPE.sub(lambda found: ESCAPES[found[0]], text)
    author = None if record.get("author") in _PLACEHOLDERS else record["author"]
    if record.get("permalink"):
        record = record | {"permalink": _absolute(record["permalink"])}
    yield record, make_post(text, record.get("id"), record.get("created_utc"), author)


def _parts(record: Record) -> list[Any]:
    parts = [record.get(key) for key in ("title", "selftext", "body")]
    # Then `url` is what was shared, not the post's own address.
    if record.get("is_self") is False and record.get("url"):
        parts.append(_absolute(record["url"]))
    if "title" in record:
        parts += texts_at(record, "gallery_data.items.caption", "poll_data.options.text")
    return parts


def _absolute(link: str) -> str:
    return f"https://www.reddit.com{link}" if link.startswith("/") else link


REDDIT = Export("a Reddit dump", _matches, _posts)
