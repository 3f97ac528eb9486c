"""Alerts as MISP events."""

import uuid
from typing import Any

from .._alert import Alert
from ._base import Json, StoryFolder
from ._defang import one_line

_NETWORK, _PAYLOAD, _ANALYSIS = "Network activity", "Payload delivery", "External analysis"
_ATTRIBUTES = {
    "cve": ("vulnerability", _ANALYSIS),
    "ipv4": ("ip-dst", _NETWORK),
    "ipv6": ("ip-dst", _NETWORK),
    "domain": ("domain", _NETWORK),
    "url": ("url", _NETWORK),
    "email": ("email", _NETWORK),
}
_HASHES = {32: "md5", 40: "sha1", 56: "sha224", 64: "sha256", 96: "sha384", 128: "sha512"}
_MICROBLOG = {
    "name": "microblog",
    "meta-category": "misc",
    "description": "A post on a social network",
    "template_uuid": "8ec8c911-ddbe-4f5b-895b-fbff70c42a60",
    "template_version": "20",
}


class MispFolder(StoryFolder):
    """Keep each story in a folder as a MISP event, ``STORY.misp.json``; see `misp_event`.

    Parameters
    ----------
    path : str or path
        The folder, which is made if need be.

    Examples
    --------
    >>> MispFolder("misp").name
    'misp'
    """

    name = "misp"

    def _document(self, alert: Alert) -> Json:
        return misp_event(alert)


def misp_event(alert: Alert) -> Json:
    """Return an event with the post as a microblog object, and an attribute for each indicator.

    It is unpublished, for one's own organisation, and marks nothing for an IDS. An update keeps
    every UUID.

    Parameters
    ----------
    alert : Alert
        A new story, or an update.

    Returns
    -------
    dict
        Ready for `json.dump`.

    Examples
    --------
    >>> from datetime import UTC, datetime
    >>> now = datetime(2026, 9, 21, tzinfo=UTC)
    >>> alert = Alert(story=str(uuid.uuid4()), text="Dump at files.example", score=0.9,
    ...               label="threat", source="stdin", opened=now, reported=now)
    >>> misp_event(alert)["Event"]["info"]
    'Dump at files[.]example'
    """
    # MISP takes a change only with a later timestamp, in whole seconds.
    timestamp = str(int(alert.reported.timestamp()) + (alert.event != "new"))

    def part(name: str, /, **fields: Any) -> Json:
        id = uuid.uuid5(uuid.UUID(alert.story), name)
        return {"uuid": str(id), "timestamp": timestamp, **fields}

    def attribute(name: str, type: str, category: str, value: str, **fields: Any) -> Json:
        return part(name, type=type, category=category, value=value, to_ids=False, **fields)

    labels = ", ".join(alert.labels)
    summary = f"{labels} with score {alert.score:.3f}; posts in the story: {alert.count}"
    for name, items in (("words", alert.words), ("keywords", alert.keywords)):
        summary += f"; {name}: {', '.join(items)}" if items else ""
    attributes = [attribute("summary", "comment", "Other", summary, disable_correlation=True)]
    for indicator in alert.indicators:
        kind, value = indicator["kind"], indicator["value"]
        type, category = (_HASHES[len(value)], _PAYLOAD) if kind == "hash" else _ATTRIBUTES[kind]
        attributes.append(attribute(f"{kind} {value}", type, category, value))

    # `link` is for a harmless address, and only these two sources' links are of our own making.
    link = ("link", _ANALYSIS) if alert.source in ("bluesky", "x") else ("url", _NETWORK)
    fields = [
        ("post", "text", "Other", alert.text),
        ("type", "text", "Other", "Twitter" if alert.source == "x" else "Other"),
        ("username", "text", "Other", alert.author),
        ("creation-date", "datetime", "Other", alert.time and alert.time.isoformat()),
        (link[0], *link, alert.link),
    ]
    post = [
        attribute(
            name, type, category, value, object_relation=name, disable_correlation=name == "type"
        )
        for name, type, category, value in fields
        if value
    ]
    event = {
        "uuid": alert.story,
        "info": one_line(alert.text, 200),
        "date": alert.opened.date().isoformat(),
        "timestamp": timestamp,
        "published": False,
        "threat_level_id": "4",  # Undefined: a score says how likely, and not how grave.
        "analysis": "0",
        "distribution": "0",
        "Attribute": attributes,
        "Object": [part("microblog", **_MICROBLOG, Attribute=post)],
    }
    return {"Event": event}
