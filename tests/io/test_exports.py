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
