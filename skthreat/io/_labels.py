"""Labels as people spell them: which are one class, and which class is the threat."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ._cells import cell_text, without_styles
from ._errors import ReadError, flag, listed, quoted

# Not "none", which names the harmless class in many sets.
_MISSING = re.compile(r"|-+|nan|null|n/?a|<na>|#(n/a|div/0!|value!|ref!|name\?|num!|null!)")
_UNDECIDED = re.compile(
    r"\?+|undecided|unsure|not sure|uncertain|unclear|unknown|unlabell?ed|skip(ped)?|tbd"
)
_THREAT = re.compile(
    r"1|true|yes|y|ja|(cyber ?)?(threats?|bullying|attack)|threatening|malicious|suspicious"
    r"|relevant|vulnerability|exploit|malware|ransomware|phishing|ddos|botnet|leak|spam|scam|fraud"
    r"|abus(e|ive)|offen([sc]e|sive( language)?)|off|hate(ful| ?speech)?|toxic|insult(ing)?"
    r"|harassment|bully|racis[mt]|sexis[mt]|profanity|aggressi(on|ve)|harmful|unsafe"
)
_HARMLESS = re.compile(
    r"0|false|no|n|nein|none|not|neither|other|normal|neutral|ok(ay)?|benign|harmless|safe|clean"
    r"|ham|legit(imate)?|irrelevant"
)


def label_key(label: Any) -> str | None:
    """Return what all spellings of a label have in common, or None for a missing label."""
    text = cell_text(label.item() if isinstance(label, np.generic) else label) or ""
    key = " ".join(without_styles(text).casefold().split()).removesuffix(".")
    if _MISSING.fullmatch(key):
        return None
    if re.fullmatch(r"[+-]?[0-9]{1,15}(\.[0-9]*)?(e[+-]?[0-9]{1,2})?", key):
        number = float(key)
        return str(int(number)) if number.is_integer() else str(number)
    return key.replace("_", " ")


def is_undecided(label: Any) -> bool:
    """Tell whether a label says that its annotators gave no verdict."""
    return _UNDECIDED.fullmatch(label_key(label) or "") is not None


def tidy_labels(labels: Iterable[Any]) -> pd.Series:
    """Give each class one spelling, and the column one type.

    Letter case, outer spaces, a final full stop and the way a number is written make no new
    class. Blanks, "NaN", "n/a", "null" and spreadsheet errors are missing labels.

    Parameters
    ----------
    labels : iterable
        One label per post.

    Returns
    -------
    Series
        Numbers or booleans if all labels are, and otherwise each class's most common spelling.

    Examples
    --------
    >>> tidy_labels(["YES", "yes ", "Yes", "YES", "no"]).tolist()
    ['YES', 'YES', 'YES', 'YES', 'no']
    >>> tidy_labels(["1", "0.0", " 1"]).tolist()
    [1, 0, 1]
    """
    texts = [cell_text(label) for label in labels]
    keys = {text: label_key(text) for text, _ in Counter(texts).most_common()}
    classes: dict[str | None, Any] = {}
    for text, key in keys.items():
        if text is not None and key is not None:
            classes.setdefault(key, text.strip())
    complete = None not in keys.values()
    if classes and classes.keys() <= {"true", "false"}:
        classes, dtype = {key: key == "true" for key in classes}, "bool" if complete else "boolean"
    elif classes and all(re.fullmatch(r"-?[0-9]{1,15}", str(key)) for key in classes):
        classes, dtype = {key: int(str(key)) for key in classes}, "int64" if complete else "Int64"
    elif classes and all(re.fullmatch(r"-?[0-9]+(\.[0-9]+)?(e-\d+)?", str(key)) for key in classes):
        classes, dtype = {key: float(str(key)) for key in classes}, "float64"
    else:
        dtype = "str"
    index = labels.index if isinstance(labels, pd.Series) else None
    return pd.Series([classes.get(keys[text]) for text in texts], index, dtype, name="label")


def threat_labels(labels: Iterable[Any], positive: Any = None) -> list[Any]:
    """Say which classes are the threat.

    Parameters
    ----------
    labels : iterable
        The labels of all posts, or just the classes.
    positive : label, list of labels or None, default=None
        The user's choice, in any spelling; one string may list several with commas. With None,
        every class must be plainly a threat or plainly harmless, as 1 and 0, "yes" and "no",
        or "abuse" and "ok" are.

    Returns
    -------
    list
        The classes as `labels` spells them, to pass as `pos_label`.

    Raises
    ------
    ReadError
        If it is not plain, or `positive` names no class or all of them.

    Examples
    --------
    >>> threat_labels(["hate", "neither", "offensive"])
    ['hate', 'offensive']
    >>> threat_labels([0, 1, 2], positive="0,1")
    [0, 1]
    """
    distinct = pd.Series(list(labels), dtype=object).dropna().unique()
    keys = {
        label.item() if isinstance(label, np.generic) else label: key
        for label in sorted(distinct, key=str)
        if (key := label_key(label)) is not None
    }
    ask = f"The classes are {listed(keys)}. Name the threat, one or more, with {flag('positive')}."
    if wanted := chosen_keys(positive, set(keys.values())):
        if unknown := sorted(wanted - set(keys.values())):
            raise ReadError(f"No post has the label {quoted(unknown[0])}. {ask}")
        if wanted == set(keys.values()):
            raise ReadError(f"At least one class must be harmless. {ask}")
        return [label for label, key in keys.items() if key in wanted]
    verdicts = {label: names_a_threat(key) for label, key in keys.items() if not is_undecided(key)}
    if set(verdicts.values()) != {True, False}:
        raise ReadError(f"It is not plain which class is the threat. {ask}")
    return [label for label, is_threat in verdicts.items() if is_threat]


def chosen_keys(positive: Any, known: set[str]) -> set[str]:
    """Return the keys of the classes that a user named."""
    if positive is None:
        return set()
    keys = set()
    for choice in positive if pd.api.types.is_list_like(positive) else [positive]:
        parts = [choice] if label_key(choice) in known else str(choice).split(",")
        keys |= {label_key(part) or str(part) for part in parts}
    return keys


def names_a_threat(key: str) -> bool | None:
    words = key.replace("-", " ") if key[0] != "-" else key
    if _THREAT.fullmatch(words):
        return True
    if _HARMLESS.fullmatch(words):
        return False
    for negation in ("not", "non", "no"):
        rest = words.removeprefix(negation).strip()
        if _THREAT.fullmatch(rest):
            return False
        if _HARMLESS.fullmatch(rest):
            return True
    return None
