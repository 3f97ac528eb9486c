"""Where the project keeps what it can compute or download again."""

import hashlib
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from ._atomic import atomic_write

# What could not be written, so that a process still computes it only once.
_unwritten: dict[Path, bytes] = {}


def _root() -> Path:
    return Path(os.environ.get("SKTHREAT_CACHE") or platformdirs.user_cache_dir("skthreat"))


def cache_folder(name: str) -> Path:
    """Return the folder `name` of the cache, readable by its owner only."""
    folder = _root() / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@contextmanager
def optional_cache() -> Iterator[None]:
    """End a block that cannot write to the cache with a warning: only time is lost."""
    try:
        yield
    except OSError as error:
        warnings.warn(
            f"The cache in {_root()} cannot be written ({error.strerror or error}), so later runs "
            "repeat some work. Set SKTHREAT_CACHE to a folder that can be.",
            stacklevel=1,
        )


def cached_bytes(name: str, key: str, compute: Callable[[], bytes]) -> bytes:
    """Return the entry `key` of the folder `name`, computing it if it is absent or damaged."""
    # Earlier versions may share the folder, and read a file of the bare name as all content.
    path = _root() / name / f"{key}.checked"
    with suppress(OSError):
        checksum, _, content = path.read_bytes().partition(b"\n")
        if checksum == _checksum(key, content):
            return content
    if path in _unwritten:
        return _unwritten[path]
    content = _unwritten[path] = compute()
    with optional_cache():
        with atomic_write(cache_folder(name) / path.name) as file:
            file.write(_checksum(key, content) + b"\n" + content)
        _unwritten.pop(path, None)
    return content


def _checksum(key: str, content: bytes) -> bytes:
    return hashlib.sha256(key.encode() + content).hexdigest().encode()
