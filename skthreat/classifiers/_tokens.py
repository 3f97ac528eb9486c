"""Posts as hashed tokens and n-grams, worked out in NumPy with no Python loop over words."""

import unicodedata
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._neural import lengths_of
from ..text import CLOSING_MARKS, SENTENCE_ENDS, UNSPACED_SENTENCE_ENDS
from ..utils import Mask, Rows

Hashes = NDArray[np.uint64]

# Saved models hold these hashes: a change here needs a new format version.
_BASE = np.uint64(0x9E3779B97F4A7C15)
_PAIR = np.uint64(0xC2B2AE3D27D4EB4F)
_LONGEST_NGRAM = 5
_SPACE, _WORD, _SYMBOL = range(3)


@dataclass
class Tokens:
    """A token is a run of letters and digits, or of other characters, in lower case."""

    posts: Rows  # For each token, its post.
    words: Rows  # For each token, its index among the distinct ones.
    hashes: Hashes  # For each distinct token.
    starts: Rows  # For each distinct token, a place in `characters`.
    ends: Rows
    characters: NDArray[np.uint32]
    spaced: Mask  # For each token, whether white space follows it.

    @classmethod
    def of(cls, texts: Collection[str]) -> "Tokens":
        lowered = [text.lower() for text in texts]
        joined = " ".join(["", *lowered, ""]).encode("utf-32-le", "surrogatepass")
        characters = np.frombuffer(joined, dtype="<u4")
        kinds = _kinds(characters)
        edges = np.flatnonzero(kinds[1:] != kinds[:-1]) + 1
        runs = np.flatnonzero(kinds[edges[:-1]] != _SPACE)
        starts, ends = edges[runs], edges[runs + 1]

        # A polynomial hash of any span is the difference of two running sums. Adding 1
        # keeps the NUL character from counting as nothing.
        powers = np.cumprod(np.broadcast_to(_BASE, len(characters)))
        # The inverse of the power at each start, so that a hash does not depend on its place.
        shifts = powers[::-1][starts] * np.uint64(pow(int(_BASE), -len(powers) - 1, 1 << 64))
        # In place, since fresh memory of this size costs more than the arithmetic.
        sums = np.cumsum(np.multiply(powers, characters + 1, out=powers), out=powers)
        words, hashes = pd.factorize((sums[ends - 1] - sums[starts - 1]) * shifts * _PAIR)
        example = np.empty(len(hashes), dtype=np.intp)
        example[words] = np.arange(len(words))
        post_ends = np.searchsorted(starts, np.cumsum(lengths_of(lowered) + 1))
        posts = np.repeat(np.arange(len(lowered)), np.diff(post_ends, prepend=0))
        spaced = kinds[ends] == _SPACE
        return cls(posts, words, hashes, starts[example], ends[example], characters, spaced)

    def ngrams(self) -> tuple[Rows, Hashes]:
        """Return the character n-grams of each distinct token, with a space on either side."""
        widths = self.ends - self.starts + 2
        words = np.repeat(np.arange(len(widths)), widths)
        within = np.arange(len(words)) - (np.cumsum(widths) - widths)[words]
        left = widths[words] - within
        letters = self.characters[self.starts[words] + within - 1].astype(np.uint64)
        letters[(within == 0) | (left == 1)] = ord(" ")
        # A single character is a word only in scripts without spaces, which are not ASCII.
        alone = letters > 127
        letters += 1
        owners, found, running = [words[alone]], [letters[alone]], letters
        for size in range(2, _LONGEST_NGRAM + 1):
            running = running[:-1] * _BASE + letters[size - 1 :]
            whole = np.flatnonzero(left >= size)
            owners.append(words[whole])
            found.append(running[whole])
        return np.concatenate(owners), np.concatenate(found)

    def sentence_ends(self) -> Mask:
        """Tell which tokens end a sentence, a quotation or a post."""
        last = self.characters[self.ends - 1]
        ends = (
            np.isin(last, list(map(ord, SENTENCE_ENDS + CLOSING_MARKS)))[self.words] & self.spaced
        )
        ends |= np.isin(last, list(map(ord, UNSPACED_SENTENCE_ENDS)))[self.words]
        return ends | (np.diff(self.posts, append=-1) != 0)

    def pairs(self) -> tuple[Rows, Hashes]:
        """Return each two tokens that follow each other in a post, by the index of the first."""
        firsts = np.flatnonzero(self.posts[1:] == self.posts[:-1])
        hashes = self.hashes[self.words]
        return firsts, hashes[firsts] * _PAIR + (hashes[firsts + 1] >> np.uint64(1))


def _kind(code: int) -> int:
    character = chr(code)
    if character.isspace():
        return _SPACE
    return _WORD if unicodedata.category(character)[0] in "LMN" or character == "_" else _SYMBOL


_BYTE_KINDS = bytes(map(_kind, range(256)))


def _kinds(characters: NDArray[np.uint32]) -> NDArray[np.uint8]:
    # Not by indexing, which would first copy every character to 64 bits.
    kinds = np.frombuffer(bytearray(characters.astype(np.uint8)).translate(_BYTE_KINDS), np.uint8)
    others = np.flatnonzero(characters > 255)
    if len(others):
        indices, codes = pd.factorize(characters[others])
        kinds[others] = np.array([_kind(code) for code in codes.tolist()], np.uint8)[indices]
    return kinds
