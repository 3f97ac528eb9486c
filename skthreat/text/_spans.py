"""Treat parts of a text differently from the rest."""

from collections.abc import Iterable


def split_around(text: str, spans: Iterable[tuple[int, int]]) -> list[str]:
    """Cut a text at ordered spans. Odd items are the spans; even items lie around them."""
    pieces: list[str] = []
    done = 0
    for start, end in spans:
        pieces += text[done:start], text[start:end]
        done = end
    pieces.append(text[done:])
    return pieces
