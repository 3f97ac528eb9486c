"""Vectors on disk, shared by processes, so that later folds and grid points are nearly free."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import repeat
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..utils import Texts

Vectors = NDArray[np.float32]

MAX_BYTES = 1 << 30
_KEYS_PER_QUERY = 500


class VectorCache:
    """Keyed by a hash of the text and of `settings`, which must name all else that shapes a vector.

    SQLite's transactions keep the file whole when writers meet or one is killed. Past
    `MAX_BYTES`, the oldest vectors go first.
    """

    def __init__(self, folder: Path, settings: str, width: int) -> None:
        self._path = folder / "vectors.sqlite"
        self._secret = hashlib.sha256(settings.encode()).digest()
        self._width = width

    def get(self, texts: Texts, compute: Callable[[Texts], Vectors]) -> Vectors:
        """Return the vectors of distinct texts, computing and storing those that are missing."""
        keys = [self._key(text) for text in texts]
        stored = self._read(keys)
        found = np.array([key in stored for key in keys], dtype=bool)
        vectors = np.empty((len(keys), self._width), dtype=np.float32)
        content = b"".join(stored[key] for key in keys if key in stored)
        vectors[found] = np.frombuffer(content, dtype=np.float32).reshape(-1, self._width)
        if not found.all():
            vectors[~found] = fresh = compute(texts[~found])
            self._write([key for key in keys if key not in stored], fresh)
        return vectors

    def _key(self, text: str) -> bytes:
        content = text.encode(errors="surrogatepass")
        return hashlib.blake2b(content, key=self._secret, digest_size=20).digest()

    def _read(self, keys: list[bytes]) -> dict[bytes, bytes]:
        stored: dict[bytes, bytes] = {}
        with self._connect() as database:
            for start in range(0, len(keys), _KEYS_PER_QUERY):
                part = keys[start : start + _KEYS_PER_QUERY]
                marks = ",".join(repeat("?", len(part)))
                query = f"SELECT key, vector FROM vectors WHERE key IN ({marks})"
                stored.update(database.execute(query, part))
        return stored

    def _write(self, keys: list[bytes], vectors: Vectors) -> None:
        with self._connect() as database:
            rows = zip(keys, map(np.ndarray.tobytes, vectors), strict=True)
            database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
            while _used_bytes(database) > MAX_BYTES:
                database.execute(
                    "DELETE FROM vectors WHERE rowid IN "
                    "(SELECT rowid FROM vectors ORDER BY rowid LIMIT 100)"
                )

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        # SQLite gives its journal the permissions of this file.
        if not self._path.exists():
            self._path.touch(mode=0o600)
        try:
            with closing(sqlite3.connect(self._path, timeout=120)) as database, database:
                database.execute(
                    "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)"
                )
                yield database
        except sqlite3.DatabaseError as error:
            raise OSError(
                f"The vector cache {self._path} cannot be used: {error}. Delete that file, "
                "or pass cache=False."
            ) from error


def _used_bytes(database: sqlite3.Connection) -> int:
    pages, free, size = (
        database.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return (pages - free) * size
