"""Read the "fonts" that fancy-text sites put together from the signs of many scripts."""

import re
import unicodedata
from functools import lru_cache, partial

import regex

from ._lexicon import Lexicon
from ._lookalikes import as_latin, respell, to_own_script

# The likenesses that are too loose for Unicode's confusables, or that it reads otherwise.
_SHAPES = {
    "a": "ᗩΛΔДдค卂ム₳Ꮧꍏǟ", "b": "ᗷ๒乃฿Ᏸꌃɮცßβ", "c": "ᑕᑢ¢ς匚₵ፈᄃꉓ", "d": "ᗪᕲ∂๔りᎴꀸδԃ",
    "e": "ᗴᘿєЄεΣ乇Ꮛꍟɛ", "f": "ᖴŦ千キ₣Ꭶꎇʄϝ", "g": "ᘜᎶ₲ꁅوԍ", "h": "ᕼђ卄んꃅɧԋΉ",
    "i": "ᓰłเ丨ノꀤ", "j": "ᒍᒚנןフᏠꀭʝ", "k": "ҜҚӄズ₭ꀘ", "l": "ᒪㄥレᏝᄂ꒒ʅƖ",
    "m": "ᗰᘻ๓爪₥ꂵʍ", "n": "ᑎᘉηиИпПภ几刀₦Ꮑꈤŋ", "o": "ᗝᓍ๏ㄖのᎧӨꂦ", "p": "ᑭᕵק卩ア₱Ꭾ℘ꉣք",
    "q": "ᑫɊゐᎤꆰϙ", "r": "ᖇяЯ尺ꋪཞɾ", "s": "ᔕᔑƧร丂₴ֆꌗ", "t": "ᖶɬƚτՇㄒイ₮Ꮦ꓄",
    "u": "ᑌᑘยㄩひᏬЦцꀎʊɄμ", "v": "ᐯᐺש√Ꮙꃴ۷", "w": "ᗯᘺωฬ山₩ᏇЩщШшꅏῳ", "x": "᙭χא乂メӾӼҳጀꊼ",
    "y": "ᖻყץㄚリꌩ", "z": "ᘔᗱչ乙ፚꁴ",
}  # fmt: skip
_LETTER_OF = {sign: letter for letter, signs in _SHAPES.items() for sign in signs}
_SYMBOLS = "".join(sign for sign in _LETTER_OF if not sign.isalpha())
MAYBE_FANCY = regex.compile(rf"[[\p{{L}}{_SYMBOLS}]--[\0-\u017f]]", regex.VERSION1)
_WORD = regex.compile(rf"[\p{{L}}\p{{M}}{_SYMBOLS}]++")
# In posts, these scripts are far likelier to spell an English word by design than by chance.
_RARE_SCRIPT = regex.compile(r"[\p{Canadian_Aboriginal}\p{Cherokee}\p{Yi}\p{Lisu}]")
_ODD_SIGN = regex.compile(r"[\p{Sc}\u0180-\u02af\u2c60-\u2c7f]")
_ADORNED = re.compile(r"LATIN \w+ LETTER ([A-Z]) (?:WITH .*|BAR)")


def undo_fancy(text: str, lexicon: Lexicon) -> str:
    """Respell a post in which signs that no language writes together spell a word."""
    if not any(_is_disguised(word, lexicon) for word in _WORD.findall(text) if not word.isascii()):
        return text
    return respell(text, _WORD, partial(_repairs, lexicon=lexicon))


def _repairs(words: list[str], lexicon: Lexicon) -> dict[str, str]:
    readings = {word: _read(word) for word in words if not word.isascii()}
    if not any(_is_disguised(word, lexicon) for word in readings):
        return {}
    fancy = set(filter(_is_patchwork, readings))
    # A word of one script could be real, unless the post is set in the font throughout.
    others = [w for w in set(words) - fancy if not lexicon.is_word((readings.get(w) or "").lower())]
    if len(fancy) > len(others):
        fancy |= {word for word in readings if not _is_accented(word)}
    return {word: reading for word in fancy if (reading := readings[word])}


def _is_disguised(word: str, lexicon: Lexicon) -> bool:
    reading = _read(word) if len(word) > 2 else None
    return reading is not None and _is_patchwork(word) and lexicon.is_word(reading.lower())


def _is_patchwork(word: str) -> bool:
    if _RARE_SCRIPT.search(word) or len(_ODD_SIGN.findall(word)) > 2:
        return True
    borrowed = [_script(sign) for sign in word if not sign.isascii()]
    scripts = set(map(_script, word))
    # A Russian word with Latin twins in it goes the other way.
    return len(set(borrowed)) > 1 or (
        len(borrowed) > 1 and len(scripts) > 1 and not to_own_script(word)
    )


def _is_accented(word: str) -> bool:
    return max(word) < "\u0180" and any(map(str.isascii, word))


def _script(sign: str) -> str:
    return unicodedata.name(sign, "").partition(" ")[0]


def _read(word: str) -> str | None:
    if not all(map(_letter, word)):
        return None
    reading = "".join(map(_letter, word))
    return reading.upper() if word.isupper() else reading


@lru_cache(maxsize=4096)
def _letter(sign: str) -> str:
    """Return the ASCII letter that a sign can stand for, or ""."""
    if sign.isascii() or sign in _LETTER_OF:
        return _LETTER_OF.get(sign, sign)
    adorned = _ADORNED.fullmatch(unicodedata.name(sign, ""))
    letter = adorned[1] if adorned else as_latin(sign) or ""
    return letter.lower() if letter.isascii() else ""
