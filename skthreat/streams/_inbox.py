"""The bounded queue between a source's thread and the model."""

import threading
import time
from collections import deque
from contextlib import closing

from ._message import Message
from ._session import Session
from ._sources._base import Source

_BATCH, _BATCH_CHARACTERS = 2048, 2_000_000
_MAX_CHARACTERS = 32_000_000
_SECONDS_HELD_BEFORE_NOTICE = 5
_TICK = 0.1  # Seconds between looks at whether to stop.


class Inbox:
    """Reads a source. When full, it holds back one that can wait, and counts another's losses."""

    def __init__(self, source: Source, session: Session, size: int) -> None:
        self._source, self._session = source, session
        # A source that can wait is its own queue, and what is not in hand need not be finished.
        self._size = min(size, _BATCH) if source.can_wait else size
        self._messages: deque[Message] = deque()
        self._characters = 0
        self._first_put = self._held = 0.0
        self._changed = threading.Condition()
        self._has_ended = self._is_abandoned = False
        self.error: BaseException | None = None
        self._thread = threading.Thread(target=self._read, name="skthreat source", daemon=True)
        self._thread.start()

    @property
    def is_empty(self) -> bool:
        return not self._messages

    @property
    def is_spent(self) -> bool:
        with self._changed:
            return self._has_ended and not self._messages

    def take(self, deadline: float) -> list[Message]:
        """Return a batch that is full or has waited `deadline` seconds; else soon return none."""
        with self._changed:
            if not self._changed.wait_for(lambda: self._messages or self._has_ended, _TICK):
                return []
            left = self._first_put + deadline - time.monotonic()
            if not self._changed.wait_for(self._has_batch, min(left, _TICK)) and left > _TICK:
                return []
            batch: list[Message] = []
            room = _BATCH_CHARACTERS
            while self._messages and len(batch) < _BATCH and room > 0:
                batch.append(self._messages.popleft())
                room -= batch[-1].size
            self._characters -= _BATCH_CHARACTERS - room
            self._changed.notify_all()
            return batch

    def abandon(self) -> None:
        """Stop the source, and let it clean up."""
        self._session.stop()
        with self._changed:
            self._is_abandoned = True
            self._changed.notify_all()
        self._thread.join(self._source.seconds_to_stop)

    def _read(self) -> None:
        try:
            with closing(self._source.messages(self._session)) as messages:
                for message in messages:
                    self._put(message)
                    if self._is_abandoned:
                        break
        except BaseException as error:
            self.error = error
        with self._changed:
            self._has_ended = True
            self._changed.notify_all()

    def _put(self, message: Message) -> None:
        status = self._session.status
        with self._changed:
            if self._source.can_wait and self._is_full():
                self._wait_for_room()
            status.seen += message.post is not None
            if not self._source.can_wait and self._is_full():
                self._messages[-1].cursor = message.cursor  # X bills for a lost post too.
                if message.post is not None:
                    status.lost += 1
                    self._say_behind(f"{self._source.name} cannot wait. Lost: {status.lost:,}.")
                return
            self._messages.append(message)
            self._characters += message.size
            if len(self._messages) == 1:
                self._first_put = time.monotonic()
            if len(self._messages) == 1 or self._has_batch():
                self._changed.notify_all()

    def _wait_for_room(self) -> None:
        began = time.monotonic()
        self._changed.wait_for(lambda: not self._is_full() or self._is_abandoned)
        self._held += time.monotonic() - began
        if self._held > _SECONDS_HELD_BEFORE_NOTICE:
            self._held = 0
            self._say_behind(f"{self._source.name} is made to wait. Nothing is lost.")

    def _say_behind(self, outcome: str) -> None:
        self._session.notice(
            f"The model cannot keep up, and {outcome} Filter by keyword, or use a faster profile.",
            "behind",
        )

    def _is_full(self) -> bool:
        return len(self._messages) >= self._size or self._characters >= _MAX_CHARACTERS

    def _has_batch(self) -> bool:
        is_over = self._has_ended or self._session.stopping.is_set()
        return is_over or len(self._messages) >= _BATCH or self._is_full()
