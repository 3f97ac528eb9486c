"""Folding near copies and reposts into stories, and deciding when a story is news."""

import hashlib
import sqlite3
import uuid
from collections import OrderedDict
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import replace

from ._alert import Alert
from ._copy_index import CopyIndex, Story, hash_words
from ._judge import Finding
from ._message import Message
from ._session import Status
from ._sources._base import Source
from ._state import decode_alert, encode_alert

MAX_STORIES = 20_000
MAX_MEMBERS = 200_000  # Far more than any source sends again after a break.
_SECONDS_BETWEEN_UPDATES = 60

_COLUMNS = "number, post, opened, posted, indicators, words, count, told"


class Stories:
    """The open stories, in memory and in the state file. Call it within a transaction."""

    def __init__(
        self, database: sqlite3.Connection, source: Source, window: float, status: Status
    ) -> None:
        self._run, self._window, self._status = database.execute, window, status
        self._source, self._scope = source, source.cursor_name
        self._index = CopyIndex()
        self._open: OrderedDict[int, Story] = OrderedDict()
        for row in self._run(f"SELECT {_COLUMNS} FROM stories ORDER BY number"):
            self._remember(Story(*row))
        self._grown = {
            story.number: story for story in self._open.values() if story.count > story.told
        }

    def add(
        self,
        findings: list[Finding],
        reposts: list[Message],
        explain: Callable[[list[Finding]], list[dict[str, Any]]],
        now: float,
    ) -> list[Alert]:
        """Fold a batch in, and return an alert for each story that it opens."""
        opened = [(story, item) for item in findings if (story := self._place(item, now))]
        for repost in reposts:
            stories = self._stories_with(self._key(repost.repost_of))
            if stories and not self._members(key := self._key(repost.key)):
                self._grow(stories[0])
                self._join(key, 0, stories[0])
        reasons = explain([finding for _, finding in opened])
        alerts = [self._open_alert(*pair, why) for pair, why in zip(opened, reasons, strict=True)]
        if findings or reposts:
            newest = "(SELECT max(number) FROM members)"
            self._run(f"DELETE FROM members WHERE number <= {newest} - ?", [MAX_MEMBERS])
        return alerts

    def delete(self, keys: Iterable[str], now: float) -> list[Alert]:
        """Close the stories whose first post is deleted, so that its text is not repeated."""
        alerts = []
        for key in map(self._key, keys):
            for story in self._stories_with(key):
                if story.post == key:
                    last = self._alert_of(story, now)
                    alerts.append(
                        replace(last, event="deleted", text="", words={}, worst_sentence=None)
                    )
                    self._close(story)
        return alerts

    def updates(self, now: float, *, final: bool = False) -> list[Alert]:
        """Close old stories, and return the counts that are due: doubled, or for the last time."""
        alerts = []
        while self._open:
            story = next(iter(self._open.values()))
            if now - story.opened < self._window and len(self._open) <= MAX_STORIES:
                break
            if story.count > story.told:
                alerts.append(self._alert_of(story, now))
            self._close(story)
        for story in list(self._grown.values()):
            has_rested = now - story.told_at >= _SECONDS_BETWEEN_UPDATES
            if final or (has_rested and story.count >= 2 * story.told):
                alerts.append(self._alert_of(story, now))
                self._run("UPDATE stories SET told = count WHERE number = ?", [story.number])
                self._tell(story, now)
        return alerts

    def _place(self, finding: Finding, now: float) -> Story | None:
        """Return a new story for a post, unless it joins one or has been seen before."""
        key, text = self._key(finding.message.key), _digest(finding.post.text)
        earlier = self._members(key)
        if any(text == known for known, _ in earlier):
            return None
        # On a live stream, a flood could claim any times to keep from being folded.
        claimed = finding.post.time.timestamp() if finding.post.time else None
        posted = finding.message.arrived if self._source.is_live else claimed
        indicators = _digest(*sorted(indicator["value"] for indicator in finding.indicators))
        story = Story(0, key, now, posted, indicators, hash_words(finding.comparable))
        for original in self._index.copies_of(story):
            if self._within_window(original, story):
                if all(original.number != number for _, number in earlier):  # Else a small edit.
                    self._grow(original)
                self._join(key, text, original)
                return None
        row = [key, now, posted, indicators, story.words]
        insert = f"INSERT INTO stories ({_COLUMNS}) VALUES (NULL, ?, ?, ?, ?, ?, 1, 0)"
        story.number = self._run(insert, row).lastrowid or 0
        self._remember(story)
        self._join(key, text, story)
        return story

    def _within_window(self, first: Story, later: Story) -> bool:
        # A replay brings days of posts in a minute.
        apart = abs(later.posted - first.posted) if later.posted and first.posted else 0
        return max(later.opened - first.opened, apart) < self._window

    def _open_alert(self, story: Story, finding: Finding, reasons: dict[str, Any]) -> Alert:
        opened = datetime.fromtimestamp(story.opened, UTC)
        alert = Alert(
            story=str(uuid.uuid4()),
            count=story.count,
            **finding.post._asdict(),
            link=finding.message.link,
            score=finding.score,
            label=finding.labels[0],
            labels=finding.labels,
            **reasons,
            keywords=finding.keywords,
            indicators=finding.indicators,
            source=self._source.name,
            opened=opened,
            reported=opened,
        )
        update = "UPDATE stories SET alert = ?, told = count WHERE number = ?"
        self._run(update, [encode_alert(alert), story.number])
        self._tell(story, story.opened)
        return alert

    def _alert_of(self, story: Story, now: float) -> Alert:
        (first,) = self._run(
            "SELECT alert FROM stories WHERE number = ?", [story.number]
        ).fetchone()
        reported = datetime.fromtimestamp(max(now, story.opened), UTC)
        return replace(decode_alert(first), event="update", count=story.count, reported=reported)

    def _tell(self, story: Story, now: float) -> None:
        story.told, story.told_at = story.count, now
        self._grown.pop(story.number, None)

    def _grow(self, story: Story) -> None:
        story.count += 1
        self._grown[story.number] = story
        self._status.folded += 1
        self._run("UPDATE stories SET count = ? WHERE number = ?", [story.count, story.number])

    def _remember(self, story: Story) -> None:
        self._open[story.number] = story
        self._index.add(story)

    def _close(self, story: Story) -> None:
        del self._open[story.number]
        self._grown.pop(story.number, None)
        self._index.remove(story)
        self._run("DELETE FROM stories WHERE number = ?", [story.number])

    def _key(self, name: str | None) -> int | None:
        return None if name is None else _digest(self._scope, name)

    def _join(self, key: int | None, text: int, story: Story) -> None:
        if key is not None:
            self._run("INSERT INTO members VALUES (NULL, ?, ?, ?)", [key, text, story.number])

    def _members(self, key: int | None) -> list[tuple[int, int]]:
        """Return the text and the story of each version of a post, the newest first."""
        query = "SELECT text, story FROM members WHERE post = ? ORDER BY number DESC LIMIT 100"
        return [] if key is None else self._run(query, [key]).fetchall()

    def _stories_with(self, key: int | None) -> list[Story]:
        numbers = dict.fromkeys(story for _, story in self._members(key))
        return [self._open[number] for number in numbers if number in self._open]


def _digest(*texts: str) -> int:
    content = "\n".join(texts).encode()
    return int.from_bytes(hashlib.blake2b(content, digest_size=8).digest(), signed=True)
