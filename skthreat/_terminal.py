"""Text from a file, made safe to show in a terminal."""

import re
from typing import TextIO

# Control characters but tab and line feed, the marks that reorder a line, and lone surrogates.
_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    r"""Spell out each character that could drive a terminal.

    Parameters
    ----------
    text : str
        Any text, of one line or more.

    Returns
    -------
    str

    Examples
    --------
    >>> print(printable("café \x1b[2J"))
    café \x1b[2J
    """
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def printable_line(value: object) -> str:
    """Like `printable`, and unable to start a line of its own."""
    return printable(" ".join(str(value).split()))


def encodable(text: str, stream: TextIO) -> str:
    """Spell out each character that the stream's encoding lacks."""
    encoding = stream.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)
