"""The longest post, for the estimators and for the readers, which import no scikit-learn."""

from collections.abc import Collection

MAX_POST_LENGTH = 1_000_000  # Characters. Reddit allows 40,000.


def overlong_post(texts: Collection[str], first_row: int | None = None) -> str | None:
    """Describe the first post that is past the limit, if there is one."""
    if max(map(len, texts), default=0) <= MAX_POST_LENGTH:
        return None
    row, length = next((row, n) for row, n in enumerate(map(len, texts)) if n > MAX_POST_LENGTH)
    place = "" if first_row is None else f" in row {first_row + row}"
    return (
        f"a post of {length:,} characters{place}, and the limit is {MAX_POST_LENGTH:,}. "
        "Shorten or remove it."
    )
