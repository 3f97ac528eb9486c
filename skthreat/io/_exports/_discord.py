"""DiscordChatExporter's JSON. Its CSV is an ordinary table."""

from collections.abc import Iterator
from typing import Any

from .._source import Source
from ._post import Export, Post, Record, make_post, with_row

# The exporter takes Discord's message types 1 to 18 for notices. It names some, and numbers others.
_NOTICES = {
    *map(str, range(1, 19)),
    *("RecipientAdd", "RecipientRemove", "Call", "ChannelNameChange", "ChannelIconChange"),
    *("ChannelPinnedMessage", "GuildMemberJoin", "ThreadCreated"),
}


def _matches(value: Any) -> bool:
    return isinstance(value, dict) and {"guild", "channel", "messages"} <= value.keys()


def _posts(export: Record, source: Source) -> Iterator[tuple[Record, Post]]:
    for message in export["messages"]:
        if message.get("type") in _NOTICES:
            source.count("system notices left out", f"id {message.get('id')!r}")
            continue
        text = "\n".join(filter(None, _parts(message)))
        author = (message.get("author") or {}).get("name")
        yield with_row(
            make_post(text, message.get("id"), message.get("timestamp"), author), message
        )


def _parts(message: Record) -> Iterator[str | None]:
    content = message.get("content") or ""
    yield content
    for embed in message.get("embeds") or []:
        yield from (embed.get("title"), embed.get("description"))
        for field in embed.get("fields") or []:
            yield from (field.get("name"), field.get("value"))
        if (embed.get("url") or "") not in content:
            yield embed["url"]
    if forwarded := message.get("forwardedMessage"):
        yield from _parts(forwarded)


DISCORD = Export("a Discord export", _matches, _posts)
