"""The value of one cell as text."""

import unicodedata
from datetime import date, time
from typing import Any

import msgspec
import pandas as pd

JSON_ENCODER = msgspec.json.Encoder(
    enc_hook=lambda value: value.isoformat() if isinstance(value, date) else str(value)
)


def cell_text(value: Any) -> str | None:
    """Return a cell as it would be written in CSV, or None if it has no value."""
    if isinstance(value, str):
        return value
    if isinstance(value, dict | list | bool):
        return JSON_ENCODER.encode(value).decode()
    if isinstance(value, bytes):  # Some Parquet writers do not mark their strings as such.
        return value.decode(errors="backslashreplace")
    if pd.isna(value):
        return None
    return value.isoformat() if isinstance(value, date | time) else str(value)


def without_styles(name: str) -> str:
    """Return a name or a label in NFKC, which would take quadratic time over a very long one."""
    return unicodedata.normalize("NFKC", name) if len(name) <= 1000 else name
