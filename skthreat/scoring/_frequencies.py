"""How much likelier a few words are in another language than in a model's: naive Bayes.

A short post has too few function words to go by, so here every word counts.
"""

import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from ..text import ENGLISH, read_word_counts

# Those in Latin letters whose words pyspellchecker has counted, beside English.
_COUNTED = ("de", "es", "fr", "it", "nl", "pt")
_FUNCTION_WORD = 200.0  # Occurrences in a million, for a language that has no counts.
# No function word is commoner than the first, and no other word than the second: about twice the
# highest counts, which are those of "que" and of the Dutch "weet".
_MOST_FUNCTION_WORD, _MOST_OTHER_WORD = 100_000.0, 10_000.0
# In natural logarithms of odds. One word is never enough: it may be slang, a loan or a slip.
_MOST_FOR_A_WORD, _FOR_AN_ACCENT, _ENOUGH = 6.0, 3.0, 8.0
_PLAINLY_OWN = -2.0
_CACHED_WORDS = 20_000


class _Odds(NamedTuple):
    """Those of one word: in each other language that has it, in the rest, and the highest."""

    by_language: dict[str, float]
    otherwise: float
    best: float

    def of(self, language: str) -> float:
        return self.by_language.get(language, self.otherwise)


class WordFrequencies:
    """Weighs words for a model of `codes`. `speakers` gives the languages of function words."""

    def __init__(self, codes: Sequence[str], speakers: Mapping[str, Iterable[str]]) -> None:
        self._codes, self._speakers = codes, speakers
        self._odds = lru_cache(_CACHED_WORDS)(self._log_odds)

    @staticmethod
    def covers(codes: Sequence[str]) -> bool:
        """Without counts of its own words, a language would be taken for its neighbour."""
        return bool(codes) and set(codes) <= {"en", *_COUNTED}

    def foreign_language(self, words: Iterable[str]) -> str | None:
        """Return the other language that some distinct lower-case words are in, if any."""
        return _likeliest(list(map(self._odds, words)))

    def could_be_foreign(self, words: Iterable[str]) -> bool:
        """Tell, without other languages' counts, whether `foreign_language` might find one."""
        return _likeliest([self._log_odds(word, at_most=True) for word in words]) is not None

    def has_own_word(self, words: Iterable[str], other: str) -> bool:
        """Tell whether any word is plainly the model's, and not of that other language."""
        return any(self._odds(word).of(other) < _PLAINLY_OWN for word in words)

    def _log_odds(self, word: str, *, at_most: bool = False) -> _Odds:
        found = dict.fromkeys(self._speakers.get(word, ()), _FUNCTION_WORD)
        for code in _COUNTED:
            if at_most and code not in self._codes:
                found[code] = _MOST_FUNCTION_WORD if code in found else _MOST_OTHER_WORD
            else:
                found[code] = _frequency_in(code)(word) or 0.0
        found["en"] = ENGLISH.frequency(word)
        own = math.log1p(max([found.pop(code) for code in self._codes]))
        base = -own if own or word.isascii() else _FOR_AN_ACCENT
        odds = {c: min(base + math.log1p(n), _MOST_FOR_A_WORD) for c, n in found.items() if n}
        return _Odds(odds, base, max(odds.values(), default=base))


def _likeliest(found: list[_Odds]) -> str | None:
    # Most posts end here: not even each word's best language is enough.
    if sum(odds.best for odds in found) <= _ENOUGH:
        return None
    codes = sorted({code for odds in found for code in odds.by_language})
    totals = {code: sum(odds.of(code) for odds in found) for code in codes}
    return max((c for c in codes if totals[c] > _ENOUGH), key=totals.__getitem__, default=None)


@cache
def _frequency_in(code: str) -> Callable[[str], float | None]:
    """Keep the words of one in a million or more, which are about a fifteenth of the lists."""
    counts, scale = read_word_counts(code)
    kept = json.dumps({word: n * scale for word, n in counts.items() if n * scale >= 1})
    del counts  # Words that were kept as they are would hold on to the memory of all the others.
    return dict[str, float](json.loads(kept)).get
