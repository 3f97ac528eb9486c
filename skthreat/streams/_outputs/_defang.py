"""A stranger's text, made harmless to show to a person."""

import re

from ...utils import printable_line
from .._alert import Alert

_SCHEME = re.compile(r"(?i)(http)?(s?)://")
_DOTTED = re.compile(r"(?<![\w-])[\w-]++(?:\.[\w-]++)++")
_VERSION = re.compile(r"v?\d+(\.\d+){1,2}[a-zA-Z]?")


def defang(text: str) -> str:
    """Spell links, domains and addresses so that nothing turns them into a link.

    Parameters
    ----------
    text : str
        Any text. `find_indicators` reads the result as it read the text.

    Returns
    -------
    str

    Examples
    --------
    >>> defang("Version 2.4.1 calls https://files.example/x and 192.0.2.1.")
    'Version 2.4.1 calls hxxps://files[.]example/x and 192[.]0[.]2[.]1.'
    """
    text = _SCHEME.sub(lambda m: f"hxxp{m[2]}://" if m[1] else f"{m[2]}[:]//", text)
    return _DOTTED.sub(
        lambda m: m[0] if _VERSION.fullmatch(m[0]) else m[0].replace(".", "[.]"), text
    )


def one_line(text: str, length: int) -> str:
    """Return text that is short, defanged, and cannot drive a terminal or forge a line."""
    line = defang(printable_line(text[: 4 * length]))
    return line if len(line) <= length and len(text) <= 4 * length else line[: length - 3] + "..."


def describe(alert: Alert, length: int) -> list[str]:
    """Return an alert as lines for a person: a heading, then the text and what stands out in it."""
    news = {"new": "", "update": "grown to ", "deleted": "first post deleted, "}[alert.event]
    count = f"{news}{alert.count:,} post{'s' * (alert.count > 1)}"
    heading = [
        f"{alert.score:.2f} {', '.join(one_line(label, 40) for label in alert.labels)}",
        one_line(alert.author or "", 80),
        f"{alert.time or alert.opened:%Y-%m-%d %H:%M:%S %Z}".strip(),
        count if news or alert.count > 1 else "",
    ]
    details = {
        "worst sentence": [alert.worst_sentence] if alert.worst_sentence else [],
        "words": list(alert.words),
        "keywords": alert.keywords,
        "indicators": [indicator["value"] for indicator in alert.indicators],
    }
    is_new = alert.event == "new"
    lines = [
        " | ".join(filter(None, heading)),
        one_line(alert.text, length if is_new else 100),
        *(f"{name}: {one_line(', '.join(items), 300)}" for name, items in details.items()
          if items and is_new),
        one_line(alert.link or ("" if is_new or not alert.id else f"id: {alert.id}"), 200),
    ]  # fmt: skip
    return list(filter(None, lines))
