"""The archive that X gives an account's owner: tweets.js, and the files beside it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .._limits import MAX_DOCUMENT_SIZE
from .._parse_json import parse_document
from .._source import Source
from ._post import Export, Post, Record, parse_time, with_row
from ._x import x_post, x_text


def _matches(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, dict) and isinstance(first.get("tweet"), dict)


def _posts(items: list[Record], source: Source) -> Iterator[tuple[Record, Post]]:
    accounts = _beside(source, "account.js", "account")
    author = accounts[0].get("username") if accounts else None
    # A long post is cut short in tweets.js. Only the time and the start tie it to its full text.
    notes = {
        time.replace(microsecond=0): _note_text(note.get("core") or {})
        for note in _beside(source, "note-tweet.js", "noteTweet")
        if (time := parse_time(note.get("createdAt")))
    }
    for item in items:
        tweet = item.get("tweet", item)
        post = x_post(tweet)
        text = notes.get(post.time, "") if post.time else ""
        if text and text[:20] in post.text:
            post = post._replace(text=post.text.replace(x_text(tweet), text, 1))
        yield with_row(post._replace(author=post.author or author), tweet)


def _note_text(core: Record) -> str:
    links = [
        {"url": link.get("shortUrl"), "expanded_url": link.get("expandedUrl")}
        for link in core.get("urls") or []
    ]
    return x_text({"text": core.get("text"), "entities": {"urls": links}})


def _beside(source: Source, name: str, key: str) -> list[Record]:
    path = Path(source.name).with_name(name)
    if not source.name.lower().endswith(".js") or not path.is_file():
        return []
    try:
        if path.stat().st_size > MAX_DOCUMENT_SIZE:
            raise ValueError("too large")
        return [dict(item[key]) for item in parse_document(path.read_text(encoding="utf-8-sig"))]
    except (ValueError, LookupError, TypeError):
        source.warn(f"{name} beside it cannot be read, and was not used.")
        return []


X_ARCHIVE = Export("X's archive", _matches, _posts)
