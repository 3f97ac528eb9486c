"""A saved message gives the same post to `read_posts` and to a watcher."""

import gzip
import json
from pathlib import Path

import pandas as pd
import pytest

from skthreat import read_posts
from skthreat.streams import JsonLines, StreamError, Watcher
from tests.streams.helpers import threat
from tests.streams.services import CREATED, Jetstream, MastodonServer, OldJetstream, Say

LINK = "https://files.example/dumps/2026/all.zip"


def bluesky(kind, text, **fields):
    commit = kind().commit(Say(1, text))
    commit["record"] |= fields
    return kind().wrap(1, "did:web:a.example", commit)


def facet(text, label, uri):
    start = text.encode().index(label.encode())
    index = {"byteStart": start, "byteEnd": start + len(label.encode())}
    return {"index": index, "features": [{"$type": "app.bsky.richtext.facet#link", "uri": uri}]}


def mastodon(content, **fields):
    return MastodonServer().status(Say(1, "")) | {"content": content} | fields


SHORT = "🔥 Über files.example/dumps/2... or here"
FACETS = [
    facet(SHORT, "here", "https://b.example/"),
    facet(SHORT, "files.example/dumps/2...", LINK),
]
CARD = {"external": {"uri": LINK, "title": "Dump", "description": ""}}
SPLIT_LINK = (
    f'<a href="{LINK}"><span class="invisible">https://</span><span class="ellipsis">'
    'files.example/dumps</span><span class="invisible">/2026/all.zip</span></a>'
)
MENTION = '<span class="h-card"><a href="https://s.example/@b">@<span>b</span></a></span>'
CASES = [
    (bluesky(Jetstream, SHORT, facets=FACETS), f"🔥 Über {LINK} or here (https://b.example/)"),
    (bluesky(OldJetstream, "See", embed=CARD), f"See\nDump\n{LINK}"),
    (bluesky(Jetstream, "", embed={"record": {}, "media": CARD}), f"Dump\n{LINK}"),
    (bluesky(Jetstream, "Ü", facets=[facet("ab", "b", LINK)], embed=7), "Ü"),
    (mastodon(f"<p>{MENTION} a &amp;amp; b<br>{SPLIT_LINK}</p>"), f"@b a &amp; b\n{LINK}"),
    (mastodon("<p>One</p><p>Two</p>", spoiler_text="Leak"), "Leak\n\nOne\n\nTwo"),
    (mastodon(f'<p class="quote-inline">RE: {SPLIT_LINK}</p><p>Bad</p>'), "Bad"),
    (mastodon(f'<a href="{LINK}">https://bank.example</a>'), f"https://bank.example ({LINK})"),
    (mastodon("", reblog=mastodon("<p>Boosted</p>")), "Boosted"),
    (
        {
            "data": {"id": "1", "author_id": "7", "text": "RT @b: cut…", "created_at": CREATED,
                     "referenced_posts": [{"type": "retweeted", "id": "2"}]},
            "includes": {"posts": [{"id": "2", "text": "cut", "note_post": {"text": "A &amp; B"}}]},
        },
        "A & B",
    ),
    ({"Tweet ID": 11, "Body": "Plain", "createdAt": 1790000000000, "user": "acct_a"}, "Plain"),
    ({"id": "a", "subreddit": "s", "created_utc": 1790000000, "title": "T", "author": "b"}, "T"),
]  # fmt: skip


def save(*values):
    Path("posts.jsonl").write_text("\n".join(map(json.dumps, values)))
    return "posts.jsonl"


@pytest.mark.parametrize(("message", "text"), CASES)
def test_the_full_text_with_real_links(message, text):
    (post,), table = JsonLines(save(message)), read_posts("posts.jsonl")
    assert post.text == text
    assert post._asdict() == table.iloc[0][list(post._fields)].to_dict()
    assert not pd.isna(list(post)).any()


def test_a_named_field_is_read_as_it_stands():
    path = save({"did": "a", "time_us": 1, "kind": "account"}, CASES[1][0])
    with pytest.warns(match="no text"):
        assert read_posts(path, text_column="commit.record.text")["text"].tolist() == ["", "See"]
    assert [post.text for post in JsonLines(path, text_field="commit.record.text")] == ["See"]
    with pytest.warns(match="hold no post"):
        assert len(read_posts(path)) == 1


def test_broken_lines_are_counted_and_a_delete_is_passed_on(model):
    created = bluesky(OldJetstream, threat(1))
    deleted = created | {"commit": created["commit"] | {"operation": "delete"}}
    broken = [
        b"{no",
        b"5",
        b'{"text": 5}',
        b'{"other": 1}',
        b"[" * 9999,
        b'"%s"' % (b"a" * 1_000_001),
    ]
    good = [json.dumps(value).encode() for value in (threat(2) + "\ud83d", created, deleted)]
    Path("posts.jsonl").write_bytes(
        b"\xef\xbb\xbf" + b"\r\n".join([good[0], b"", *broken, *good[1:]])
    )
    watcher = Watcher(model, JsonLines("posts.jsonl"), on_notice=lambda _: None)
    assert [alert.event for alert in watcher] == ["new", "new", "deleted"]
    assert (watcher.status.seen, watcher.status.broken) == (2, len(broken))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'text\nPatch now\n"Patch, now"\n', "line 1 looks like CSV"),
        (b'\xef\xbb\xbf\n"id","text"\n"Patch, now"\n', "line 2 looks like CSV"),
        (b'"Patch, now"\n' + b"Patch now\n" * 20, "line 11 looks like CSV"),
        (json.dumps(["Patch", "now"], indent=1).encode(), "spread over several lines"),
        (gzip.compress(b'"Patch now"', mtime=0), "compressed"),
        ('"Patch now"\n'.encode("utf-16"), "UTF-16"),
        (b'{"other": 1}\n', "No line of the input is a post"),
    ],
)
def test_input_of_another_format_is_an_error(content, cause):
    Path("posts").write_bytes(content)
    with pytest.raises(StreamError, match=cause):
        list(JsonLines("posts"))


def test_a_torn_first_line_is_no_other_format():
    Path("posts").write_text('ch now"}\n{"text": "Whole"}\n')
    assert [post.text for post in JsonLines("posts")] == ["Whole"]


@pytest.mark.parametrize("spelling", [int, float, str])
@pytest.mark.parametrize("ticks", [1, 10**3, 10**6])
def test_a_unix_time_in_any_unit_is_read_as_from_a_file(tmp_path, spelling, ticks):
    path = tmp_path / "posts.jsonl"
    path.write_text(json.dumps({"text": "Patch now", "time": spelling(1_790_000_000 * ticks)}))
    (post,) = JsonLines(path)
    assert post.time == read_posts(path)["time"][0] == pd.Timestamp("2026-09-21T14:13:20Z")


@pytest.mark.parametrize(("visibility", "is_read"), [("unlisted", True), ("private", False)])
def test_a_quoted_post_is_read_only_if_anyone_may(visibility, is_read):
    quote = {"state": "accepted", "quoted_status": mastodon("Quoted", visibility=visibility)}
    (post,) = JsonLines(save(mastodon("Look", quote=quote)))
    assert post.text == "Look" + "\n\nQuoted" * is_read


def test_only_posts_that_anyone_may_read_are_given(tmp_path):
    kinds = ["public", "unlisted", "private", "direct", "list", "local"]
    shared = {"id": "1", "uri": "https://social.example/1", "spoiler_text": "", "account": {}}
    lines = (json.dumps(shared | {"content": kind, "visibility": kind}) for kind in kinds)
    (path := tmp_path / "posts.jsonl").write_text("\n".join(lines))
    assert [post.text for post in JsonLines(path)] == ["public", "unlisted"]
