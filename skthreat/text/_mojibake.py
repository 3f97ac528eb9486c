"""Repair UTF-8 that was read in another encoding."""

import re
from functools import cache, partial

from ._spans import repair_between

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
# ftfy judges a character by its nearest neighbours only.
_AMID_ASCII = re.compile(r"(?<=[\n -~]{8})([\n -~]{16,})(?=[\n -~]{8})")
_LONG_RUN = 64


def may_be_misread(non_ascii: str) -> bool:
    """Tell from a text's non-ASCII characters whether :func:`fix_encoding` is worth a call."""
    return _MAYBE_MISREAD.search(non_ascii) is not None


def fix_encoding(text: str) -> str:
    """Repair UTF-8 that was read in another encoding, and pair or drop surrogates."""
    if _SURROGATE.search(text):
        text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")
    if not _misread_character().search(text):
        return text
    return repair_between(_AMID_ASCII, _fix_misread, text)


def _fix_misread(text: str) -> str:
    import ftfy  # Takes longer to import than thousands of posts take to clean.

    if not _long_run().search(text):
        return ftfy.fix_encoding(text)
    # In a text that is misread only in part, ftfy may take a pass for each character of a run, as
    # in "ÂÂÂÂ©". So a long run is repaired with the whole post or by itself, but never in part.
    fix_whole = partial(ftfy.fix_encoding, decode_inconsistent_utf8=False, fix_c1_controls=False)
    pieces = _long_run().split(fix_whole(text))
    pieces[::2], pieces[1::2] = map(ftfy.fix_encoding, pieces[::2]), map(fix_whole, pieces[1::2])
    return "".join(pieces)


def _shown(first: int, last: int, page: str) -> str:
    return re.escape(bytes(range(first, last + 1)).decode(page, "ignore"))


@cache
def _long_run() -> re.Pattern[str]:
    """Match more characters of the code pages' upper halves in a row than any word has."""
    upper = "".join(_shown(0x80, 0xFF, page) for page in _CODE_PAGES)
    return re.compile(f"([{upper}\ufffd]{{{_LONG_RUN},}})")


@cache
def _misread_character() -> re.Pattern[str]:
    """Match the bytes of one UTF-8 character as each common code page shows them."""
    shapes, leads = ["[ÂÃ] "], ""  # A no-break space has often become a plain one.
    for page in _CODE_PAGES:
        tail = f"[{_shown(0x80, 0xBF, page)}\x80-\x9f\ufffd]"
        shapes += f"[{_shown(0xC2, 0xDF, page)}]{tail}", f"[{_shown(0xE0, 0xF4, page)}]{tail}{{2}}"
        leads += _shown(0xC2, 0xF4, page)
    return re.compile(f"[{leads}][^\0-\x1f!-\x7f](?<=(?={'|'.join(shapes)})..)")
