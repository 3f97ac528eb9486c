"""Rule out, for many posts at once, the posts and words that Python need not look at.

A screen only saves time. Setting one up costs more than it saves on a few posts, which go without.
"""

import string
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ._memo import Memo

_FEWEST_POSTS = 32
_CHARACTERS_AT_ONCE = 1 << 18  # Larger parts leave the cache.

# A plain word has letters and harmless signs, never three alike, and may end in one mark.
_ANYWHERE, _AT_THE_END = string.ascii_letters + "'\"#%&()<=>[]{} \n", ".,:;!-/"
_KINDS = bytes(0 if c in _ANYWHERE else 1 if c in _AT_THE_END else 2 for c in map(chr, range(256)))


def rows_to_search(pattern: str, texts: list[str]) -> Iterable[int]:
    """Rule out the texts in which RE2 finds no match. It gets "?" for whatever is not ASCII."""
    if len(texts) < _FEWEST_POSTS:
        return range(len(texts))
    encoded = pa.array([text.encode("ascii", "replace") for text in texts], pa.large_binary())
    return pc.indices_nonzero(pc.match_substring_regex(encoded, pattern)).to_pylist()


def map_odd_words(memo: Memo[str], texts: list[str]) -> list[str]:
    """Return `memo.map_words` of each text, for a memo that leaves plain words as they are."""
    if len(texts) < _FEWEST_POSTS:
        return list(map(memo.map_words, texts))
    mapped: list[str] = []
    for part in _parts(texts):
        # Of all white space, only the space is printable.
        lines = [text if text.isprintable() else " ".join(text.split()) for text in part]
        joined = " " + " \n ".join(lines) + " "
        cuts = [0, *_spaces_around_odd_words(joined), len(joined) - 1]
        pieces = [joined[left + 1 : right] for left, right in pairwise(cuts)]
        pieces[1::2] = map(memo.__getitem__, pieces[1::2])
        mapped += map(str.strip, " ".join(filter(None, pieces)).split("\n"))
    return mapped


def _parts(texts: list[str]) -> Iterator[list[str]]:
    ends = np.cumsum(list(map(len, texts)))
    cuts = (np.flatnonzero(np.diff(ends // _CHARACTERS_AT_ONCE)) + 1).tolist()
    return (texts[start:end] for start, end in zip([0, *cuts], [*cuts, len(texts)], strict=True))


def _spaces_around_odd_words(text: str) -> list[int]:
    """The text has a space at either end. The empty word between two spaces is odd."""
    encoded = text.encode("ascii", "replace")  # A "?", which is odd, for each other character.
    codes, kinds = (np.frombuffer(b, np.uint8) for b in (encoded, encoded.translate(_KINDS)))
    is_space, lower = codes == ord(" "), codes | 0x20
    is_odd = kinds[:-1] > is_space[1:]
    doubled = lower[1:] == lower[:-1]
    is_odd[1:] |= doubled[1:] & doubled[:-1]
    spaces = np.flatnonzero(is_space)
    odd_words = np.diff(spaces) == 1
    odd_words[np.searchsorted(spaces, np.flatnonzero(is_odd), "right") - 1] = True
    words = np.flatnonzero(odd_words)
    return np.column_stack([spaces[words], spaces[words + 1]]).ravel().tolist()
