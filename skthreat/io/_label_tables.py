"""Several labels for a post: a column for each, a list, or a cell such as "insult#threat"."""

import ast
import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from ..decision import is_undecided, label_key, names_a_threat
from ..utils import cell_text, listed, quoted
from ._cells import as_list, nested
from ._labels import tidy_labels
from ._source import Source

LABEL_PREFIX = "label_"
MAX_CLASSES = 100

_YES = ("true", "yes", "y", "x", "✓", "✔", "ja", "wahr", "oui", "vrai", "sim", "verdadero")
_NO = ("false", "no", "n", "nein", "falsch", "non", "faux", "não", "falso")
_ANSWERS = dict.fromkeys(_YES, 1.0) | dict.fromkeys(_NO, 0.0)
_SHARE = re.compile(r"([0-9]*[.,]?[0-9]+(?:e-[0-9]+)?) ?(%?)")
_LONGEST_LIST = 10_000

Names = tuple[str, ...]


def labels_of(posts: pd.DataFrame) -> pd.Series | pd.DataFrame:
    """Return the labels of posts that were read, as an estimator takes them.

    Parameters
    ----------
    posts : DataFrame
        From `read_posts` or `read_training_posts`.

    Returns
    -------
    Series or DataFrame
        The column `label`, or else the columns `label_NAME` under the labels' own names.

    Examples
    --------
    >>> from skthreat import read_posts
    >>> path = getfixture("tmp_path") / "posts.csv"
    >>> _ = path.write_text("text,label\\nDie fool,insult#threat\\nFool,insult\\nHello,ok\\n")
    >>> labels_of(read_posts(path))
       insult  threat
    0     1.0     1.0
    1     1.0     0.0
    2     0.0     0.0
    """
    if "label" in posts:
        return posts["label"]
    if not (names := [name for name in posts if str(name).startswith(LABEL_PREFIX)]):
        raise ValueError("These posts have no labels. Name their column with label_column=.")
    return posts[names].rename(columns=lambda name: name.removeprefix(LABEL_PREFIX))


def label_columns(labels: pd.Series | pd.DataFrame) -> dict[str, pd.Series]:
    """Return the columns from which `labels_of` gives these labels."""
    if isinstance(labels, pd.Series):
        return {"label": labels}
    return {f"{LABEL_PREFIX}{name}": column for name, column in labels.items()}


def parse_labels(
    columns: Mapping[str, list[Any]], source: Source, *, several: bool = False
) -> pd.Series | pd.DataFrame:
    """Return classes or shares, or a table with a column of shares for each label.

    With `several`, lists are a table even if none has two labels.
    """
    if len(columns) > 1:
        return parse_label_columns(columns, source)
    (values,) = columns.values()
    texts = [cell_text(value) for value in values]
    cells = [text for text in dict.fromkeys(texts) if text is not None and label_key(text)]
    judged = [text for text in cells if not is_undecided(text)]
    if objects := _as_objects(judged):
        return _from_objects(texts, objects, several)
    lists = _as_lists(judged)
    if lists and not several and max(map(len, lists.values())) < 2:
        return tidy_labels(next(iter(lists.get(text or "", [text])), None) for text in texts)
    if (names := lists or _as_joined(judged)) and (table := _from_names(texts, names, source)):
        return pd.DataFrame(table)
    shares = {text: _share(text) for text in judged}
    if None not in shares.values() and any(0 < (share or 0) < 1 for share in shares.values()):
        return tidy_labels(shares.get(text or "") for text in texts)
    return tidy_labels(texts)


def is_shares(labels: pd.Series) -> bool:
    return labels.dtype.kind == "f" and bool(labels.dropna().between(0, 1).all())


def parse_label_columns(columns: Mapping[str, list[Any]], source: Source) -> pd.DataFrame:
    table = {}
    for name, (column, values) in zip(_short_names(columns), columns.items(), strict=True):
        texts = [cell_text(value) for value in values]
        shares = {text: _share(text) for text in dict.fromkeys(texts)}
        for text in (text for text, share in shares.items() if share is None):
            raise source.error(
                f"has {quoted(text)} in the label column {quoted(column)}, in row "
                f"{texts.index(text) + 1}. With several label columns, a cell is 1 or 0, yes or "
                "no, a share of votes from 0 to 1, or blank where the post was not judged."
            )
        table[name] = np.array([shares[text] for text in texts], dtype=np.float64)
    labels = pd.DataFrame(table)
    if labels.min(axis=None) == 1 and labels.isna().any(axis=None):
        source.warn(
            "no label cell says no. A blank cell counts as not judged, so write 0 where a post "
            "does not have the label."
        )
    return labels


def blank_totals(columns: dict[str, list[Any]], texts: list[str]) -> None:
    """Blank the sums that a spreadsheet has below several label columns, in a row with no text."""
    for row in (row for row, text in enumerate(texts) if not text and len(columns) > 1):
        if any(_share(cell_text(values[row])) is None for values in columns.values()):
            for values in columns.values():
                values[row] = None


def _short_names(columns: Iterable[str]) -> list[str]:
    """Drop a start that all share, such as "label_" or a JSON object's "cats."."""
    names = list(columns)
    start = re.match(rf"{LABEL_PREFIX}|.*\.(?=.)|", names[0])[0]  # type: ignore[index]
    is_shared = all(name.startswith(start) and name != start for name in names)
    return [name.removeprefix(start) for name in names] if is_shared else names


def _share(text: str | None) -> float | None:
    """Return a cell's share of yes; NaN if it is not judged, and None if it is no answer."""
    key = label_key(text)
    if key is None or is_undecided(key):
        return np.nan
    if not (match := _SHARE.fullmatch(key[:50])):
        return _ANSWERS.get(key)
    share = float(match[1].replace(",", ".")) / (100 if match[2] else 1)
    return share if share <= 1 else None


def _as_objects(cells: list[str]) -> dict[str, dict[str, float]]:
    """Read objects such as {"abuse": false}, which say nothing of the labels that they leave out.

    A name or a list among them says no to all others.
    """
    if not any(text.startswith("{") for text in cells):
        return {}
    objects, whole = {}, []
    for text in cells:
        if not isinstance(value := nested(text), dict):
            value = dict.fromkeys(map(str, as_list(value)), True)
            whole.append(text)
        shares = {name: _share(cell_text(answer)) for name, answer in value.items()}
        objects[text] = {name: share for name, share in shares.items() if share is not None}
        if len(objects[text]) < len(value):
            return {}
    spelling: dict[str | None, str] = {}
    for text, own in objects.items():
        objects[text] = {
            spelling.setdefault(key, name): share
            for name, share in own.items()
            if (key := label_key(name)) and not np.isnan(share)
        }
    if len(whole) == len(cells) or not 0 < len(spelling) <= MAX_CLASSES:
        return {}
    return objects | {text: dict.fromkeys(spelling.values(), 0.0) | objects[text] for text in whole}


def _from_objects(
    texts: list[Any], objects: dict[str, dict[str, float]], several: bool
) -> pd.Series | pd.DataFrame:
    """Return classes if the names are one label and its opposite, and otherwise a table."""
    table = pd.DataFrame(list(objects.values()), list(objects), dtype=np.float64)
    table = table.sort_index(axis=1).reindex(texts).reset_index(drop=True)
    harmless = [name for name in table if names_a_threat(str(label_key(name))) is False]
    if len(harmless) == table.shape[1]:  # Then these are what was asked.
        harmless = []
    is_harmless, labels = table[harmless].max(axis=1), table.drop(columns=harmless)
    if labels.shape[1] > 1:
        return labels.mask(labels.isna() & (is_harmless == 1).to_numpy()[:, np.newaxis], 0.0)
    (name,) = labels
    # To deny "ok" affirms the label only if there is no third class.
    opposite = 1 - is_harmless.where((is_harmless == 1) | (len(harmless) == 1))
    shares = labels[name].fillna(opposite)
    if several:
        return shares.to_frame()
    if not shares.dropna().isin([0, 1]).all():
        return tidy_labels(shares)
    return tidy_labels(shares.map({1: name, 0: harmless[0] if harmless else f"not {name}"}))


def _as_lists(cells: list[str]) -> dict[str, Names]:
    """Read lists as JSON and pandas write them. A bare name among them is a list of one."""
    lists = {}
    for text in cells:
        if text.lstrip().startswith("[") and len(text) <= _LONGEST_LIST:
            for parse in (ast.literal_eval, json.loads):
                with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                    items = parse(text.strip())
                    if isinstance(items, list) and all(map(_is_scalar, items)):
                        lists[text] = tuple(cell_text(item) or "" for item in items)
            if text not in lists:
                return {}
    return {text: lists.get(text, (text,)) for text in cells} if lists else {}


def _is_scalar(item: Any) -> bool:
    return isinstance(item, str | int | float | None)


def _as_joined(cells: list[str]) -> dict[str, Names]:
    """Split cells only where the parts are plainly labels: "C#" and "abuse, mild" are classes."""
    alone = set(map(label_key, cells))
    for separator in "#|;,":
        split = {text: tuple(text.split(separator)) for text in cells}
        keys = {label_key(part) for parts in split.values() if len(parts) > 1 for part in parts}
        known = [key in alone or (key and key != "1" and names_a_threat(key)) for key in keys]
        if not keys or None in keys:
            continue
        if separator == "#" and any(known):
            return split
        if all(known) and not any(str(key).isdecimal() for key in keys):  # Not 0,1 for a tenth.
            return split
    return {}


def _from_names(texts: list[Any], names: dict[str, Names], source: Source) -> dict[str, Any]:
    """Return a column for each label, in the order of their names; none if there are too many."""
    codes, cells = pd.factorize(pd.Series(texts, dtype=object).fillna(""))
    sizes = set(map(len, names.values()))
    answers = {text: list(map(_share, parts)) for text, parts in names.items()}
    are_answers = all(None not in shares for shares in answers.values())  # Such as [0, 1, 1].
    if are_answers and len(sizes) == 1 and 1 < (size := sizes.pop()) <= MAX_CLASSES:
        table = np.array([answers.get(text, [np.nan] * size) for text in cells])
        return {str(column): table[codes, column] for column in range(size)}
    written = Counter(part.strip() for text in texts for part in names.get(text, ()))
    spelling = {label_key(part): part for part, _ in reversed(written.most_common())}
    keys = {text: set(map(label_key, parts)) - {None} for text, parts in names.items()}
    together = set().union(*(own for own in keys.values() if len(own) > 1))
    # A name such as "ok" says that there is no label, unless it is seen beside one.
    labels = {
        key
        for key in spelling
        if key and (key in together or key.isdecimal() or names_a_threat(key) is not False)
    }
    if len(labels) > MAX_CLASSES or len(labels) < 2:
        return {}
    order = sorted(labels, key=lambda key: (int(key[:15]) if key.isdecimal() else -1, key))
    blanks = [text for text in cells if not text.strip()]
    if blanks and all(own & labels for own in keys.values()):
        source.warn(
            f"no post is marked as having none of the labels {listed(map(spelling.get, order))}, "
            'so a blank cell is read as that. Write "none" there, and a blank counts as not judged.'
        )
        keys |= {text: set() for text in blanks}
    rows = [[key in keys[text] if text in keys else np.nan for key in order] for text in cells]
    table = np.array(rows, dtype=np.float64)
    return {spelling[key]: table[codes, column] for column, key in enumerate(order)}
