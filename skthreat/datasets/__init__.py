"""Labelled posts: public sets, downloaded from their publishers, and an invented sample."""

from ._download import DownloadError
from ._fetch import (
    fetch_cyberbullying,
    fetch_davidson,
    fetch_dionisio,
    fetch_exchange,
    fetch_germeval,
    fetch_hacker,
)
from ._sample import load_sample

__all__ = [
    "DownloadError",
    "fetch_cyberbullying",
    "fetch_davidson",
    "fetch_dionisio",
    "fetch_exchange",
    "fetch_germeval",
    "fetch_hacker",
    "load_sample",
]
