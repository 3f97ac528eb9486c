"""Undo invisible characters, styled letters and stacked marks, and spare real spelling."""

import re
import unicodedata
from functools import lru_cache

import regex

from ._emoji import EMOJI, is_emoji
from ._lexicon import ENGLISH
from ._spans import split_around

_WESTERN = r"\p{Latin}\p{Greek}\p{Cyrillic}"
_INVISIBLE = regex.compile(
    # Joiners are spelling in Persian and in the scripts of India, as selectors are in Mongolian.
    rf"(?P<spelling>(?<=[[\p{{L}}\p{{M}}]--[{_WESTERN}\p{{Common}}\p{{Han}}\p{{Hangul}}"
    r"\p{Hiragana}\p{Katakana}\p{Default_Ignorable_Code_Point}\u0300-\u036f]])"
    r"[\u200c\u200d\u180b-\u180f])"
    r"|[[\p{Default_Ignorable_Code_Point}\p{Cc}\ufff9-\ufffc]--[\s\x1c-\x1f]]"
    r"|(?<=\p{Arabic})\u0640++(?=\p{Arabic})",  # Tatweel only stretches a word.
    regex.VERSION1,
)
_BLANKS = {"\u2800": " ", "\u2010": "-", "\u2011": "-"}
_STYLES = {"<font>", "<wide>", "<narrow>", "<small>", "<circle>", "<noBreak>"}
_ARABIC_FORMS = {"<initial>", "<medial>", "<final>", "<isolated>"}
# Unicode gives these no decomposition, but their names say which letter they are.
_STYLED_NAME = re.compile(
    r"(?:LATIN LETTER SMALL CAPITAL|(?:NEGATIVE \w+|PARENTHESIZED) LATIN (CAPITAL|SMALL) LETTER)"
    r" ([A-Z])"
)
# Fonts lack a small-capital F and Q, so sites borrow letters that are real in other words.
_SMALL_CAPITAL = re.compile("[ᴀʙᴄᴅᴇɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ]")
_BORROWED_CAPITALS = str.maketrans("ғҒǫϙ", "ffqq")
_EAST_ASIAN = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")
# Some of these are emoji too, and count as letters only where they spell something.
_LETTER_SIGN = re.compile("[\U0001f170-\U0001f1ffⒶ-Ⓩℹ]")
_BOXED_LETTERS = regex.compile(r"(?:[\U0001f170-\U0001f189Ⓐ-Ⓩℹ]\ufe0f?){2,}")
_FLAG_LETTERS = regex.compile(r"(?:\p{Regional_Indicator}[\u200b-\u200d]?)+")
_BOXED_IN_WORD = regex.compile(
    r"(?<=[A-Za-z])[🅰🅱🅾🅿Ⓜ]\ufe0f?(?=[A-Za-z])|[🅰🅱🅾🅿Ⓜ]\ufe0f?(?=[a-z]{2})"
)

_LOOSE_MARK = regex.compile(
    r"[\u0300-\u036f\u0483-\u0489\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20e2\u20e4-\u20ff\ufe20-\ufe2f]"
)
_REPEATED_MARK = regex.compile(r"(\p{M})\1{2,}")
_ANY_MARK = regex.compile(r"\p{M}")
_STACK = regex.compile(r"\p{M}{3}")
_LONG_STACK = regex.compile(r"(\p{M}{8})\p{M}++")
_MARKS_OF_LETTER = regex.compile(r"\p{L}(\p{M}*+)")
# The accents that some orthography writes on a letter for which Unicode has no composed form.
_ACCENTS = frozenset(
    "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u0309\u030a\u030b\u030c\u030d\u030f\u0311"
    "\u0313\u0314\u031b\u0323\u0324\u0325\u0326\u0327\u0328\u032d\u0330\u0331\u0342\u0345\u0358"
)


def plain_characters(word: str) -> str:
    """Return a word without invisible or styled characters. Its emoji stay as they are."""
    if _LETTER_SIGN.search(word):
        word = _BOXED_IN_WORD.sub(_unbox, _BOXED_LETTERS.sub(_unbox, word))
        word = _FLAG_LETTERS.sub(_read_flag_letters, word)
    pieces = split_around(word, (emoji.span() for emoji in EMOJI.finditer(word)))
    pieces[::2] = [piece if piece.isascii() else _plain(piece) for piece in pieces[::2]]
    return "".join(pieces)


def _plain(text: str) -> str:
    if _SMALL_CAPITAL.search(text):
        text = text.translate(_BORROWED_CAPITALS)
    if _EAST_ASIAN.search(text):  # There, full-width punctuation is the ordinary kind.
        text = "".join(c if unicodedata.category(c)[0] == "P" else _unstyled(c) for c in text)
    else:
        text = "".join(map(_unstyled, text))
    return _INVISIBLE.sub(lambda match: match["spelling"] or "", text)


@lru_cache(maxsize=4096)
def _unstyled(character: str) -> str:
    """Apply NFKC only where it removes a style: it would also rewrite Thai, "10²" and "™"."""
    if character in _BLANKS:
        return _BLANKS[character]
    if name := _STYLED_NAME.fullmatch(unicodedata.name(character, "")):
        return name[2] if name[1] == "CAPITAL" else name[2].lower()
    kind = unicodedata.decomposition(character).partition(" ")[0]
    plain = unicodedata.normalize("NFKC", character)
    is_letter = plain.isalpha() and character not in "ªº™℠№℡" and plain < "\u02b0"
    if kind in _STYLES or kind in _ARABIC_FORMS or (kind.startswith("<") and is_letter):
        return plain
    return character


def _unbox(match: regex.Match[str]) -> str:
    return "".join(map(_unstyled, match[0].replace("\ufe0f", "")))


def _read_flag_letters(match: regex.Match[str]) -> str:
    signs = [sign for sign in match[0] if sign.isprintable()]
    pairs = ["".join(signs[i : i + 2]) for i in range(0, len(signs), 2)]
    # A post that was cut short can end in half a flag.
    flags = pairs[:-1] if len(signs) % 2 and len(signs) > 5 else pairs
    if len(signs) == len(match[0].rstrip("\u200b\u200c\u200d")) and all(map(is_emoji, flags)):
        return "".join(flags)
    return "".join(chr(ord(sign) - ord("🇦") + ord("A")) for sign in signs)


def has_marks(text: str) -> bool:
    """Tell whether :func:`unstack_marks` could change the text."""
    return _ANY_MARK.search(text) is not None or not unicodedata.is_normalized("NFC", text)


def unstack_marks(text: str) -> str:
    """Remove marks that deface words, and compose those that are accents."""
    # Normalising sorts a stack of marks in quadratic time.
    words = _LONG_STACK.sub(r"\1", text).split(" ")
    marked = [i for i, word in enumerate(words) if _LOOSE_MARK.search(word)]
    defaced = [i for i in marked if _is_defaced(words[i])]
    # A short word can carry only accents by chance, so the other words decide for it.
    for i in marked if 2 * len(defaced) > len(marked) else defaced:
        words[i] = _strip_marks(words[i])
    return unicodedata.normalize("NFC", _REPEATED_MARK.sub(r"\1", " ".join(words)))


def _is_defaced(word: str) -> bool:
    composed = unicodedata.normalize("NFC", word)
    loose = _LOOSE_MARK.findall(composed)
    decomposed = unicodedata.normalize("NFD", word)
    if loose and (not _ACCENTS.issuperset(loose) or _STACK.search(decomposed)):
        return True
    # Only a very short word has an accent on every letter.
    marks = _MARKS_OF_LETTER.findall(decomposed)
    if len(marks) < 3 or not all(marks):
        return False
    return len(marks) > 4 or ENGLISH.is_word("".join(filter(str.isalpha, decomposed)).lower())


def _strip_marks(word: str) -> str:
    loose = set(_LOOSE_MARK.findall(word))
    if len(strokes := loose - _ACCENTS) == 1 and not _STACK.search(word):
        stroke = strokes.pop()
        if loose == {stroke} or word.count(stroke) >= sum(map(str.isalpha, word)) > 2:
            return word.replace(stroke, "")  # Struck through or underlined: its accents are real.
    # Platforms compose posts, which fuses the first mark of a stack with its letter.
    return regex.sub(r"\p{Latin}", _bare_letter, _LOOSE_MARK.sub("", word))


def _bare_letter(letter: regex.Match[str]) -> str:
    return unicodedata.normalize("NFD", letter[0])[0]
