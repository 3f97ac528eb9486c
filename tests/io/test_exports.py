import json

import pandas as pd
import pytest
from backports import zstd

from skthreat.io import ReadWarning, read_chunks, read_posts
from skthreat.io._exports._x import x_text

TIME = pd.Timestamp("2026-09-21T14:13:20Z")


def rows(path):
    return read_posts(path).astype(object).fillna("").to_numpy().tolist()


def lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values)


def test_reddit_dump_with_a_long_window_and_a_broken_line(save):
    common = {"subreddit": "example", "author": "acct_a", "created_utc": "1790000000", "score": 5}
    records = [
        common | {"id": "a", "title": "Flaw", "selftext": "[removed]"},
        common | {"id": "b", "title": "PoC", "is_self": False, "url": "https://files.example/x"},
        common | {"id": "c", "body": "a\u2028b", "created_utc": 1790000000, "author": "[deleted]"},
    ]
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 28})
    text = lines(*records[:2]) + '{"id": "cut\n' + lines(records[2])
    path = save("RS_2026-09.zst", packer.compress(text.encode()) + packer.flush())
    with pytest.raises(zstd.ZstdError, match="memory"):
        zstd.decompress(path.read_bytes())
    with pytest.warns(ReadWarning, match=r"broken lines left out: 1 \(first: line 3"):
        assert rows(path) == [
            ["Flaw", "a", TIME, "acct_a"],
            ["PoC\n\nhttps://files.example/x", "b", TIME, "acct_a"],
            ["a\u2028b", "c", TIME, ""],
        ]
        (chunk,) = read_chunks(path)
    assert chunk.rows["score"].tolist() == [5, 5, 5]
    assert chunk.rows["selftext"].tolist() == ["[removed]", None, None]


@pytest.mark.parametrize("whole_account", [False, True])
@pytest.mark.parametrize("indent", [None, 1])
def test_telegram(save, whole_account, indent):
    common = {"type": "message", "date": "2026-09-21T16:13:20", "date_unixtime": "1790000000"}
    link = {"type": "text_link", "text": "here", "href": "https://files.example/x"}
    plain = {"type": "plain", "text": "New "}
    blocks = [
        {"type": "heading", "text": {"text": [plain, {"type": "bold", "text": plain}]}},
        {"type": "list", "items": [{"content": "text", "text": link}]},
    ]
    messages = [
        {"id": 4, "type": "service", "text": ""},
        common | {"id": 5, "from": "Acct A", "text": ["Dump is ", link]},
        common | {"id": 6, "from": None, "from_id": "user1", "rich_message": {"blocks": blocks}},
    ]
    export = {"name": "Chat", "type": "public_channel", "id": 9, "messages": messages}
    if whole_account:
        export = {"about": "", "chats": {"list": []}, "left_chats": {"list": [export]}}
    with pytest.warns(ReadWarning, match="service messages left out: 1"):
        assert rows(save("result.json", json.dumps(export, indent=indent))) == [
            ["Dump is here (https://files.example/x)", "9/5", TIME, "Acct A"],
            ["New New \nhere (https://files.example/x)", "9/6", TIME, "user1"],
        ]


def test_discord(save):
    common = {"timestamp": "2026-09-21T16:13:20+02:00", "author": {"id": "7", "name": "acct_a"}}
    embed = {"title": "Flaw", "url": None, "fields": [{"name": "CVE", "value": "2099-1"}]}
    messages = [
        common | {"id": "30", "type": "GuildMemberJoin", "content": "Joined the server."},
        common | {"id": "31", "type": "Reply", "content": "go away"},
        common | {"id": "32", "type": "20", "content": "", "embeds": [embed]},
        common | {"id": "33", "type": "Default", "forwardedMessage": {"content": "look"}},
    ]
    path = save("a.json", json.dumps({"guild": {}, "channel": {}, "messages": messages}, indent=2))
    with pytest.warns(ReadWarning, match="system notices left out: 1"):
        assert rows(path) == [
            ["go away", "31", TIME, "acct_a"],
            ["Flaw\nCVE\n2099-1", "32", TIME, "acct_a"],
            ["look", "33", TIME, "acct_a"],
        ]
    table = (
        "AuthorID,Author,Date,Content,Attachments,Reactions\n"
        '"7","acct_a","2026-09-21T14:13:20.0000000+00:00","go\naway","",""\n'
    )
    assert rows(save("a.csv", table)) == [["go\naway", TIME, "acct_a"]]


def test_x_archive_with_its_account_and_long_posts(save):
    def part(name, key, items):
        wrapped = json.dumps([{key: item} for item in items], indent=2)
        return save(f"{name}.js", f"window.YTD.{name.replace('-', '_')}.part0 = {wrapped}")

    whole = "A long thread on the flaw in ExampleVPN and how to patch it"
    common = {"created_at": "Mon Sep 21 14:13:20 +0000 2026"}
    tweets = [
        common | {"id_str": "11", "full_text": "Patch &amp; reboot"},
        common | {"id_str": "12", "full_text": whole[:30] + "… https://t.co/a"},
    ]
    part("account", "account", [{"username": "acct_a"}])
    part("note-tweet", "noteTweet", [{"createdAt": TIME.isoformat(), "core": {"text": whole}}])
    assert rows(part("tweets", "tweet", tweets)) == [
        ["Patch & reboot", "11", TIME, "acct_a"],
        [whole, "12", TIME, "acct_a"],
    ]


@pytest.mark.parametrize("word", ["tweet", "post"])
def test_twarc_pages_streams_and_flattened_posts(save, word):
    common = {"author_id": "7", "created_at": "2026-09-21T14:13:20.000Z"}
    user, original = {"id": "7", "username": "acct_a"}, {"id": "1", "text": "The whole text"}
    reference = {"type": "retweeted", "id": "1"}
    retweet = common | {"id": "11", "text": "RT @acct_b: The…", f"referenced_{word}s": [reference]}
    long = common | {"id": "12", "text": "Lo…", f"note_{word}": {"text": "Long"}}
    includes = {"users": [user], f"{word}s": [original]}
    inlined = {"author": user, f"referenced_{word}s": [reference | original]}
    for content in [
        lines({"data": [retweet, long], "includes": includes, "__twarc": {}}),
        lines({"data": retweet, "includes": includes}, {"data": long, "includes": includes}),
        lines(retweet | inlined, long | {"author": user}),
    ]:
        assert rows(save("a.jsonl", content)) == [
            ["The whole text", "11", TIME, "acct_a"],
            ["Long", "12", TIME, "acct_a"],
        ]


def test_x_text_is_unescaped_once_and_links_are_swapped_whole():
    links = [{"url": "https://t.co/a", "expanded_url": "https://a.example/?x&copy=1&amp;y"}]
    tweet = {"text": "&amp;lt; &gt; https://t.co/a, https://t.co/ab", "entities": {"urls": links}}
    assert x_text(tweet) == "&lt; > https://a.example/?x&copy=1&amp;y, https://t.co/ab"


def texts(path, **options):
    return read_posts(path, **options)["text"].tolist()


OLD_TWEET = {"id_str": "11", "text": "Lo…", "extended_tweet": {"full_text": "Long &amp; whole"}}


@pytest.mark.parametrize("key", ["statuses", "results"])
def test_search_replies_of_version_1(save, key):
    page = {key: [OLD_TWEET], "search_metadata": {"count": 1}}
    assert texts(save("a.json", json.dumps(page, indent=1))) == ["Long & whole"]
    assert texts(save("a.json", json.dumps([page, page]))) == ["Long & whole"] * 2
    page[key] = [{"id_str": "11", "text": "Lo…", "truncated": True}]
    with pytest.warns(ReadWarning, match="cut short.*tweet_mode=extended"):
        assert texts(save("a.json", json.dumps(page))) == ["Lo…"]


@pytest.mark.parametrize(
    "opening",
    [
        {"limit": {"track": 0}},
        {"delete": {"status": {"id_str": "1"}}},
        {"warning": {"code": "FALLING_BEHIND"}},
        {"statuses": [], "search_metadata": {"count": 15}},
        {"meta": {"result_count": 0}},
        {"data": [], "meta": {"result_count": 0}},
        {"errors": [{"title": "operational-disconnect"}]},
    ],
    ids=str,
)
def test_a_capture_may_open_with_anything_but_posts(save, opening):
    page = {"data": [{"id": "1", "text": "a &lt; b"}]}
    with pytest.warns(ReadWarning, match="hold no post left out: 300"):
        assert texts(save("a.jsonl", lines(*[opening] * 300, OLD_TWEET, page))) == [
            "Long & whole",
            "a < b",
        ]


@pytest.mark.parametrize(
    "unwound", [{"unwound_url": "https://a.example"}, {"unwound": {"url": "https://a.example"}}]
)
def test_an_unwound_link_is_preferred(unwound):
    link = {"url": "https://t.co/a", "expanded_url": "https://short.example/1"} | unwound
    assert x_text({"text": "https://t.co/a", "entities": {"urls": [link]}}) == "https://a.example"


def test_alt_text_polls_and_quotes_of_x(save):
    image, poll = {"media_key": "3_1", "alt_text": "Alt"}, {"id": "5", "options": [{"label": "A"}]}
    quoted, reference = {"id": "1", "text": "Quoted"}, {"type": "quoted", "id": "1"}
    attachments = {"media_keys": ["3_1", "3_9"], "poll_ids": ["5"]}
    tweet = {"id": "2", "text": "Own", "attachments": attachments, "referenced_tweets": [reference]}
    retweet = {"id": "3", "text": "RT", "referenced_tweets": [{"type": "retweeted", "id": "2"}]}
    includes = {"media": [image], "polls": [poll], "tweets": [quoted, tweet]}
    flat = {
        "attachments": {"media": [image], "poll": poll},
        "referenced_tweets": [reference | quoted],
    }
    old = {
        "id_str": "2",
        "text": "Own",
        "extended_entities": {"media": [{"ext_alt_text": "Alt"}, {"ext_alt_text": None}]},
        "entities": {"polls": [{"options": [{"text": "A"}]}]},
        "quoted_status": quoted,
    }
    content = lines({"data": [tweet, retweet], "includes": includes}, tweet | flat, old)
    assert texts(save("a.jsonl", content)) == ["Own\n\nAlt\n\nA\n\nQuoted"] * 4


def test_reddit_is_unescaped_once_and_its_links_are_whole(save):
    common = {"subreddit": "example", "created_utc": 1790000000, "permalink": "/r/example/1"}
    comment = common | {"body": "&gt; https://a.example/?x&amp;y&copy=1 &amp;lt;"}
    original = {"title": "Vote", "poll_data": {"options": [{"text": "A"}]}}
    crosspost = {
        "title": "See",
        "is_self": False,
        "url": "/r/b/2",
        "crosspost_parent_list": [original],
    }
    (chunk,) = read_chunks(save("a.jsonl", lines(comment, common | crosspost)))
    assert chunk.texts.tolist() == [
        "> https://a.example/?x&y&copy=1 &lt;",
        "See\n\nhttps://www.reddit.com/r/b/2\n\nVote\n\nA",
    ]
    assert set(chunk.rows["permalink"]) == {"https://www.reddit.com/r/example/1"}


@pytest.mark.parametrize(
    "embed",
    [
        {"images": [{"alt": ""}, 7, {"alt": "Alt"}]},
        {"items": [{"alt": "Alt"}]},
        {"video": {}, "alt": "Alt"},
        {"record": {}, "media": {"images": [{"alt": "Alt"}]}},
    ],
)
def test_alt_text_of_bluesky(save, embed):
    commit = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": "1"}
    commit["record"] = {"text": "", "embed": embed}
    event = {"did": "did:web:a.example", "time_us": 1, "kind": "commit", "commit": commit}
    assert texts(save("a.jsonl", lines(event))) == ["Alt"]


def test_alt_text_polls_and_quotes_of_mastodon(save):
    status = {
        "uri": "https://social.example/1",
        "account": {},
        "spoiler_text": "",
        "content": "<p>Own</p>",
        "media_attachments": [{"description": None}, {"description": "Alt"}],
        "poll": {"options": [{"title": "A"}]},
        "quote": {
            "quoted_status": {"content": "", "media_attachments": [{"description": "Quoted"}]}
        },
    }
    content = lines(status, status | {"content": "", "reblog": status})
    assert texts(save("a.jsonl", content)) == ["Own\n\nAlt\n\nA\n\nQuoted"] * 2


def test_a_poll_of_telegram(save):
    message = {
        "id": 1,
        "date_unixtime": "1",
        "poll": {"question": "Who?", "answers": [{"text": "A"}]},
    }
    export = {"type": "public_channel", "id": 9, "messages": [message]}
    assert texts(save("result.json", json.dumps(export))) == ["Who?\n\nA"]


def test_mastodon_archive(save):
    actor = "https://social.example/users/acct_a"
    note = {
        "id": f"{actor}/1",
        "summary": "Warning",
        "published": "2026-09-21T14:13:20Z",
        "content": "<p>a &amp; b</p>",
        "attachment": [{"name": "Alt"}],
        "oneOf": [{"name": "A"}],
    }
    items = [
        {"type": "Announce", "actor": actor, "object": "https://other.example/2"},
        {"type": "Create", "actor": actor, "object": note},
    ]
    path = save("outbox.json", json.dumps({"type": "OrderedCollection", "orderedItems": items}))
    with pytest.warns(ReadWarning, match="boosts.*left out: 1"):
        assert rows(path) == [["Warning\n\na & b\n\nAlt\n\nA", f"{actor}/1", TIME, actor]]


@pytest.mark.parametrize(
    "stamp",
    [
        *("9/21/26, 2:13 PM - ", "9/21/26, 2:13\u202fp.\xa0m. - ", "21/09/2026 14.13 - "),
        *("\u200e[21.09.26, 14:13:00] ", "[2026-09-21, 2:13:00 PM] "),
    ],
)
def test_whatsapp(save, stamp):
    chat = f"{stamp}A joined\r\n{stamp}A: Listen,\r\n\r\nnote: this\r\n{stamp}+1 555: ok: yes"
    time = TIME.floor("min")
    with pytest.warns(ReadWarning, match="system notices left out: 1"):
        assert rows(save("chat.txt", chat)) == [
            ["Listen,\n\nnote: this", time, "A"],
            ["ok: yes", time, "+1 555"],
        ]


def test_the_dates_of_a_chat_are_not_guessed(save):
    path = save("chat.txt", "1/4/26, 7:03 PM - A: Hi\n")
    with pytest.warns(ReadWarning, match="left empty.*--day-first"):
        assert rows(path) == [["Hi", "", "A"]]
    assert read_posts(path, day_first=True)["time"][0] == pd.Timestamp("2026-04-01 19:03Z")
