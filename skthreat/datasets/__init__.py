"""Public sets of labelled posts, downloaded from their publishers."""

from ._download import DownloadError
from ._fetch import (
    fetch_cyberbullying,
    fetch_davidson,
    fetch_dionisio,
    fetch_exchange,
    fetch_germeval,
    fetch_hacker,
)

__all__ = [
    "DownloadError",
    "fetch_cyberbullying",
    "fetch_davidson",
    "fetch_dionisio",
    "fetch_exchange",
    "fetch_germeval",
    "fetch_hacker",
]
