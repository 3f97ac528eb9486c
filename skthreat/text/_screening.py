"""Rule out, in one pass of RE2 over a batch, the posts and words that Python need not look at.

A screen only saves time: its pattern finds all that a rule could change, and may find more.
"""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ._memo import Memo

_FEWEST_CHARACTERS = 1 << 16  # For fewer, compiling the pattern costs more than it saves.
_MOST_CHARACTERS = 1 << 21  # Their words take ten times the memory.
_LONGEST_MEAN = 64  # Arrow's `take` reserves the distinct words' mean length for every word.


def rows_to_search(screen: str, texts: list[str]) -> Iterable[int]:
    """Return the rows of the texts that hold the pattern, or all if they are not screened."""
    if (array := _to_screen(texts)) is None:
        return range(len(texts))
    return pc.indices_nonzero(pc.match_substring_regex(array, screen)).to_pylist()


def map_screened_words(screen: str, memo: Memo[str], texts: list[str]) -> list[str]:
    """Return `memo.map_words` of each text, if the memo changes only words with the pattern."""
    if (half := len(texts) // 2) and sum(map(len, texts)) > _MOST_CHARACTERS:
        first, second = (map_screened_words(screen, memo, t) for t in (texts[:half], texts[half:]))
        return first + second
    if (array := _to_screen(texts)) is None:
        return list(map(memo.map_words, texts))
    posts = pc.utf8_split_whitespace(array)
    words = posts.values.dictionary_encode()
    if words.dictionary.nbytes > _LONGEST_MEAN * len(words.dictionary):
        return list(map(memo.map_words, texts))
    found = pc.match_substring_regex(words.dictionary, screen)
    mapped = list(map(memo.__getitem__, words.dictionary.filter(found).to_pylist()))
    distinct = pc.replace_with_mask(words.dictionary, found, pa.array(mapped, array.type))
    is_kept = pc.binary_length(distinct).to_numpy().astype(bool).take(words.indices)
    offsets = np.append(0, np.cumsum(is_kept))[posts.offsets]
    posts = pa.LargeListArray.from_arrays(offsets, distinct.take(words.indices.filter(is_kept)))
    return pc.binary_join(posts, pa.scalar(" ", array.type)).to_pylist()


def _to_screen(texts: list[str]) -> pa.Array | None:
    if sum(map(len, texts)) < _FEWEST_CHARACTERS:
        return None
    try:
        return pa.array(texts, pa.large_string())
    except UnicodeEncodeError:  # Arrow cannot hold half of a surrogate pair.
        return None
