"""Posts of X: the rules for their full text, and replies of its API as twarc saves them."""

import re
from collections.abc import Iterator
from typing import Any

from ...utils import listed
from .._cells import as_list, reach
from .._source import Source
from ._post import ESCAPES, Export, Post, Record, make_post, paragraphs, texts_at, with_row

_ESCAPE_OR_LINK = re.compile("|".join([*ESCAPES, r"https?://t\.co/[A-Za-z0-9]+"]))
_OWN_FIELDS = {"__twarc", "edit_history_tweet_ids", "edit_history_post_ids", "referenced_tweets",
               "referenced_posts", "note_tweet", "note_post", "id_str"}  # fmt: skip
# Alt text and polls, where version 1.1 has them, and where twarc's `flatten` puts them.
_ATTACHED = (
    "extended_entities.media.ext_alt_text",
    "extended_tweet.extended_entities.media.ext_alt_text",
    "entities.polls.options.text",
    "attachments.media.alt_text",
    "attachments.poll.options.label",
)
# What a stream or a search sends in place of posts.
_NO_POSTS = ("limit.track", "delete.status", "scrub_geo.user_id", "status_withheld.id",
             "user_withheld.id", "disconnect.code", "warning.code", "meta.result_count",
             "errors.title", "errors.code", "search_metadata", "__twarc")  # fmt: skip
_ENVELOPE = {"data", "statuses", "includes", *(path.partition(".")[0] for path in _NO_POSTS)}

Included = dict[str, dict[str, Record]]  # Users, tweets, media and polls, each by its id.


def x_post(tweet: Record, includes: Record | None = None) -> Post:
    """Return a post of either version of the API, given the `includes` that came with it."""
    return _post(tweet, _included(includes or {}))


def x_text(tweet: Record) -> str:
    """Return a post's own text: whole, unescaped once, and with real links for t.co's."""
    whole = _first(tweet, "note_tweet", "note_post", "extended_tweet") or tweet
    links = {
        link["url"]: target
        for holder in (tweet, whole)
        for kind in ("urls", "media")
        for link in (holder.get("entities") or {}).get(kind) or []
        if link.get("url")
        # The last wins: an unwound link is also past other shorteners.
        for target in texts_at(link, "expanded_url", "unwound.url", "unwound_url")
        if target
    }
    swaps = ESCAPES | links
    text = _first(whole, "full_text", "text") or ""
    return _ESCAPE_OR_LINK.sub(lambda found: swaps.get(found[0], found[0]), text)


def _post(tweet: Record, included: Included) -> Post:
    original = _referenced(tweet, "retweeted", included) or tweet  # A retweet's text is cut short.
    parts = _parts(original, included)
    if quoted := _referenced(original, "quoted", included):
        parts += _parts(quoted, included)
    user = _first(tweet, "author", "user") or included["users"].get(tweet.get("author_id", ""))
    name = _first(user, "username", "screen_name") if isinstance(user, dict) else user
    id, author = _first(tweet, "id_str", "id"), name or tweet.get("author_id")
    return make_post(paragraphs(parts), id, tweet.get("created_at"), author)


def _referenced(tweet: Record, kind: str, included: Included) -> Record | None:
    for reference in _first(tweet, "referenced_tweets", "referenced_posts") or []:
        if reference.get("type") == kind:
            found = included["tweets"].get(reference.get("id"), reference)
            return found if "text" in found else None
    found = tweet.get(f"{kind}_status")
    return found if isinstance(found, dict) else None


def _parts(tweet: Record, included: Included) -> list[str]:
    media = [included["media"].get(key) for key in texts_at(tweet, "attachments.media_keys")]
    polls = [included["polls"].get(key) for key in texts_at(tweet, "attachments.poll_ids")]
    attached = texts_at(media, "alt_text") + texts_at(polls, "options.label")
    return [x_text(tweet), *attached, *texts_at(tweet, *_ATTACHED)]


def _first(record: Record, *keys: str) -> Any:
    return next((record[key] for key in keys if record.get(key)), None)


def _included(includes: Record) -> Included:
    def by_id(*keys: str) -> dict[str, Record]:
        return {_first(item, "media_key", "id"): item for item in _first(includes, *keys) or []}

    return {"tweets": by_id("tweets", "posts")} | {k: by_id(k) for k in ("users", "media", "polls")}


def _is_tweet(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and ("text" in value or "full_text" in value)
        and not _OWN_FIELDS.isdisjoint(value)
    )


def _matches(value: Any) -> bool:
    reply = value[0] if isinstance(value, list) and value else value
    if not isinstance(reply, dict) or "annotations" in reply:  # Label Studio has `data` too.
        return False
    if _is_tweet(reply) or any(map(_is_tweet, _version_1_page(reply)[:1])):
        return True
    if isinstance(data := reply.get("data"), dict | list):
        has_marks = not reply.keys().isdisjoint(["includes", "__twarc", "matching_rules"])
        if has_marks or data:
            return has_marks or _is_tweet(as_list(data)[0])
    is_bare = reply.keys() <= _ENVELOPE and not reply.get("statuses")
    return is_bare and any(reach(reply, path) for path in _NO_POSTS)


def _version_1_page(reply: Record) -> list[Record]:
    page = _first(reply, "statuses", "results")  # The standard search's name, and the paid one's.
    return page if isinstance(page, list) else []


def _posts(value: Any, source: Source) -> Iterator[tuple[Record, Post]]:
    for reply in as_list(value):
        if reply.get("data"):
            included = _included(reply.get("includes") or {})
            for tweet in as_list(reply["data"]):
                yield with_row(_post(tweet, included), tweet)
        elif "text" in reply or "full_text" in reply:
            post, own = x_post(reply), reply.get("retweeted_status") or reply
            if own.get("truncated") is True and not _first(own, "extended_tweet", "full_text"):
                source.count("posts cut short, for want of tweet_mode=extended", f"id {post.id!r}")
            yield reply, post
        elif page := _version_1_page(reply):
            yield from _posts(page, source)
        else:
            source.count("replies of the API that hold no post left out", f"keys {listed(reply)}")


X_API = Export("a reply of X's API", _matches, _posts)
