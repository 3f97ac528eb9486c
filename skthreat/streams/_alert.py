"""What the watcher gives out."""

import re
from datetime import datetime
from typing import Literal

import msgspec

# JSON lets these stand, though they drive a terminal or end a line for some readers.
_UNSAFE = re.compile(r"[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class Alert(msgspec.Struct, frozen=True, kw_only=True):
    """News of one story: a post that is flagged, with its near copies and reposts.

    Attributes
    ----------
    event : {"new", "update", "deleted"}
        "update" repeats the story with a higher `count`. "deleted" says that the author has deleted
        the first post; it has no `text`, `words` or `worst_sentence`.
    story : str
        A UUID, the same in every event of the story.
    count : int
        The posts and reposts in the story so far.
    id, text, link, author, time
        Those of the story's first post; None where the source gives none.
    score : float
        The probability of a threat, or the highest of the labels that can flag a post.
    label : str
        The predicted class, or the likeliest of `labels`.
    labels : list of str
        Every label that flags the post, the likeliest first.
    words : dict of str to float
        Up to five words, with what each adds to the log-odds of the model's fast tier; with
        several labels, to those of `label`. Empty if the model has no such tier.
    worst_sentence : str or None
        The highest-scoring sentence of `text`; None if it has only one.
    keywords : list of str
        The watched keywords that the post holds.
    indicators : list of dict
        The `kind` and `value` of each, as `find_indicators` gives them, but for allowed domains.
    source : str
        "bluesky", "mastodon", "x", "stdin" or "python".
    opened, reported : datetime
        When the story was found, and when this event was.

    Examples
    --------
    >>> now = datetime.fromisoformat("2026-09-21T14:13:20Z")
    >>> alert = Alert(story="1", text="Patch now", score=0.9, label="threat", source="stdin",
    ...               opened=now, reported=now)
    >>> alert.to_json()[:36]
    '{"event":"new","story":"1","count":1'
    """

    event: Literal["new", "update", "deleted"] = "new"
    story: str
    count: int = 1
    id: str | None = None
    text: str
    link: str | None = None
    author: str | None = None
    time: datetime | None = None
    score: float
    label: str
    labels: list[str] = []
    words: dict[str, float] = {}
    worst_sentence: str | None = None
    keywords: list[str] = []
    indicators: list[dict[str, str]] = []
    source: str
    opened: datetime
    reported: datetime

    def __post_init__(self) -> None:
        if not self.labels:  # As in a state file from before there were several.
            self.labels.append(self.label)

    def to_json(self) -> str:
        """Return one line of JSON that is safe to print."""
        line = msgspec.json.encode(self).decode()
        return line if line.isprintable() else _UNSAFE.sub(lambda m: _escaped(m[0]), line)


def _escaped(character: str) -> str:
    return f"\\u{ord(character):04x}"
