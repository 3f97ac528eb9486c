"""Where the project keeps what it can compute or download again."""

import os
from collections.abc import Callable
from pathlib import Path

import platformdirs

from ._atomic import atomic_write


def cache_folder(name: str) -> Path:
    """Return the folder `name` of the cache, readable by its owner only."""
    root = os.environ.get("SKTHREAT_CACHE") or platformdirs.user_cache_dir("skthreat")
    folder = Path(root) / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def cached_bytes(name: str, key: str, compute: Callable[[], bytes]) -> bytes:
    """Return the file `key` of the folder `name`, computing it if it is not there yet."""
    path = cache_folder(name) / key
    if not path.exists():
        content = compute()
        with atomic_write(path) as file:
            file.write(content)
    return path.read_bytes()
