"""The record of one post, and what every export's reader has in common."""

from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

from .._cells import reach
from .._source import Source

Record = dict[str, Any]

# What reading a service's JSON raises where it is not as the service documents it.
WRONG_LAYOUT = (AttributeError, LookupError, TypeError, ValueError)

# X and Reddit escape only these. html.unescape would also turn the "&copy=1" of a link into "©=1".
ESCAPES = {"&amp;": "&", "&lt;": "<", "&gt;": ">"}


class Post(NamedTuple):
    """One post, with the fields that `read_posts` gives as columns.

    Attributes
    ----------
    text : str
        The whole text, with real links in place of shortened or hidden ones. Alt text, a poll's
        options and a quoted post follow it.
    id : str or None
        The service's id for the post, exact.
    time : datetime or None
        When it was posted, in UTC.
    author : str or None
        The account's name, or its id where the name is not given.
    """

    text: str
    id: str | None = None
    time: datetime | None = None
    author: str | None = None


class Export(NamedTuple):
    """A service's layout: how to recognise a JSON value of it, and its rows and posts."""

    name: str
    matches: Callable[[Any], bool]
    posts: Callable[[Any, Source], Iterator[tuple[Record, Post]]]


def make_post(text: str, id: Any, time: Any, author: Any) -> Post:
    """Build a post from a service's fields, whichever JSON types it gave them."""
    if not isinstance(text, str):
        raise TypeError(f"A post's text is a string, not {type(text).__name__}.")
    return Post(text, _optional_text(id), parse_time(time), _optional_text(author))


def parse_time(value: Any) -> datetime | None:
    """Read a Unix time, ISO 8601 or the form of X's older API. Anything else is None."""
    text = str(value)
    try:
        if text.replace(".", "", 1).isdecimal():
            # From eleven digits on, each further three are a finer unit than seconds.
            finer = max(len(text.partition(".")[0]) - 8, 0) // 3
            return datetime.fromtimestamp(float(text) / 1000**finer, UTC)
        time = datetime.fromisoformat(text) if text[:1].isdecimal() else parsedate_to_datetime(text)
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError, OSError):
        return None


def texts_at(value: Any, *paths: str) -> list[str]:
    """Return the texts that some paths lead to. A part that is malformed hides no other."""
    return [text for path in paths for text in reach(value, path) if isinstance(text, str)]


def paragraphs(parts: Iterable[str | None]) -> str:
    """Join the parts of a post, each once, so that no sentence runs from one into the next."""
    return "\n\n".join(dict.fromkeys(filter(None, parts)))


def shown_link(label: str, target: str) -> str:
    """Return a link's target, after its label unless that is only the target cut short."""
    start = label.rstrip(".…").removeprefix("www.")
    address = target.partition("://")[2].removeprefix("www.")
    is_address = "." in start and (address.startswith(start) or target.startswith(start))
    return target if is_address or not label or label == target else f"{label} ({target})"


def with_row(post: Post, message: Record) -> tuple[Record, Post]:
    """Make the row of a post that is nested in a document: its fields, then the message's own."""
    row = post._asdict()
    for name, value in message.items():
        if name not in row and not isinstance(value, dict | list):
            row[name] = value
    return row, post


def _optional_text(value: Any) -> str | None:
    return None if value is None else str(value)
