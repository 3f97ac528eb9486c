"""The flags that choose a threshold by what it should achieve."""

import argparse
from typing import Any

from ._parsing import Parser

_TARGETS = {
    "min_precision": "flag as many threats as possible at this precision, such as 0.9",
    "min_recall": "flag this share of the threats, with as few false alarms as possible",
    "prevalence": "the share of threats among the posts to come, such as 0.01 (default: as in "
    "the labelled posts)",
}


def add_targets(parser: Parser) -> None:
    group = parser.add_argument_group("the threshold (default: for the best macro-F1)")
    for name, meaning in _TARGETS.items():
        group.add_argument(_flag(name), type=float, metavar="SHARE", help=meaning)


def apply_targets(detector: Any, arguments: argparse.Namespace) -> None:
    """Set the targets that the user gave, or refuse them before any long work."""
    from ..decision import check_share

    for name in _TARGETS:
        if (value := getattr(arguments, name)) is not None:
            check_share(value, _flag(name))
            detector.set_params(**{name: value})
    if detector.threshold != "auto" and (detector.min_precision or detector.min_recall):
        raise ValueError(
            "--min-precision and --min-recall choose the threshold, so it cannot also be set. "
            "Give one or the other."
        )


def describe_targets(targets: dict[str, float], threshold: float) -> str:
    flags = " ".join(f"{_flag(name)} {value:g}" for name, value in targets.items())
    return f"The saved threshold, {threshold:.3f}, was chosen for {flags}."


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
