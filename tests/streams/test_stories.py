import random
import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest

from skthreat.io import Post
from skthreat.streams import Status, Watcher
from skthreat.streams._copy_index import CopyIndex, Story, hash_words
from skthreat.streams._judge import Finding
from skthreat.streams._message import Message
from skthreat.streams._sources._base import GivenPosts
from skthreat.streams._state import State
from skthreat.streams._stories import Stories
from tests.streams.helpers import NOW, Watching, threat
from tests.streams.services import PATIENT, MastodonServer, Say

LONG = "Attackers exploit a flaw in the Tarnwall VPN gateway to deploy ransomware, so patch today"


def counts(model, posts, **options):
    """The last count of each story."""
    alerts = Watcher(model, posts, threshold=0, **options)
    return list({alert.story: alert.count for alert in alerts}.values())


def test_near_copies_and_reposts_fold(model):
    copies = [LONG, f"RT @acct_a: {LONG}", f"{LONG.upper()}!! https://t.co/abc", f"Wow. {LONG}"]
    assert counts(model, [*copies, threat(1)]) == [4, 1]
    assert counts(model, copies, window=0) == [1] * 4


@pytest.mark.parametrize(
    "endings",
    [
        ["CVE-2099-0001", "CVE-2099-0002"],
        ["CVE-2099-0001", "CVE-2099-0001 CVE-2099-0002", ""],
        ["192.0.2.1", "192.0.2.2"],
        ["https://bad.example/a", "https://bad.example/b"],
    ],
)
def test_different_indicators_never_fold(model, endings):
    assert counts(model, [f"{LONG} {ending}" for ending in endings] * 2) == [2] * len(endings)


def test_the_same_indicators_fold_however_they_are_written(model):
    assert counts(model, [f"{LONG} bad.example", f"{LONG} BAD[.]example"]) == [2]


def test_posts_far_apart_in_time_do_not_fold(model):
    times = [NOW + timedelta(minutes=minutes) for minutes in (0, 59, 61, 62)]
    assert counts(model, [Post(LONG, time=time) for time in times]) == [2, 2]


def test_a_live_flood_cannot_escape_by_claiming_other_times(model):
    with MastodonServer() as service:
        times = {number: f"20{number}-01-01T00:00:00Z" for number in (10, 20)}
        service.script = [[service.status(Say(n, LONG)) | {"created_at": times[n]} for n in times]]
        with Watching(model, service.source(PATIENT)) as run:
            run.until(lambda: run.status.scored == 2)
    assert (run.status.alerted, run.alerts[-1].count) == (1, 2)


def test_a_repeat_or_a_small_edit_counts_once_but_a_new_indicator_is_news(model):
    texts = [LONG, LONG, f"{LONG} please", f"{LONG} 192.0.2.1"]
    assert counts(model, [Post(text, "1") for text in texts]) == [1, 1]


def test_stories_outlive_a_run(model):
    (first,) = Watcher(model, [Post(LONG, "1")], state="state")
    (second,) = Watcher(model, [Post(LONG, "1"), Post(LONG, "2")], state="state")
    assert (second.event, second.story, second.count, second.id) == ("update", first.story, 2, "1")


class Desk:
    """Stories under a clock that the test sets."""

    def __init__(self, window):
        self.state = State(None, [], Status())
        with self.state.transaction() as database:
            self.stories = Stories(database, GivenPosts([]), window, Status())

    def step(self, now, keys=(), deleted=()):
        post = Post(LONG)
        found = [
            Finding(Message(post, str(key)), post, 1, ["threat"], [], [], LONG) for key in keys
        ]
        with self.state.transaction():
            alerts = self.stories.add(
                found,
                [],
                lambda texts: [{"words": {"a": 1.0}, "worst_sentence": "a"} for _ in texts],
                now,
            )
            return alerts + self.stories.delete(deleted, now) + self.stories.updates(now)


def test_a_count_goes_out_when_it_doubles_and_when_the_window_closes():
    desk = Desk(window=1000)
    events = [
        (now, alert.event, alert.count) for now in range(1002) for alert in desk.step(now, [now])
    ]
    updates = [(60, 61), (121, 122), (243, 244), (487, 488), (975, 976)]
    assert events == [
        (0, "new", 1),
        *((now, "update", count) for now, count in updates),
        (1000, "new", 1),
        (1000, "update", 1000),
    ]


def test_a_deleted_first_post_is_not_repeated():
    desk = Desk(window=1000)
    desk.step(0, "ab")
    assert desk.step(1, deleted=["b", "unknown"]) == []
    (deleted,) = desk.step(2, deleted=["a", "a"])
    assert (deleted.event, deleted.count, deleted.text, deleted.words) == ("deleted", 2, "", {})
    assert deleted.worst_sentence is None
    assert [alert.event for alert in desk.step(3, "ac")] == ["new"]


def test_a_flood_stays_within_bounds_and_keeps_every_count(model, monkeypatch):
    monkeypatch.setattr("skthreat.streams._stories.MAX_STORIES", 20)
    monkeypatch.setattr("skthreat.streams._stories.MAX_MEMBERS", 50)
    posts = [Post(threat(number // 2), str(number)) for number in range(1000)]
    assert counts(model, posts, state="state", queue_size=99) == [2] * 500
    with closing(sqlite3.connect("state")) as database:
        tables = ("stories", "members", "outbox")
        sizes = [database.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in tables]
    assert sizes == [20, 50, 0]
    assert Path("state").stat().st_size < 100_000


def test_the_index_agrees_with_brute_force():
    rng, index, stored = random.Random(0), CopyIndex(), []
    vocabulary = [f"word{number}" for number in range(300)]
    for number in range(300):
        stored.append(set(rng.sample(vocabulary, rng.randint(1, 40))))
        index.add(Story(number, None, 0, None, 0, hash_words(" ".join(stored[-1]))))
    n_due = n_found = 0
    for words in stored * 4:
        copy = {word for word in words if rng.random() < 0.85} | set(rng.sample(vocabulary, 2))
        due = {n for n, other in enumerate(stored) if len(copy & other) / len(copy | other) >= 0.7}
        query = Story(-1, None, 0, None, 0, hash_words(" ".join(copy)))
        found = {story.number for story in index.copies_of(query)}
        assert found <= due
        n_due, n_found = n_due + len(due), n_found + len(found)
    assert n_found >= 0.995 * n_due > 500
