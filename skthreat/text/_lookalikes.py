"""Return letters borrowed from another alphabet to the alphabet of their word."""

import re
import unicodedata
from functools import cache, lru_cache

import regex

from ._indicators import indicators_in
from ._lexicon import COMMON, Lexicon
from ._spans import split_around

_OTHER = r"\p{Cyrillic}\p{Greek}\p{Armenian}\p{Cherokee}\p{Coptic}\p{Lisu}"
# Latin letters of phonetics, and the dotless i.
_ODD_LATIN = r"ı\u0250-\u02af\u1d00-\u1d7f"
SUSPECT_LETTER = regex.compile(rf"[{_OTHER}{_ODD_LATIN}]")
_WORD = regex.compile(rf"[\p{{Latin}}{_OTHER}]++")
_FOREIGN = regex.compile(rf"[{_OTHER}]")
_LATIN = regex.compile(r"\p{Latin}")
_ENCLOSED = regex.compile(rf"\p{{Latin}}[{_OTHER}]++\p{{Latin}}")
_GREEK = regex.compile(r"\p{Greek}")
_GREEK_SYMBOL = regex.compile(r"\p{Greek}\p{Latin}++|\p{Latin}++\p{Greek}")  # "μs", "TNFα"
_SMALL_CAPITAL = re.compile(r"LATIN LETTER SMALL CAPITAL ([A-Z])")


def _confusables(letter: str) -> list[str]:
    """Return what Unicode's confusables.txt says that a letter can be taken for."""
    from confusable_homoglyphs.confusables import confusables_data

    return [entry["c"] for entry in confusables_data.get(letter, ())]


@lru_cache(maxsize=4096)
def _twin(letter: str) -> str | None:
    """Return the ASCII letter that is drawn the same, if there is one."""
    for other in _confusables(letter):
        if len(other) == 1 and other.isascii() and other.isalpha():
            # Unicode files every upright stroke under "l".
            return "I" if other == "l" and letter.isupper() else other
    return None


@lru_cache(maxsize=4096)
def _as_latin(letter: str) -> str | None:
    """Return the ASCII letter that is drawn the same, or nearly so."""
    if not SUSPECT_LETTER.match(letter):
        return letter
    if twin := _twin(letter):
        return twin
    for other in _confusables(letter):
        if other[0].isascii() and other[0].isalpha() and not other.isascii():
            return other[0]
        if name := _SMALL_CAPITAL.fullmatch(unicodedata.name(other[0], "")):
            return name[1].lower()
    capital = _twin(letter.upper())
    return capital and capital.lower()


@cache
def _from_latin(script: str) -> dict[str, str]:
    """Map ASCII letters to their twins in a script's basic alphabet."""
    first, last = {"CYRILLIC": (0x410, 0x458), "GREEK": (0x391, 0x3C9)}.get(script, (0, 0))
    letters = map(chr, range(last, first - 1, -1))  # Downwards, so that the commonest twin wins.
    return {twin: letter for letter in letters if (twin := _twin(letter))}


def _to_latin(word: str) -> str | None:
    letters = [_as_latin(letter) or "" for letter in word]
    return "".join(letters) if all(letters) else None


def _to_own_script(word: str) -> str | None:
    if re.search("[A-Z]{2}", word) and not word.isupper():  # An abbreviation with an ending.
        return None
    twins = _from_latin(unicodedata.name(_FOREIGN.findall(word)[0], "").partition(" ")[0])
    if all(letter in twins for letter in _LATIN.findall(word)):
        return "".join(twins.get(letter, letter) for letter in word)
    return None


def undo_lookalikes(text: str, lexicon: Lexicon) -> str:
    """Respell words that mix alphabets, and words of look-alikes alone in a Latin post."""
    if not _LATIN.search(text):
        return text
    # A look-alike domain is a phishing domain, and must not turn into the real one.
    indicators = indicators_in(text) if "." in text else ()
    pieces = split_around(text, (found.span for found in indicators))
    repairs = _repairs(_WORD.findall(" ".join(pieces[::2])), lexicon)
    if not repairs:
        return text
    pieces[::2] = [_WORD.sub(lambda m: repairs.get(m[0], m[0]), piece) for piece in pieces[::2]]
    return "".join(pieces)


def _repairs(words: list[str], lexicon: Lexicon) -> dict[str, str]:
    suspects = {word: _to_latin(word) for word in words if SUSPECT_LETTER.search(word)}
    mixed = {word for word in suspects if _FOREIGN.search(word) and _LATIN.search(word)}
    known = {word for word, latin in suspects.items() if latin and lexicon.is_word(latin.lower())}
    foreign_post = any(latin is None and word not in mixed for word, latin in suspects.items())
    disguised_post = not foreign_post and not known.isdisjoint(mixed)

    repairs = {}
    for word in mixed:
        latin, own = suspects[word], _to_own_script(word)
        mostly_foreign = 2 * len(_FOREIGN.findall(word)) > len(word)
        if latin and (disguised_post or (word in known and len(word) > 3)):
            repairs[word] = latin
        elif own and (mostly_foreign or foreign_post):
            repairs[word] = own
        elif latin and (
            _ENCLOSED.search(word)
            or not (foreign_post or mostly_foreign or _GREEK_SYMBOL.fullmatch(word))
        ):
            repairs[word] = latin

    unmixed = suspects.keys() - mixed
    if disguised_post or (
        unmixed <= known
        and all(map(_passes_for_latin, unmixed))
        and _is_english(words, suspects, lexicon)
    ):
        repairs |= {word: suspects[word] or word for word in unmixed}
    return repairs


def _passes_for_latin(word: str) -> bool:
    is_symbol = len(word) < 3 and _GREEK.match(word)  # "an α particle"
    return not is_symbol and all(letter.isascii() or _twin(letter) for letter in word)


def _is_english(words: list[str], suspects: dict[str, str | None], lexicon: Lexicon) -> bool:
    others = [word.lower() for word in words if word not in suspects]
    return 2 * sum(lexicon.frequency(word) >= 5 * COMMON for word in others) > len(others)
