"""Inputs that can be read only once, and a way to read them again."""

import io
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import repeat
from pathlib import Path
from select import select
from typing import Any

_PATIENCE = 0.5  # Seconds, in all, for which reading ahead waits for a pipe.


class _Recorded(str):
    """A pipe's name, which carries the pipe and a copy of all that was read from it."""

    pipe: Any
    copy: Any


class _Replay(io.RawIOBase):
    """Gives the copy, then the rest of the pipe. An endless one is thus never copied ahead."""

    def __init__(self, recorded: _Recorded) -> None:
        self._pipe, self._copy, self._position = recorded.pipe, recorded.copy, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._copy.seek(self._position)
        if not (size := self._copy.readinto(buffer)):
            size = self._pipe.readinto(buffer)
            self._copy.write(buffer[:size])
        self._position += size
        return size


def is_pipe(path: str) -> bool:
    """Tell whether an input can be read only once."""
    return not isinstance(path, _Recorded) and (path == "-" or not Path(path).is_file())


def open_input(path: str, stack: ExitStack) -> Any:
    """Return the bytes of a file, or of standard input if `path` is "-"."""
    if isinstance(path, _Recorded):
        return io.BufferedReader(_Replay(path))
    return sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))


def while_ready(file: Any) -> Iterator[None]:
    """Yield for as long as more of an input, or its end, is at hand."""
    if file.seekable():
        yield from repeat(None)
    patience = _PATIENCE
    with suppress(OSError, ValueError):  # Not every stream can be asked, and no pipe on Windows.
        while True:
            if not select([file], [], [], 0)[0]:
                start = time.monotonic()
                if not select([file], [], [], max(patience, 0))[0]:
                    return
                patience -= time.monotonic() - start
            yield


@contextmanager
def rereadable(path: str) -> Iterator[str]:
    """Yield a name for an input that the readers may open more than once, even if it is a pipe."""
    with ExitStack() as stack:
        if is_pipe(path):
            pipe, path = open_input(path, stack), _Recorded(path)
            path.pipe, path.copy = pipe, stack.enter_context(tempfile.TemporaryFile())
        yield path
