"""A file's labels in the terms of a model that may spell or divide its classes otherwise."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...decision import chosen_keys, is_undecided, label_key, names_a_threat
from ...scoring import PostScorer
from ...utils import Rows, Texts, flag, listed, quoted
from ._outcomes import SIDES

_AS_NUMBER = {"false": "0", "true": "1"}


class Matching(NamedTuple):
    """The classes that are compared, which of them are the threat, and each label's among them.

    `merged` says that the model's own classes are merged into the two sides.
    """

    classes: NDArray[Any]
    threat: NDArray[np.bool_]
    read_as: dict[Any, int]
    merged: bool = False

    def codes_of_labels(self, labels: pd.Series) -> Rows:
        return labels.map(self.read_as).to_numpy(dtype=np.intp)

    def codes_of_predictions(self, results: Any, scorer: PostScorer) -> Rows:
        if self.merged:
            return scorer.flagged(results).astype(np.intp)
        return pd.Index(self.classes).get_indexer(results["prediction"])

    def remark(self) -> str | None:
        """Say how the labels were read, unless they are the model's own."""
        pairs = [(label, self.classes[code]) for label, code in self.read_as.items()]
        if not self.merged and all(_key(label) == _key(name) for label, name in pairs):
            return None
        read = ", ".join(f"{quoted(label)} as {quoted(name)}" for label, name in pairs)
        why = " Only threat and harmless are told apart." if self.merged else ""
        return f"The labels are not the model's classes, and were read: {read}.{why}"


def usable_rows(texts: Texts, labels: pd.Series, scorer: PostScorer, threat_label: Any) -> Rows:
    """Return the rows that have a text and a verdict, and warn of the others."""
    present = labels.dropna().unique().tolist()
    meant = {*map(_key, scorer.classes), *chosen_keys(threat_label, set(map(_key, present)))}
    undecided = [label for label in present if is_undecided(label) and _key(label) not in meant]
    usable = np.ones(len(texts), dtype=bool)
    for reason, rows in {
        "no label": labels.isna().to_numpy(),
        f"the label {listed(undecided)}": labels.isin(undecided).to_numpy(dtype=bool),
        "no text": np.array([not text.strip() for text in texts], dtype=bool),
    }.items():
        if len(left_out := np.flatnonzero(rows & usable)):
            count = f"{len(left_out):,} (first: row {left_out[0] + 1})"
            warnings.warn(f"Rows with {reason} left out of the scores: {count}.", stacklevel=3)
            usable[left_out] = False
    if not usable.any():
        raise ValueError("No row has both a text and a label. Scores need both.")
    return np.flatnonzero(usable)


def match_labels(labels: pd.Series, scorer: PostScorer, threat_label: Any) -> Matching:
    """Match labels to classes by name if all can be, and otherwise by side."""
    several = scorer.multilabel  # Then no post has just one of the model's classes.
    keys = {label: _key(label) for label in sorted(labels.unique().tolist())}
    places = {_key(name): code for code, name in enumerate(scorer.classes)}
    threat = np.isin(scorer.classes, scorer.threats)
    # Against classes 0, 1 and 2, a file of 0 and 1 may well mean no and yes.
    yes_or_no = set(keys.values()) <= {"0", "1"} and places.keys() != {"0", "1"}
    if threat_label is None and set(keys.values()) <= places.keys() and not (yes_or_no or several):
        return Matching(scorer.classes, threat, {label: places[key] for label, key in keys.items()})

    # Labels that are numbered by their columns say nothing about a file's 0 and 1.
    is_numbered = several and scorer.classes.dtype.kind == "i"
    own_sides = {key: bool(threat[code]) for key, code in places.items() if not is_numbered}
    if threat_label is None:
        sides = {label: _side(label, own_sides, list(keys), scorer) for label in keys}
    else:
        sides = _chosen_sides(keys, threat_label, set(places))
    if len(threat) == 2 and not several:
        codes = {label: threat.tolist().index(side) for label, side in sides.items()}
        return Matching(scorer.classes, threat, codes)
    codes = {label: int(side) for label, side in sides.items()}
    return Matching(SIDES, np.array([False, True]), codes, merged=True)


def _side(label: Any, own_sides: dict[str, bool], labels: list[Any], scorer: PostScorer) -> bool:
    """A class of the model and a word such as "yes" each tell a side; they must not disagree."""
    verdicts = {own_sides.get(_key(label)), names_a_threat(_key(label))} - {None}
    if len(verdicts) != 1:
        raise ValueError(
            f"It is not plain whether the label {quoted(label)} is a threat. The labels are "
            f"{listed(labels)}; the model's classes are {listed(scorer.classes)}, and it flags "
            f"{listed(scorer.threats)}. Name the labels that are the threat with "
            f"{flag('threat_label')}."
        )
    return bool(verdicts.pop())


def _chosen_sides(keys: dict[Any, str], threat_label: Any, classes: set[str]) -> dict[Any, bool]:
    chosen = {_key(key) for key in chosen_keys(threat_label, set(keys.values()))}
    # One of the model's classes may be named, for a file that holds harmless posts only.
    if unknown := sorted(chosen - set(keys.values()) - classes):
        raise ValueError(
            f"No post has the label {quoted(unknown[0])}. The labels are {listed(keys)}; name "
            f"those that are the threat with {flag('threat_label')}."
        )
    return {label: key in chosen for label, key in keys.items()}


def _key(label: Any) -> str:
    key = label_key(label) or str(label)
    return _AS_NUMBER.get(key, key)
