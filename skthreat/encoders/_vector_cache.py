"""Vectors on disk, shared by processes, so that later folds and grid points are nearly free."""

import hashlib
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import repeat
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..utils import Texts, optional_cache
from ._forks import fork_safe_lock

Vectors = NDArray[np.float32]

MAX_BYTES = 1 << 30
_KEYS_PER_QUERY = 500
_CHECKSUM_BYTES = 4
# These say nothing against the file. Damage shows as almost any other error.
_NO_DAMAGE = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN")
# A child that inherited an open connection would find the file locked for good.
_LOCK = fork_safe_lock()


class VectorCache:
    """Keyed by a hash of the text and of `settings`, which must name all else that shapes a vector.

    SQLite's transactions keep the file whole when writers meet or one is killed. Past
    `MAX_BYTES`, the oldest vectors go first. SQLite does not notice a changed byte in a value,
    so each vector has a checksum. No fault of the cache is an error.
    """

    def __init__(self, folder: Path, settings: str, width: int) -> None:
        self._path = folder / "vectors.sqlite"
        # Earlier versions may share the file, and must not meet a vector with a checksum.
        self._secret = hashlib.sha256(f"checked {settings}".encode()).digest()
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
            with optional_cache():
                self._write([key for key in keys if key not in stored], fresh)
        return vectors

    def _key(self, text: str) -> bytes:
        content = text.encode(errors="surrogatepass")
        return hashlib.blake2b(content, key=self._secret, digest_size=20).digest()

    def _read(self, keys: list[bytes]) -> dict[bytes, bytes]:
        stored: dict[bytes, object] = {}
        with suppress(OSError), self._connect() as database:
            for start in range(0, len(keys), _KEYS_PER_QUERY):
                part = keys[start : start + _KEYS_PER_QUERY]
                marks = ",".join(repeat("?", len(part)))
                query = f"SELECT key, vector FROM vectors WHERE key IN ({marks})"
                stored.update(database.execute(query, part))
        return {key: vector for key in keys if (vector := _if_whole(key, stored.get(key)))}

    def _write(self, keys: list[bytes], vectors: Vectors) -> None:
        pairs = zip(keys, map(np.ndarray.tobytes, vectors), strict=True)
        rows = [(key, _checksum(key, vector) + vector) for key, vector in pairs]
        try:
            self._insert(rows)
        except OSError:
            if self._path.exists():
                raise
            self._insert(rows)  # The file was damaged, and is gone.

    def _insert(self, rows: list[tuple[bytes, bytes]]) -> None:
        oldest = "SELECT rowid FROM vectors ORDER BY rowid LIMIT 100"
        with self._connect() as database:
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
            while _used_bytes(database) > MAX_BYTES:
                if not database.execute(f"DELETE FROM vectors WHERE rowid IN ({oldest})").rowcount:
                    raise sqlite3.DatabaseError("its size is wrong")

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        """Any failure is an `OSError`, and a damaged file is deleted."""
        # SQLite gives its journal the permissions of this file.
        if not self._path.exists():
            self._path.touch(mode=0o600)
        try:
            with _LOCK, closing(sqlite3.connect(self._path, timeout=120)) as database, database:
                database.execute(
                    "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)"
                )
                yield database
        # SQLite's message may quote damaged bytes, which Python then fails to decode.
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            damaged = not getattr(error, "sqlite_errorname", "").startswith(_NO_DAMAGE)
            if damaged and os.access(self._path, os.W_OK):
                self._path.unlink(missing_ok=True)
            raise OSError(str(error)) from error


def _checksum(key: bytes, vector: bytes) -> bytes:
    return zlib.crc32(key + vector).to_bytes(_CHECKSUM_BYTES)


def _if_whole(key: bytes, value: object) -> bytes | None:
    if not isinstance(value, bytes):
        return None
    checksum, vector = value[:_CHECKSUM_BYTES], value[_CHECKSUM_BYTES:]
    return vector if checksum == _checksum(key, vector) else None


def _used_bytes(database: sqlite3.Connection) -> int:
    pages, free, size = (
        database.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return (pages - free) * size
