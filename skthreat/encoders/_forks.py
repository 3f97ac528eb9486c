"""A forked child has its parent's objects and locks, but none of its other threads."""

import os
from collections.abc import Callable
from threading import RLock
from typing import Any


def in_forked_children(repair: Callable[[], object]) -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=repair)


def fork_safe_lock() -> Any:
    """Return a lock that a fork waits for, so that no child inherits its work half done."""
    lock = RLock()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(
            before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
        )
    return lock
