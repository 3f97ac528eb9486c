"""Repair UTF-8 that was read in another encoding."""

import re
from functools import cache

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
_MOST_STEPS = 6
_LONGEST_STRETCH = 500


def may_be_misread(non_ascii: str) -> bool:
    """Tell from a text's non-ASCII characters whether :func:`fix_encoding` is worth a call."""
    return _MAYBE_MISREAD.search(non_ascii) is not None


def fix_encoding(text: str) -> str:
    """Repair UTF-8 that was read in another encoding, and pair or drop surrogates."""
    if _SURROGATE.search(text):
        text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")
    if _misread_character().search(text):
        # Not ftfy.fix_encoding, which steps until nothing changes: once a character in "ÂÂÂÂ©".
        for _ in range(_MOST_STEPS):
            before, text = text, _one_step(text)
            if text == before:
                break
    return text


def _one_step(text: str) -> str:
    import ftfy  # Takes longer to import than thousands of posts take to clean.

    # In a post that is misread only in part, ftfy steps through each such stretch without bound.
    in_part = len(text.encode()) - len(text) < _LONGEST_STRETCH or all(
        len(stretch[0]) <= _LONGEST_STRETCH
        for stretch in ftfy.chardata.UTF8_DETECTOR_RE.finditer(text)
    )
    config = ftfy.TextFixerConfig(explain=False, decode_inconsistent_utf8=in_part)
    return ftfy._fix_encoding_one_step_and_explain(text, config).text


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
