"""Undo what storage did to a post: literal escapes and HTML entities."""

import html
import re
from functools import lru_cache
from html.entities import html5

from ._lexicon import ENGLISH

_WORD_WITH_BACKSLASH = re.compile(r"(?<!\S)[^\s\\]*+\\\S*+")
_WINDOWS_PATH = re.compile(
    r"""(?<![\w\\])[A-Za-z]:\\ | %\\ | \bHK[A-Z_]{2,20}\\  # A drive, a variable, a registry hive.
      | ^\\\\[\w.$-]++\\\w                              # A network share.
      | \\(?![nrt]|[xuU][0-9a-fA-F]{2})[^\W\d]          # A backslash that starts no escape.
    """,
    re.VERBOSE,
)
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


def decode_escapes(text: str) -> str:
    r"""Read ``\n``, ``\xa0`` and ``\u2019`` as what they stand for, but not in paths."""
    # Splitting finds the few words with a backslash far sooner than the pattern does.
    words = text.split(" ")
    return " ".join([_WORD_WITH_BACKSLASH.sub(_decode_word, w) if "\\" in w else w for w in words])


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
    return _ENTITY.sub(lambda entity: _decode_entity(*entity.groups()), text)


@lru_cache(maxsize=4096)
def _decode_entity(decimal: str, hexadecimal: str, name: str, unclosed: str) -> str:
    if name or unclosed:
        return html5.get(name or unclosed) or "&" + name
    code = int(decimal) if decimal else int(hexadecimal, 16)
    # Some exports write an emoji as the two halves of its UTF-16 form.
    return chr(code) if 0xD800 <= code <= 0xDFFF else html.unescape(f"&#{code};")
