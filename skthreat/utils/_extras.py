"""The error for an optional dependency that is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import into advice. `purpose` starts the sentence: "Drawing a display"."""
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f'{purpose} needs the extra "{extra}". Install it: pip install "skthreat[{extra}]"'
        ) from error
