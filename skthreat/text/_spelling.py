"""Read words that are stretched, or written with digits and symbols for letters."""

import re
from itertools import islice, product

import regex

from ._lexicon import COMMON, EVERYDAY, FREQUENT, RARE, Lexicon, abusive_words

LETTERS_FOR = {
    "0": "o", "1": "il", "3": "e", "4": "a", "5": "s", "6": "g", "7": "t", "8": "b", "9": "g",
    "@": "a", "$": "s", "!": "il", "|": "li", "+": "t", "€": "e",
}  # fmt: skip
_MOST_READINGS = 64
_LONGEST_WORD = 30

# Chinese and Korean repeat a character to laugh; only alphabets stretch.
_RUN = regex.compile(r"([\p{Cased}\p{Arabic}])\1++", regex.IGNORECASE)
THREE_ALIKE = re.compile(r"(.)\1\1")
_VOWELS = "aeiouy"
_CONTRACTED = {"s", "t", "re", "ve"}
_ROMAN_NUMERAL = re.compile(r"m{0,3}(?:c[md]|d?c{0,3})(?:x[cl]|l?x{0,3})(?:i[xv]|v?i{0,3})")
_NUMERONYM = re.compile(r"[a-z]1[01][a-z]")  # "l10n" is no lion, and "a11y" no ally.
_NO_PROSE = re.compile(r"http|@\w++\W*+$")
# Not part of a mention, a version, an address or any other identifier.
_LONE_WORD = re.compile(
    r"(?<![\w@$!])(?<!\w[-.,:/])(?!@\w)(?:[^\W_]|[@$]|!(?=[\w@$])){1,30}+(?![\w@$]|[-.,:/]\w)"
)
_NUMBER_AT_EDGE = re.compile(r"\$?\d*+([^\W\d_]++)\d*+")


def unstretch(word: str, lexicon: Lexicon) -> str:
    """Shorten each run of three or more of a letter: "loooser" to "loser", "cooool" to "cool"."""
    lower = word.lower()
    if not THREE_ALIKE.search(lower) or len(set(lower)) == 1:  # "www" and "AAAA" are names.
        return word
    runs = list(_RUN.finditer(word))
    # Three of a letter can be spelling: "Schifffahrt", "copiii", "IEEE", "VIII".
    doubtful = [len(run[0]) for run in runs if len(run[0]) > 2] in ([], [3])
    if doubtful and (lexicon.frequency(lower) or _ROMAN_NUMERAL.fullmatch(lower)):
        return word
    options = [(2,) if doubtful and len(run[0]) == 2 else (1, 2) for run in runs]
    best, best_score = None, 0.0
    for lengths in islice(product(*options), _MOST_READINGS if len(runs) <= 12 else 0):
        candidate = _shorten(word, runs, lengths)
        score = lexicon.frequency(candidate.lower())
        if len(candidate) < 4 and score < COMMON:
            continue
        # People stretch a double letter more readily: "asss" is seldom "as".
        for run, length in zip(runs, lengths, strict=True):
            score *= 1 if length == 1 else 10 if run[1].lower() in _VOWELS else 40
        if score > best_score:
            best, best_score = candidate, score
    if best or doubtful:
        return best or word
    return _shorten(word, runs, tuple(map(_likely_length, runs)))


def _likely_length(run: regex.Match[str]) -> int:
    """Guess for an unknown word: a consonant between vowels is double, as a pair stays a pair."""
    before, after = run.string[run.start() - 1 : run.start()], run.string[run.end() : run.end() + 1]
    is_vowel = [letter != "" and letter.lower() in _VOWELS for letter in (before, run[1], after)]
    return 2 if len(run[0]) == 2 or is_vowel == [True, False, True] else 1


def _shorten(word: str, runs: list[regex.Match[str]], lengths: tuple[int, ...]) -> str:
    pieces, end = [], 0
    for run, length in zip(runs, lengths, strict=True):
        pieces.append(word[end : run.start() + length])
        end = run.end()
    return "".join(pieces) + word[end:]


def read_substitutes(word: str, lexicon: Lexicon, *, disguised_post: bool) -> str | None:
    """Return the word that digits and symbols hide, or None if there is none.

    "l0ser" hides a word and "w3m" does not. Strings such as "m3" and "Gen3" could be either, and
    are read as words only in a post that is full of such spelling.
    """
    letters = "".join(filter(str.isalpha, word))
    lower = word.lower()
    if len(word) > _LONGEST_WORD or (not letters and any(map(str.isdigit, word))):
        return None
    if letters not in (letters.lower(), letters.upper(), letters.capitalize()):
        return None  # Mixed case marks a code or a product.
    at_edge = _NUMBER_AT_EDGE.fullmatch(lower)
    readings = _readings(lower)
    if not at_edge:
        readings = [unstretch(reading, lexicon) for reading in readings]
    best = max(readings, key=lexicon.frequency)
    frequency = lexicon.frequency(best)

    if not best.isalpha() or (_NUMERONYM.fullmatch(lower) and frequency < FREQUENT):
        return None
    if disguised_post and lexicon.is_word(best) and (len(best) > 2 or frequency >= EVERYDAY):
        accepted = True
    elif len(best) < 3:
        accepted = False
    elif not letters:
        accepted = best in abusive_words()
    elif at_edge:
        accepted = _is_no_number(word, at_edge[1], best, lexicon)
    elif len(best) == 3 and letters.isupper() and any(map(str.isdigit, word)):
        accepted = frequency >= FREQUENT / 2  # "Y0U", but not a model number.
    elif frequency:
        floor = {3: COMMON, 4: RARE, 5: RARE}.get(len(best), 0)
        accepted = frequency >= floor or best in abusive_words()
    else:
        # In "log4shell" the digit joins two words, and stands for no letter.
        parts = re.split(r"[\W\d]+", lower)
        joins_words = all(len(part) > 1 and lexicon.is_word(part) for part in parts)
        best = next(filter(lexicon.is_compound, readings), "") if not joins_words else ""
        accepted = len(best) > 6
    return _with_case_of(word, letters, best) if accepted else None


def _readings(word: str) -> list[str]:
    choices = product(*(LETTERS_FOR.get(character, character) for character in word))
    return ["".join(choice) for choice in islice(choices, _MOST_READINGS)]


def _is_no_number(word: str, core: str, reading: str, lexicon: Lexicon) -> bool:
    """Tell "1diot" and "hat3" from "100k", "5words", "top5", "A55" and "$TOP"."""
    frequency = lexicon.frequency(reading)
    if len(core) == 1:
        # A number with a unit ("45s", "100k") or a model ("A55") is likelier than a word.
        if re.fullmatch(r"\$?[1-9]\d{0,2}\D|[A-Z]\d++", word):
            return False
        return frequency >= (FREQUENT if len(word) < 5 else COMMON) or reading in abusive_words()
    if reading in abusive_words() and (len(core) > 2 or not word.isupper()):
        return True
    if word.isupper() and len(word) < 5:
        return word[0] != "$" and frequency >= 2 * EVERYDAY
    if len(core) == 2:
        return frequency >= FREQUENT
    floor = COMMON if len(word) < 6 else RARE
    return frequency >= floor and 2 * frequency > lexicon.frequency(core)


def _with_case_of(word: str, letters: str, reading: str) -> str:
    if letters.isupper() and len(letters) > 1:
        return reading.upper()
    return reading.capitalize() if word[0].isupper() else reading


def decipher(cleaned: str, original: str, lexicon: Lexicon) -> str:
    """Read what is left of a post that writes a digit or symbol for a letter throughout.

    Where "4" has replaced every "a", it does so in names that no word list holds, and alone.
    """
    tokens = [token for token in original.lower().split() if not _NO_PROSE.match(token)]
    unread = set(cleaned.lower().split())
    everything = "".join(tokens)
    read_words = "".join(token.rstrip("!") for token in tokens if token not in unread)
    cipher = {
        sign: letters[0]
        for sign, letters in LETTERS_FOR.items()
        if read_words.count(sign) > max(1, 2 * everything.count(letters[0]))
    }

    def read(match: re.Match[str]) -> str:
        word = match[0]
        signs = [character for character in word if not character.isalpha()]
        if not signs or not cipher.keys() >= set(signs):
            return word
        reading = "".join(cipher.get(character, character) for character in word.lower())
        if reading in _CONTRACTED and cleaned[match.start() - 1 : match.start()] in ("'", "’"):
            return reading
        if letters := "".join(filter(str.isalpha, word)):
            # One digit in a name is likely its own: "w3m".
            return _with_case_of(word, letters, reading) if len(signs) > 1 else word
        best = max(_readings(word), key=lexicon.frequency)
        return best if lexicon.is_word(best) else word

    return _LONE_WORD.sub(read, cleaned) if cipher else cleaned


def read_masked(word: str, lexicon: Lexicon) -> str | None:
    """Return the word that stars hide, if only one word fits: "b*tch", but not "sh*t"."""
    if word.count("*") != 1 or not 4 <= len(word) <= _LONGEST_WORD:
        return None
    readings = [word.lower().replace("*", vowel) for vowel in _VOWELS]
    second, best = sorted(readings, key=lexicon.frequency)[-2:]
    if lexicon.frequency(best) < max(RARE, 50 * lexicon.frequency(second)):
        return None
    return _with_case_of(word, word.replace("*", ""), best)
