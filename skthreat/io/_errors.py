"""How the reader tells a user what is wrong, and what to do about it."""

import json
from collections.abc import Iterable


class ReadError(ValueError):
    """A file cannot be read as posts. The message names the cause and the cure."""


class EmptyFileError(ReadError):
    """A file holds nothing, which is a mistake unless it is one partition of many."""


class ReadWarning(UserWarning):
    """A file was read, but something in it was left out or looks damaged."""


def flag(option: str) -> str:
    """Name an option for both the command line and Python."""
    return f"--{option.replace('_', '-')} ({option}= in Python)"


def quoted(value: object, length: int = 50) -> str:
    """Show a value from a file: short, and with nothing that could drive a terminal."""
    text = str(value)
    text = text if len(text) <= length else text[: length - 3] + "..."
    return json.dumps(text, ensure_ascii=not text.isprintable())


def listed(values: Iterable[object]) -> str:
    """Show the first values from a file."""
    shown = [quoted(value) for value in values]
    return ", ".join(shown[:30]) + (f" and {len(shown) - 30} more" if len(shown) > 30 else "")
