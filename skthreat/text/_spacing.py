"""Join letters that were spaced or dotted apart."""

import re
import unicodedata
from functools import partial

import regex

from ._lexicon import CHAT_WORDS, COMMON, EVERYDAY, Lexicon, abusive_words
from ._spans import repair_between
from ._spelling import LETTERS_FOR, read_substitutes

# In scripts that are not alphabets, one character is often a whole word.
_LETTER = r"[\p{L}&&[\p{Cased}\p{Arabic}\p{Hebrew}]]"
_STAND_IN = r"[013457@$]"
_DOTS = "-._*·•/,~+|"
_SIGNS = rf"\{_DOTS}\\:;^–—"
_GAP = rf" {{0,2}}+[{_SIGNS}][ {_SIGNS}]{{0,4}}+"
_END = r"(?![\p{L}\p{M}\p{N}])"
# Starts with a literal, which lets the engine skip through a post that has no such letters.
MAYBE_SPACED = re.compile(
    rf" (?!\w\w)[{_SIGNS}]{{0,3}}+[\w@$][{_SIGNS}]{{0,3}}+ [ {_SIGNS}]{{0,5}}+[\w@$](?![^\W_])"
)
# The same for RE2, which cannot look ahead, and whose \w is ASCII alone.
_ONE = r"[\w@$[:^ascii:]]"
SPACED_SCREEN = rf" [{_SIGNS}]{{0,3}}{_ONE}[{_SIGNS}]{{0,3}} [ {_SIGNS}]{{0,5}}{_ONE}(?:[\W_]|$)"
# No run of single letters reaches into these.
_WHOLE_WORDS = re.compile(r"(?<= )([A-Za-z0-9]{2,}+(?:[,.]? [A-Za-z0-9]{2,}+)+)(?= )")
_SPACED = regex.compile(
    rf"(?<![\w@$]|\w\w['’]|\w[./&-]){_LETTER}(?:(?: {_STAND_IN}){{0,2}} {_LETTER}{_END})++",
    regex.VERSION1,
)
_DOTTED = regex.compile(
    rf"(?<![\p{{L}}\p{{M}}\p{{N}}]|\w[./\\]){_LETTER}(?=(?P<dot>[{_DOTS}]))"
    rf"(?:(?:(?P=dot){_STAND_IN}){{0,2}}(?P=dot){_LETTER}{_END})++",
    regex.VERSION1,
)
_MAYBE_GAPPED = re.compile(rf"[{_SIGNS}] {{0,4}}+[\w@$] {{0,2}}+[{_SIGNS}]")
_GAPPED = regex.compile(
    rf"(?<![\p{{L}}\p{{M}}\p{{N}}@$]|\w['’./\\&-])(?P<letter>{_LETTER})"
    rf"(?:(?:(?P<gap>{_GAP})(?P<letter>{_STAND_IN})){{0,2}}"
    rf"(?P<gap>{_GAP})(?P<letter>{_LETTER}){_END})++",
    regex.VERSION1,
)


def join_spaced(text: str, lexicon: Lexicon) -> str:
    """Turn "a l o s e r" into "a loser", and leave "a b c d" alone."""
    return repair_between(_WHOLE_WORDS, partial(_join_spaced, lexicon=lexicon), text)


def _join_spaced(text: str, lexicon: Lexicon) -> str:
    def join(run: regex.Match[str], shortest: int) -> str:
        letters = run[0][::2]
        return (len(letters) >= shortest and _read(letters, lexicon)) or run[0]

    text = _join_gapped(text, lexicon)
    joined = _SPACED.sub(lambda run: join(run, 3), text)
    # Two letters are read as a word only where longer words were spaced too.
    return text if joined == text else _SPACED.sub(lambda run: join(run, 2), joined)


def join_dotted(word: str, lexicon: Lexicon, *, disguised_post: bool) -> str:
    """Turn "i.d.i.o.t" into "idiot", and leave "U.S.A." and "e.g." alone."""
    if not _MAYBE_GAPPED.search(word) and not disguised_post:
        return word

    def join(run: regex.Match[str]) -> str:
        letters = run[0][::2]
        closed = run["dot"] == "." and word[run.end() : run.end() + 1] == "."
        if not disguised_post and _is_abbreviation(letters, closed, lexicon):
            return run[0]
        if run["dot"] in ",/+" and not lexicon.is_word(letters.lower()):  # "r,g,b,a" is a list.
            return run[0]
        return _read(letters, lexicon) or run[0]

    return _join_gapped(_DOTTED.sub(join, word), lexicon)


def _join_gapped(text: str, lexicon: Lexicon) -> str:
    """Join "i . d . i . o . t" and "u--g--l--y", but not lists and initials."""
    if not _MAYBE_GAPPED.search(text):
        return text
    is_post = " " in text

    def join(run: regex.Match[str]) -> str:
        letters, gaps = "".join(run.captures("letter")), set(run.captures("gap"))
        closed = run["gap"][0] == "." and text[run.end() : run.end() + 1] == "."
        # These are left to the token's own rules, which know links and paths.
        if (len(gaps) == 1 and run["gap"] in set(_DOTS)) or (is_post and " " not in run[0]):
            return run[0]
        if len(letters) < 4 and (len(gaps) > 1 or not set(run["gap"]).isdisjoint(",;+/")):
            return run[0]
        if _is_abbreviation(letters, closed, lexicon):
            return run[0]
        if not letters.isalpha() or lexicon.is_word(letters.lower()):
            return _read(letters, lexicon) or run[0]
        return _phrase(letters, lexicon) or run[0]

    return _GAPPED.sub(join, text)


def _is_abbreviation(letters: str, closed: bool, lexicon: Lexicon) -> bool:
    lower = letters.lower()
    if len(letters) < 3:
        return True
    if lower in abusive_words() or lexicon.frequency(lower) >= 4 * COMMON:
        return False
    if len(letters) == 3 or not (letters.isupper() and letters.isalpha()):
        return len(letters) == 3
    return not lexicon.is_word(lower) or (closed and len(letters) == 4)


def _read(letters: str, lexicon: Lexicon) -> str | None:
    """Return the words that the letters spell, or None if they are a mere list of letters."""
    if not letters.isalpha():
        if word := read_substitutes(letters, lexicon, disguised_post=False):
            return word
        return _phrase("".join(LETTERS_FOR.get(c, c)[0] for c in letters), lexicon)
    lower = letters.lower()
    if len(lower) < 4:
        return (
            letters
            if lexicon.frequency(lower) >= (EVERYDAY if len(lower) < 3 else COMMON)
            else None
        )
    if lexicon.is_word(lower):
        return letters
    if list(lower) == sorted(lower):
        return None
    bare = unicodedata.normalize("NFD", lower)
    vowels = len(re.findall("[aeiouy]", bare))
    # Most words of one letter are vowels, and French can string them: "il y a à l'école".
    if bare[0].isascii() and (vowels == 0 or (vowels > 1 and len(lower) == 4)):
        return _phrase(letters, lexicon)
    return " ".join(lexicon.split(letters))


def _phrase(letters: str, lexicon: Lexicon) -> str | None:
    """Return the words that the letters spell, if they leave no scrap and are more than chance."""
    pieces = lexicon.split(letters)
    words = [piece.lower() for piece in pieces]
    if not all(word in CHAT_WORDS or lexicon.is_word(word) for word in words):
        return None
    telling = (len(w) > 3 or (len(w) == 3 and lexicon.frequency(w) >= 4 * COMMON) for w in words)
    return " ".join(pieces) if any(telling) else None
