"""Posts of X: the rules for their full text, and replies of its API as twarc saves them."""

import re
from collections.abc import Iterator
from typing import Any

from ...utils import listed
from .._source import Source
from ._post import Export, Post, Record, make_post, with_row

# X escapes only these. html.unescape would also turn the "&copy=1" of a link into "©=1".
_ESCAPES = {"&amp;": "&", "&lt;": "<", "&gt;": ">"}
_ESCAPE_OR_LINK = re.compile("|".join([*_ESCAPES, r"https?://t\.co/[A-Za-z0-9]+"]))
_OWN_FIELDS = {"__twarc", "edit_history_tweet_ids", "edit_history_post_ids", "referenced_tweets",
               "referenced_posts", "note_tweet", "note_post", "id_str"}  # fmt: skip


def x_post(tweet: Record, includes: Record | None = None) -> Post:
    """Return a post of either version of the API, given the `includes` that came with it."""
    includes = includes or {}
    return _post(tweet, _by_id(includes, "users"), _by_id(includes, "tweets", "posts"))


def x_text(tweet: Record) -> str:
    """Return a post's own text: whole, unescaped once, and with real links for t.co's."""
    whole = _first(tweet, "note_tweet", "note_post", "extended_tweet") or tweet
    links = {
        link["url"]: link["expanded_url"]
        for holder in (tweet, whole)
        for kind in ("urls", "media")
        for link in (holder.get("entities") or {}).get(kind) or []
        if link.get("url") and link.get("expanded_url")
    }
    swaps = _ESCAPES | links
    text = _first(whole, "full_text", "text") or ""
    return _ESCAPE_OR_LINK.sub(lambda found: swaps.get(found[0], found[0]), text)


def _post(tweet: Record, users: dict[str, Record], tweets: dict[str, Record]) -> Post:
    # A retweet's own text is cut short.
    original = tweet.get("retweeted_status") or tweet
    for reference in _first(tweet, "referenced_tweets", "referenced_posts") or []:
        if reference.get("type") == "retweeted":
            referenced = tweets.get(reference.get("id"), reference)
            original = referenced if "text" in referenced else original
    user = _first(tweet, "author", "user") or users.get(tweet.get("author_id", ""))
    name = _first(user, "username", "screen_name") if isinstance(user, dict) else user
    id, author = _first(tweet, "id_str", "id"), name or tweet.get("author_id")
    return make_post(x_text(original), id, tweet.get("created_at"), author)


def _first(record: Record, *keys: str) -> Any:
    return next((record[key] for key in keys if record.get(key)), None)


def _by_id(includes: Record, *keys: str) -> dict[str, Record]:
    return {item["id"]: item for item in _first(includes, *keys) or []}


def _is_tweet(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and ("text" in value or "full_text" in value)
        and not _OWN_FIELDS.isdisjoint(value)
    )


def _matches(value: Any) -> bool:
    if isinstance(value, dict) and isinstance(data := value.get("data"), dict | list):
        first = data[0] if isinstance(data, list) and data else data
        return _is_tweet(first) or not value.keys().isdisjoint(
            ["includes", "__twarc", "matching_rules"]
        )
    return _is_tweet(value[0] if isinstance(value, list) and value else value)


def _posts(reply: Any, source: Source) -> Iterator[tuple[Record, Post]]:
    if isinstance(reply, list):
        yield from ((tweet, x_post(tweet)) for tweet in reply)
    elif "data" in reply:
        includes, data = reply.get("includes") or {}, reply["data"]
        users, tweets = _by_id(includes, "users"), _by_id(includes, "tweets", "posts")
        for tweet in data if isinstance(data, list) else [data]:
            yield with_row(_post(tweet, users, tweets), tweet)
    elif "text" in reply or "full_text" in reply:
        yield reply, x_post(reply)
    else:
        source.count("replies of the API that hold no post left out", f"keys {listed(reply)}")


X_API = Export("a reply of X's API", _matches, _posts)
