"""Telegram Desktop's result.json, of one chat or a whole account."""

from collections.abc import Iterator
from typing import Any

from .._source import Source
from ._post import Export, Post, Record, make_post, paragraphs, texts_at, with_row

_CHAT_LISTS = ("chats", "left_chats")


def _matches(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    if any(isinstance(value.get(key), dict) and "list" in value[key] for key in _CHAT_LISTS):
        return True
    return {"type", "id"} <= value.keys() and isinstance(value.get("messages"), list)


def _posts(export: Record, source: Source) -> Iterator[tuple[Record, Post]]:
    chats = [chat for key in _CHAT_LISTS for chat in export.get(key, {}).get("list", [])]
    for chat in [export, *chats]:
        for message in chat.get("messages", []):
            id = f"{chat['id']}/{message['id']}"  # Each chat counts its messages from 1.
            if message.get("type") == "service":
                source.count("service messages left out", f"id {id!r}")
                continue
            if "rich_message" in message:
                text = "\n".join(filter(None, _blocks(message["rich_message"])))
            else:
                text = _inline(message.get("text", ""))
            text = paragraphs([text, *texts_at(message, "poll.question", "poll.answers.text")])
            # `date` is the exporter's local time, with no zone.
            time = message.get("date_unixtime")
            if time is None:
                source.count("times taken as UTC, as the export names no zone", f"id {id!r}")
                time = message.get("date")
            post = make_post(text, id, time, message.get("from") or message.get("from_id"))
            yield with_row(post, {"chat": chat.get("name")} | message)


def _inline(piece: Any) -> str:
    """Join pieces of formatted text, and show the target of each link that hides one."""
    if isinstance(piece, str):
        return piece
    if isinstance(piece, list):
        return "".join(map(_inline, piece))
    text = _inline(piece.get("text", ""))
    return f"{text} ({piece['href']})" if piece.get("href", text) != text else text


def _blocks(node: Any) -> Iterator[str]:
    """Yield the text of each paragraph, list item and table cell of a rich message."""
    if isinstance(node, dict):
        if "text" in node:
            yield _inline(node)
        node = [child for key, child in node.items() if key != "text"]
    if isinstance(node, list):
        for child in node:
            yield from _blocks(child)


TELEGRAM = Export("a Telegram export", _matches, _posts)
