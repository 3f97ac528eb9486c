"""A memo table that stays small on an endless stream."""

from collections.abc import Callable
from typing import TypeVar

Value = TypeVar("Value")

MAX_ENTRIES = 2**17
MAX_KEY_LENGTH = 48


class Memo(dict[str, Value]):
    """Maps a string to ``function(string)``.

    A hit is a plain dictionary look-up, which runs no Python code. Unlike ``lru_cache``, it
    also bounds the size of its keys.
    """

    def __init__(self, function: Callable[[str], Value]) -> None:
        self._function = function

    def __missing__(self, key: str) -> Value:
        value = self._function(key)
        if len(key) <= MAX_KEY_LENGTH:
            if len(self) >= MAX_ENTRIES:
                self.clear()
            self[key] = value
        return value

    def map_words(self: "Memo[str]", text: str) -> str:
        """Map each whitespace-delimited word, and join the results that are not empty."""
        return " ".join(filter(None, map(self.__getitem__, text.split())))
