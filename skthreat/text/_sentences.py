"""Where a post's sentences begin and end."""

import re

SENTENCE_ENDS, UNSPACED_SENTENCE_ENDS = ".!?…؟।", "。！？"
CLOSING_MARKS = '"”»)]'

_BREAK = re.compile(
    rf"""(?<![{SENTENCE_ENDS}])[{SENTENCE_ENDS}]++['’{re.escape(CLOSING_MARKS)}]*+(?=\s)"""
    rf"|[{UNSPACED_SENTENCE_ENDS}]++[”」』）]*+|[\n\r\u2028\u2029]"
    # "idiot.Thanks", but not "example.Com" or "Node.JS".
    r"|(?<=[a-z]{2})[.!?]++(?=[A-Z][a-z]*+\s|I')"
)
# These seldom end a sentence: an initial, "U.S.", "e.g.", a title, or a list's number.
_ABBREVIATION = re.compile(r"(?:\b[A-Z]|\.[a-z]|\b(?:Mrs?|Ms|Dr|Prof|St|vs)|^\s*\d{1,2})\.\Z")


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Find a post's sentences, by its punctuation and its line breaks.

    Parameters
    ----------
    text : str
        One post, as it was written.

    Returns
    -------
    list of (int, int)
        Each sentence is `text[start:end]`. Together they hold all but white space.

    Examples
    --------
    >>> from skthreat.text import sentence_spans
    >>> post = "Dr. Ng is right. Patch to v2.1 now!"
    >>> [post[start:end] for start, end in sentence_spans(post)]
    ['Dr. Ng is right.', 'Patch to v2.1 now!']
    """
    spans, start = [], 0
    for end in [*(match.end() for match in _BREAK.finditer(text)), len(text)]:
        tail = text[max(start, end - 8) : end]
        if end < len(text) and _ABBREVIATION.search(tail if end - start <= 8 else "x" + tail):
            continue
        piece = text[start:end]
        if kept := piece.strip():
            first = start + len(piece) - len(piece.lstrip())
            spans.append((first, first + len(kept)))
        start = end
    return spans
