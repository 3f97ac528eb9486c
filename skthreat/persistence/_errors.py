"""How a model or a model file is refused."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..exceptions import ModelFileError

COPY_AGAIN = "Copy the file again from its source, or save the model again."
UPGRADE = "If a newer release saved it, upgrade skthreat."


@contextmanager
def refusing(opening: str, cure: str) -> Iterator[None]:
    """Turn whatever the block raises into a `ModelFileError` that starts with `opening`.

    Zip, JSON, NumPy and the estimators each have errors of their own for values that make no sense.
    """
    try:
        yield
    except ModelFileError as error:
        raise ModelFileError(f"{opening}: {error}") from error.__cause__
    except Exception as error:
        # As a repr, since the text may come from the file and must not drive a terminal.
        cause = f"{type(error).__name__}: {str(error)[:300]!r}"
        raise ModelFileError(f"{opening} ({cause}). {cure}") from error
