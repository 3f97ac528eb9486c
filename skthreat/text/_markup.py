"""Remove HTML and chat markup, and keep what it wraps."""

import re

# Only elements that lay text out are listed. "<stdio.h>", "<idiot>" and "<script>" are content.
_INLINE = "a|abbr|b|big|code|del|em|font|i|ins|kbd|mark|s|small|span|strike|strong|sub|sup|tt|u|wbr"
_BLOCK = (
    "article|blockquote|body|br|center|dd|details|div|dl|dt|figcaption|figure|footer|h[1-6]|head|"
    "header|hr|html|img|li|ol|p|pre|section|summary|table|tbody|td|th|thead|title|tr|ul"
)
# A tag with a handler such as onerror= is an attack being quoted, and stays.
_TAG = re.compile(
    rf"""</?(?:(?P<inline>{_INLINE})|{_BLOCK})
        (?:\s++(?!on)[\w:-]++\s*+=\s*+(?:"[^"<>]*+"|'[^'<>]*+'|[^\s<>]++))*+
        \s*+/?>
      | <!--[^<>]{{0,200}}?-->""",
    re.VERBOSE | re.IGNORECASE,
)
_HREF = re.compile(r"""href\s*=\s*["']?(https?://[^\s"'>]+)""", re.IGNORECASE)
# Each starts with its sign, which lets the engine skip to it.
_SPOILERS = {
    # With spaces inside them, bars are a shell's "or".
    "||": re.compile(r"\|\|(?:(?![\s|])([^|]++)(?<!\s)\|\||(?<!\S..) (\w++) \|\|(?! \w))"),
    ">!": re.compile(r">!([^<>]+?)!<"),
    "~~": re.compile(r"~~(?![\s~])([^~]++)(?<!\s)~~"),
    # Inside words, stars hide letters: "f**k that s**t".
    "**": re.compile(r"\*\*(?<![\w*]..)(?=\w)([^*]++)(?<!\s)\*\*(?![\w*])"),
    "[/": re.compile(r"\[(?:spoiler|b|i|u|s|quote)\]([^\[]*+)\[/[a-z]+\]", re.IGNORECASE),
}


def strip_markup(text: str) -> str:
    """Return the text without its tags, spoiler bars and emphasis marks."""
    if "<" in text:
        text = _TAG.sub(_replace_tag, text)
    if "|" in text or "<" in text or "~" in text or "*" in text or "[" in text:
        for sign, pattern in _SPOILERS.items():
            if sign in text:
                text = pattern.sub(lambda match: match[match.lastindex or 0], text)
    return text


def _replace_tag(tag: re.Match[str]) -> str:
    if "=" in tag[0] and (link := _HREF.search(tag[0])):
        return f" {link[1]} "
    return "" if tag["inline"] or tag[0].startswith("<!") else " "
