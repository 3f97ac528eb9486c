"""One module per service whose export hides its posts in a layout of its own."""

from ._find import find_export
from ._post import Export, Post, Record

__all__ = ["Export", "Post", "Record", "find_export"]
