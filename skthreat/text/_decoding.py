"""Undo what storage did to a post: literal escapes, HTML entities and mojibake."""

import html
import re
from html.entities import html5

from ._lexicon import ENGLISH

_WORD_WITH_BACKSLASH = re.compile(r"(?<!\S)[^\s\\]*+\\\S*+")
# A drive, a variable, a registry hive, or a backslash that starts no escape.
_WINDOWS_PATH = re.compile(r"(?<![\w\\])[A-Za-z]:\\|%\\|\bHK[A-Z_]{2,20}\\|\\(?![nrtxuU])[^\W\d]")
# Each round of escaping doubles the backslashes.
_ESCAPE = re.compile(
    r"""(?<!\\)(?:
        (?P<bytes>(?:\\++x[0-9a-fA-F]{2})++)
      | \\++(?:u(?P<short>[0-9a-fA-F]{4})|U(?P<long>00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}))
      | \\++(?P<quote>['"])
      | \\++(?P<blank>[nrt])(?=(?P<rest>[a-z]*+))
    )""",
    re.VERBOSE,
)
# Without its semicolon, "&copy=2" in a link would turn into a copyright sign.
_ENTITY = re.compile(
    r"&(?:amp;)*(?:\#(\d{1,7}+)(?!\d);?|\#[xX]([0-9a-fA-F]{1,6});|(\w{2,32};)|(amp|lt|gt|quot)\b)"
)
_SURROGATE = re.compile("[\ud800-\udfff]")
# Misread UTF-8 leaves two characters of a one-byte code page side by side.
_MAYBE_MOJIBAKE = re.compile("[\x80-\u25ff](?:[\x80-\u25ff\ufffd]|(?<=[ÂÃ]) )")


def decode_escapes(text: str) -> str:
    r"""Read ``\n``, ``\xa0`` and ``\u2019`` as what they stand for, but not in paths."""
    return _WORD_WITH_BACKSLASH.sub(_decode_word, text)


def _decode_word(word: re.Match[str]) -> str:
    return word[0] if _WINDOWS_PATH.search(word[0]) else _ESCAPE.sub(_decode_escape, word[0])


def _decode_escape(escape: re.Match[str]) -> str:
    if escape["bytes"]:
        return _decode_bytes(bytes.fromhex(re.sub(r"\\+x", "", escape["bytes"]))) or escape[0]
    if code := escape["short"] or escape["long"]:
        return chr(int(code, 16))
    if escape["quote"]:
        return escape["quote"]
    rest = escape["rest"]
    names_a_folder = rest and ENGLISH.is_word(escape["blank"] + rest) and not ENGLISH.is_word(rest)
    return escape[0] if names_a_folder else " "


def _decode_bytes(raw: bytes) -> str | None:
    """Return the text that the bytes spell, or None for shellcode."""
    if min(raw) < 0x80:  # Nothing that saves text escapes ASCII this way.
        return None
    try:
        return raw.decode()
    except UnicodeDecodeError:
        is_text = min(raw) >= 0xA0 and len(raw.replace(b"\xa0", b"")) <= 3
        return raw.decode("latin-1") if is_text else None


def decode_entities(text: str) -> str:
    """Replace HTML entities, also those that were escaped several times."""
    return _ENTITY.sub(_decode_entity, text)


def _decode_entity(entity: re.Match[str]) -> str:
    decimal, hexadecimal, name, unclosed = entity.groups()
    if name or unclosed:
        return html5.get(name or unclosed) or "&" + name
    code = int(decimal) if decimal else int(hexadecimal, 16)
    # Some exports write an emoji as the two halves of its UTF-16 form.
    return chr(code) if 0xD800 <= code <= 0xDFFF else html.unescape(f"&#{code};")


def fix_encoding(text: str) -> str:
    """Repair UTF-8 that was read in another encoding, and pair or drop surrogates."""
    if _SURROGATE.search(text):
        text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")
    if _MAYBE_MOJIBAKE.search(text):
        import ftfy  # Takes longer to import than thousands of posts take to clean.

        return ftfy.fix_encoding(text)
    return text
