"""Undo what storage did to a post: literal escapes, HTML entities and mojibake."""

import html
import re
from functools import cache, lru_cache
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
_SURROGATE = re.compile("[\ud800-\udfff]")
_CODE_PAGES = [
    "latin-1",
    "cp1250",
    "cp1251",
    "cp1252",
    "cp1253",
    "cp1254",
    "cp1257",
    "mac_roman",
    "cp437",
]
# Misread UTF-8 has two characters of a one-byte code page side by side, not both plain letters.
_MAYBE_MISREAD = re.compile(
    "[ÂÃ\ud800-\udfff]|[\x80-\u25ff\uf8ff][\x80-\xbf\u0100-\u25ff\ufffd]|[√├┬¬–—‚\uf8ff][\xc0-\xff]"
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


def may_be_misread(non_ascii: str) -> bool:
    """Tell from a text's non-ASCII characters whether :func:`fix_encoding` is worth a call."""
    return _MAYBE_MISREAD.search(non_ascii) is not None


def fix_encoding(text: str) -> str:
    """Repair UTF-8 that was read in another encoding, and pair or drop surrogates."""
    if _SURROGATE.search(text):
        text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")
    if _misread_character().search(text):
        import ftfy  # Takes longer to import than thousands of posts take to clean.

        return ftfy.fix_encoding(text)
    return text


@cache
def _misread_character() -> re.Pattern[str]:
    """Match the bytes of one UTF-8 character as each common code page shows them."""

    def shown(first: int, last: int, page: str) -> str:
        return re.escape(bytes(range(first, last + 1)).decode(page, "ignore"))

    shapes, leads = ["[ÂÃ] "], ""  # A no-break space has often become a plain one.
    for page in _CODE_PAGES:
        tail = f"[{shown(0x80, 0xBF, page)}\x80-\x9f\ufffd]"
        shapes += f"[{shown(0xC2, 0xDF, page)}]{tail}", f"[{shown(0xE0, 0xF4, page)}]{tail}{{2}}"
        leads += shown(0xC2, 0xF4, page)
    return re.compile(f"[{leads}][^\0-\x1f!-\x7f](?<=(?={'|'.join(shapes)})..)")
