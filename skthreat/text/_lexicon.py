"""Which strings are words, and how common they are."""

import math
import re
from collections.abc import Iterable
from functools import cache

from ._stemmers import stemmer_for

PAPER_KEYWORDS = ("malware", "worms", "ransomware", "scammers", "viruses", "hackers")

# Occurrences per million words. Of English, about 30,000, 5,000, 1,000 and 300 words reach them.
RARE, COMMON, FREQUENT, EVERYDAY = 0.2, 6.0, 60.0, 340.0

_FLOOR_BY_LENGTH = {1: EVERYDAY, 2: FREQUENT, 3: COMMON / 2, 4: RARE, 5: RARE}
# What chat writes for words, and about how often in a million. Too short or new for the lists.
CHAT_WORDS = {
    "u": 1000, "ur": 1000, "r": 200, "y": 50, "f": 50, "urself": 20, "kys": 20, "lol": 20,
}  # fmt: skip
_NOT_ABUSE = {"len", "asanchez", "kinkyjesus"}  # Names in better-profanity's list.
_LONGEST_PIECE = 20
_LIST_CODES = {
    "arabic": "ar",
    "basque": "eu",
    "dutch": "nl",
    "english": "en",
    "french": "fr",
    "german": "de",
    "italian": "it",
    "persian": "fa",
    "portuguese": "pt",
    "russian": "ru",
    "spanish": "es",
}


@cache
def abusive_words() -> frozenset[str]:
    """Return better-profanity's words, less those that are disguises themselves."""
    from better_profanity import Profanity

    words = set(map(str, Profanity().CENSOR_WORDSET)) - _NOT_ABUSE
    stretched = re.compile(r"(.)\1\1|([^ls])\2$")
    return frozenset(word for word in words if word.isalpha() and not stretched.search(word))


def read_word_counts(code: str) -> tuple[dict[str, int], float]:
    """Return pyspellchecker's word counts, and the factor that makes them per million."""
    from spellchecker import SpellChecker

    listed = SpellChecker(language=code).word_frequency
    return listed.dictionary, 1e6 / listed.total_words


@cache
def _word_list(language: str) -> tuple[dict[str, int], float]:
    counts, scale = read_word_counts(_LIST_CODES[language])
    if language == "english":
        _add_informal_english(counts, scale)
    return counts, scale


def _add_informal_english(counts: dict[str, int], scale: float) -> None:
    """Add what a spelling checker leaves out and posts are full of."""
    for word in abusive_words():
        counts[word] = max(counts.get(word, 0), round(2 * RARE / scale))
    frequent = FREQUENT / 4 / scale
    for word, count in [item for item in counts.items() if item[1] > frequent]:
        if word.endswith("n't"):
            counts.setdefault(word[:-2], count // 10)  # Words are read up to an apostrophe.
        if "'" in word:
            counts.setdefault(word.replace("'", ""), count // 10)
        elif word.endswith("ing"):
            counts.setdefault(word[:-1], count // 100)


class Lexicon:
    """The words of English, of one more language, and of the user. Lists load on first use."""

    def __init__(self, language: str = "english", extra_words: Iterable[str] = ()) -> None:
        self._languages = sorted({"english", language} & _LIST_CODES.keys())
        self._stem = stemmer_for(language)
        self._extra_stems = {self._stem(word.lower()) for word in extra_words}

    def frequency(self, word: str) -> float:
        """Return how often a lower-case word occurs in a million, or 0 if it is unknown."""
        best = 0.0
        for language in ("russian",) if "а" <= word[:1] <= "я" else self._languages:
            counts, scale = _word_list(language)
            if word in counts:
                best = max(best, counts[word] * scale)
        if best < COMMON and (
            word in PAPER_KEYWORDS or (self._extra_stems and self._stem(word) in self._extra_stems)
        ):
            return COMMON
        return best

    def is_word(self, word: str) -> bool:
        """Tell whether a match is more than chance: most short strings are in some word list."""
        return self.frequency(word) > _FLOOR_BY_LENGTH.get(len(word), 0.0)

    def is_compound(self, word: str) -> bool:
        """Tell whether two words make up this one, as in "dumbass" and "spyware"."""
        return len(word) <= _LONGEST_PIECE and any(
            self.is_word(word[:cut]) and self.is_word(word[cut:]) for cut in range(3, len(word) - 2)
        )

    def split(self, letters: str) -> list[str]:
        """Cut unspaced letters into their likeliest words (Viterbi, under word frequencies)."""
        best = [(0.0, 0)]
        for end in range(1, len(letters) + 1):
            starts = range(max(0, end - _LONGEST_PIECE), end)
            best.append(min([(best[i][0] + self._cost(letters[i:end].lower()), i) for i in starts]))
        pieces = []
        end = len(letters)
        while end:
            start = best[end][1]
            pieces.append(letters[start:end])
            end = start
        return pieces[::-1]

    def _cost(self, piece: str) -> float:
        if piece in CHAT_WORDS or self.is_word(piece):
            return math.log(1e6 / (CHAT_WORDS.get(piece) or self.frequency(piece)))
        # Dearer by the letter than real words, yet cheaper than scraps of them.
        return 16.0 + 2.2 * len(piece)


ENGLISH = Lexicon()
