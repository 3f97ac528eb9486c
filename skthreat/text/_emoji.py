"""Find emoji, and give their Unicode names."""

from functools import cache

import regex

_PICTURE = r"[\p{Extended_Pictographic}\p{Emoji_Modifier}]"
_STYLE = r"[\ufe0e\ufe0f\p{Emoji_Modifier}\U000e0020-\U000e007f]*+"
# The three legal signs count as emoji in Unicode, but they end product names.
EMOJI = regex.compile(
    rf"\p{{Regional_Indicator}}{{2}}|[#*0-9]\ufe0f?\u20e3"
    rf"|(?![©®™]){_PICTURE}{_STYLE}(?:\u200d{_PICTURE}{_STYLE})*+"
)


@cache
def _names() -> dict[str, str]:
    from emoji import EMOJI_DATA

    return {
        symbol.replace("\ufe0f", ""): data["en"].strip(":").replace("_", " ")
        for symbol, data in EMOJI_DATA.items()
    }


def is_emoji(symbol: str) -> bool:
    """Tell whether Unicode names this sequence."""
    return symbol in _names()


def replace_emoji(text: str, *, named: bool) -> str:
    """Replace each emoji by its name or by a space. A run of one emoji is named once."""
    last_end, last_symbol = -1, ""

    def replace(match: regex.Match[str]) -> str:
        nonlocal last_end, last_symbol
        repeated = (match.start(), match[0]) == (last_end, last_symbol)
        last_end, last_symbol = match.end(), match[0]
        return f" {_name(match[0])} " if named and not repeated else " "

    return EMOJI.sub(replace, text)


def _name(symbol: str) -> str:
    names = _names()
    if name := names.get(symbol.replace("\ufe0f", "")):
        return name
    # A sequence that Unicode does not list is read part by part.
    return " ".join(names.get(part, part) for part in symbol if part.isprintable())
