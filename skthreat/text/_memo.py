"""A memo table that stays small on an endless stream."""

from collections.abc import Callable
from typing import TypeVar

Value = TypeVar("Value")

MAX_CHARACTERS = 2**22
MAX_KEY_LENGTH = 256  # Links are long, and recur.
_COST_OF_AN_ENTRY = 24


class Memo(dict[str, Value]):
    """Maps a string to ``function(string)``.

    A hit is a plain dictionary look-up, which runs no Python code. Unlike ``lru_cache``, it
    also bounds the size of its keys.
    """

    __slots__ = ("_characters", "_function")

    def __init__(self, function: Callable[[str], Value]) -> None:
        self._function = function
        self._characters = 0

    def __missing__(self, key: str) -> Value:
        value = self._function(key)
        if (length := len(key)) <= MAX_KEY_LENGTH:
            self._characters += length + _COST_OF_AN_ENTRY
            if self._characters > MAX_CHARACTERS:
                self.clear()
                self._characters = length + _COST_OF_AN_ENTRY
            self[key] = value
        return value

    def map_words(self: "Memo[str]", text: str) -> str:
        """Map each whitespace-delimited word, and join the results that are not empty."""
        return " ".join(filter(None, map(self.__getitem__, text.split())))
