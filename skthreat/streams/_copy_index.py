"""Finding the open story that a post is a near copy of, in time that a flood does not lengthen."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ..neighbours import NEAR_COPY

Hashes = NDArray[np.uint32]

# MinHash: sets with a similarity of 0.7 share a band with a chance of 1 - (1 - 0.7³)¹⁶ = 99.9 %.
_BANDS, _ROWS = 16, 3
_MAX_WORDS = 512  # The lowest hashes of a longer post are a fair sample of its words.
_SALTS = np.arange(1, _BANDS * _ROWS + 1, dtype=np.uint64)[:, np.newaxis] << np.uint64(32)
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(slots=True, eq=False)
class Story:
    """What folding needs to know of a story. Its alert stays in the state file."""

    number: int
    post: int | None  # A digest of the first post's key.
    opened: float
    posted: float | None
    indicators: int  # A digest of the set of them.
    words: bytes  # As `hash_words` gives them.
    count: int = 1
    told: int = 0  # The count that the outputs have.
    told_at: float = 0.0
    bands: NDArray[np.uint64] = field(init=False)

    def __post_init__(self) -> None:
        mixed = (np.frombuffer(self.words, np.uint32) | _SALTS) * _MIXER
        mixed = (mixed ^ (mixed >> np.uint64(29))) * _MIXER
        lowest = mixed.min(axis=1).reshape(_BANDS, _ROWS)
        # Posts with other indicators land in other buckets, and are never even compared.
        self.bands = lowest.sum(axis=1) ^ np.uint64(self.indicators % 2**64)


def hash_words(words: str) -> bytes:
    hashes = sorted(set(map(zlib.crc32, words.encode().split() or [b""])))
    return np.array(hashes[:_MAX_WORDS], dtype=np.uint32).tobytes()


class CopyIndex:
    """Each bucket keeps its newest story alone, so a post meets 16 candidates at most."""

    def __init__(self) -> None:
        self._buckets: dict[int, Story] = {}

    def add(self, story: Story) -> None:
        self._buckets.update(dict.fromkeys(story.bands.tolist(), story))

    def remove(self, story: Story) -> None:
        for band in story.bands.tolist():
            if self._buckets.get(band) is story:
                del self._buckets[band]

    def copies_of(self, story: Story) -> Iterator[Story]:
        """Yield the stories with the same indicators and nearly the same words, oldest first."""
        found = set(filter(None, map(self._buckets.get, story.bands.tolist())))
        words = set(memoryview(story.words).cast("I")) if found else set()
        for other in sorted(found, key=lambda other: other.number):
            others = memoryview(other.words).cast("I")
            shared = len(words.intersection(others))
            is_near = shared / (len(words) + len(others) - shared) >= NEAR_COPY
            if is_near and other.indicators == story.indicators:
                yield other
