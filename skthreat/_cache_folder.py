"""Where the project keeps what it can compute or download again."""

import os
from pathlib import Path

import platformdirs


def cache_folder(name: str) -> Path:
    """Return the folder `name` of the cache, readable by its owner only."""
    root = os.environ.get("SKTHREAT_CACHE") or platformdirs.user_cache_dir("skthreat")
    folder = Path(root) / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
