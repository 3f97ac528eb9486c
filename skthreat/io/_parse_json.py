"""JSON text as Python values, with exact numbers and bounded nesting."""

import json
import re
from typing import Any

import msgspec

from ._limits import MAX_JSON_DEPTH

ASSIGNMENT = re.compile(r"\s*window\.YTD\.[\w.]+\s*=")  # How X's archive wraps its JSON.

_decode = msgspec.json.Decoder().decode
_TOO_DEEP = f"it is nested more than {MAX_JSON_DEPTH} levels deep, which is the limit"


def parse_json(text: str) -> Any:
    """Return the value, or raise a ValueError: a `json.JSONDecodeError` if the text is not JSON."""
    try:
        try:
            value = _decode(text)
        except msgspec.DecodeError:
            value = _parse_leniently(text)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    if len(text) > 2 * MAX_JSON_DEPTH and text.count("{") + text.count("[") > MAX_JSON_DEPTH:
        _check_depth(value)
    return value


def parse_document(text: str) -> Any:
    """Parse a whole file, which may be JSON assigned to a JavaScript variable."""
    assignment = ASSIGNMENT.match(text)
    return parse_json(text[assignment.end() :] if assignment else text)


def _parse_leniently(text: str) -> Any:
    # Python's json writes NaN, and a post cut short can end in half an emoji, which no later
    # step could encode. Strict parsers refuse both.
    value = json.loads(text, parse_constant=lambda name: None if name == "NaN" else float(name))
    whole = json.dumps(value, ensure_ascii=False).encode("utf-16", "surrogatepass")
    return json.loads(whole.decode("utf-16", "replace"))


def _check_depth(value: Any) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_JSON_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
    if level:
        raise ValueError(_TOO_DEEP)
