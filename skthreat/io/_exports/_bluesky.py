"""Events of Bluesky's Jetstream, in both of its protocols."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from .._source import Source
from ._post import WRONG_LAYOUT, Export, Post, Record, make_post, paragraphs, shown_link, texts_at

POSTS, REPOSTS = "app.bsky.feed.post", "app.bsky.feed.repost"

_V2_PREFIX = "network.bsky.jetstream.subscribeEvents#"
# Of images, a gallery and a video; under "media" if the post also quotes one.
_ALT_TEXTS = [
    f"{embed}.{alt}"
    for embed in ("embed", "embed.media")
    for alt in ("images.alt", "items.alt", "alt")
]


def flat_event(message: Record) -> Record:
    """Return an event of either protocol with its `kind`, and a commit's fields at the top."""
    if message.get("$type") == "message":
        event = message["payload"]
        return event | {"kind": event["$type"].removeprefix(_V2_PREFIX)}
    return message | message["commit"] if message["kind"] == "commit" else message


def record_uri(event: Record) -> str:
    return f"at://{event['did']}/{event['collection']}/{event['rkey']}"


def bluesky_post(event: Record) -> Post | None:
    """Return the post that a flat event creates or edits, if it does."""
    if event.get("collection") != POSTS or event["operation"] == "delete":
        return None
    record = event["record"]
    text = record["text"]
    # Nobody validates records, and a broken link must not hide a post's text.
    with suppress(*WRONG_LAYOUT):
        text = _with_real_links(text, record.get("facets"))
    with suppress(*WRONG_LAYOUT):
        text = _with_card(text, record.get("embed"))
    text = paragraphs([text, *texts_at(record, *_ALT_TEXTS)]) if isinstance(text, str) else text
    return make_post(text, record_uri(event), record.get("createdAt"), event["did"])


def _with_real_links(text: str, facets: list[Record] | None) -> str:
    if not facets:
        return text
    links = sorted(
        (facet["index"]["byteStart"], facet["index"]["byteEnd"], feature["uri"])
        for facet in facets
        for feature in facet["features"]
        if "uri" in feature
    )
    content, pieces, done = text.encode(), [], 0
    for start, end, uri in links:
        if done <= start <= end:
            pieces += [content[done:start].decode(), shown_link(content[start:end].decode(), uri)]
            done = end
    return "".join([*pieces, content[done:].decode()])


def _with_card(text: str, embed: Record | None) -> str:
    card = embed and embed.get("media", embed).get("external")
    if not card:
        return text
    parts = (card.get(key) for key in ("title", "description", "uri"))
    return "\n".join(filter(None, [text, *(part for part in parts if part and part not in text)]))


def _matches(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    payload = value.get("payload")
    return ("time_us" in value and "did" in value and "kind" in value and "text" not in value) or (
        isinstance(payload, dict) and str(payload.get("$type")).startswith(_V2_PREFIX)
    )


def _posts(message: Record, source: Source) -> Iterator[tuple[Record, Post]]:
    event = flat_event(message)
    if post := bluesky_post(event):
        yield message, post
    else:
        source.count("events that hold no post left out", f"kind {event['kind']!r}")


BLUESKY = Export("a Jetstream event", _matches, _posts)
