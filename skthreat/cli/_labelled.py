"""The labelled posts of several files, with their times, authors and where they came from."""

import argparse
import warnings
from typing import TYPE_CHECKING

from ..utils import listed
from ._output import joined, note
from ._parsing import reading_options

if TYPE_CHECKING:
    import pandas as pd


def read_labelled(files: list[str], arguments: argparse.Namespace) -> "pd.DataFrame":
    """Return `text`, the labels, `time` and `author`, which may be missing, `reviewed`, `picked`.

    A reviewed post is from `skthreat review`, and is picked unless it was drawn at random.
    """
    import pandas as pd

    from ..io import is_shares, rereadable, tidy_labels

    obstacles: list[tuple[str, str]] = []
    tables = []
    for file in files:
        with rereadable(file) as name:
            tables.append(_read(name, arguments, obstacles))
    if any("label" not in table for table in tables):
        tables = _join_labels(files, tables)
    elif any(is_shares(table["label"]) for table in tables):
        tables = list(map(_with_shares, files, tables))
    else:
        _join_classes(files, tables, arguments)
    posts = pd.concat(tables, ignore_index=True)
    for role, obstacle in obstacles:
        is_wanted = getattr(arguments, f"{role}_column") is not None or arguments.split == role
        if is_wanted and posts[role].isna().all():
            raise ValueError(obstacle)
        warnings.warn(f"{obstacle} Its {role}s are not used.", stacklevel=1)
    if "label" not in posts:
        return posts
    # Two files may spell one class in two ways.
    posts["label"] = labels = tidy_labels(posts["label"])
    if labels.nunique() < 2:
        raise ValueError(
            f"Every post has the label {joined(labels[:1])}. Training needs both threats and "
            "harmless posts: add some, or choose another column with --label-column."
        )
    known, typed = set(labels[~posts["reviewed"]]), set(labels[posts["reviewed"]])
    if known and not is_shares(labels) and (new := sorted(typed - known)):
        warnings.warn(
            f"Only reviewed posts have the labels {joined(new)}; the others have "
            f"{joined(sorted(known))}. Each is a class of its own, so mend any that is mistyped.",
            stacklevel=1,
        )
    return posts


def _join_labels(files: list[str], tables: list["pd.DataFrame"]) -> list["pd.DataFrame"]:
    """Give each of several labels one name. A file that lacks one does not judge it."""
    import pandas as pd

    from ..decision import label_key, names_a_threat
    from ..io import label_columns, labels_of

    found = list(map(labels_of, tables))
    names: dict[str | None, str] = {}
    for name in (name for labels in found if labels.ndim == 2 for name in labels):
        names.setdefault(label_key(name), name)
    results = []
    for file, table, labels in zip(files, tables, found, strict=True):
        if labels.ndim == 1:  # No post there happens to have two labels.
            keys = labels.map(label_key)
            if any(key not in names and names_a_threat(key) is not False for key in set(keys)):
                raise ValueError(
                    f"{file} has one class for each post ({listed(labels.unique())}), but another "
                    f"file has several labels ({listed(names.values())}). Give it those labels too."
                )
            labels = pd.DataFrame({name: keys == key for key, name in names.items()}, dtype=float)
        labels = labels.rename(columns=lambda name: names[label_key(name)])
        if absent := [name for name in names.values() if name not in labels]:
            note(f"{file} does not have the labels {joined(absent)}, so it does not judge them.")
        results.append(
            table[["text", "time", "author", "reviewed", "picked"]].assign(**label_columns(labels))
        )
    return results


def _with_shares(file: str, table: "pd.DataFrame") -> "pd.DataFrame":
    """Turn a file's yes and no into shares, to join those of another."""
    from ..decision import label_key, names_a_threat
    from ..io import is_shares

    if is_shares(labels := table["label"]):
        return table
    sides = {label: names_a_threat(str(label_key(label))) for label in labels.unique()}
    if None in sides.values():
        raise ValueError(
            f"{file} has the labels {listed(sides)}, but another file has shares of votes. Give "
            "it 0 and 1, or shares too."
        )
    return table.assign(label=labels.map(sides).astype(float))


def _join_classes(
    files: list[str], tables: list["pd.DataFrame"], arguments: argparse.Namespace
) -> None:
    """Give each class one name, in the tables and in `--positive`."""
    from ..decision import chosen_keys, label_key, names_a_threat
    from ..io import match_classes

    spelling: dict[str, str] = {}
    classes: dict[str, list[str]] = {}
    for file, table in zip(files, tables, strict=True):
        own = {str(label_key(label)): str(label) for label in table["label"].unique()}
        spelling = own | spelling
        # An odd label in a reviewed file is likely a typing mistake, and has its own warning.
        is_typed = table["reviewed"].any()
        if keys := [key for key in own if not is_typed or names_a_threat(key) is not None]:
            classes[file] = keys
    if not (synonyms := match_classes(classes)):
        return
    for table in tables:
        labels = table["label"].astype(str)
        names = {label: synonyms.get(str(label_key(label))) for label in labels.unique()}
        table["label"] = labels.replace({old: spelling[new] for old, new in names.items() if new})
    if chosen := chosen_keys(arguments.positive, set(spelling)):
        arguments.positive = sorted({synonyms.get(key, key) for key in chosen})
    pairs = (f"{spelling[key]} as {spelling[name]}" for key, name in synonyms.items())
    note(f"Joined the files' labels, reading {joined(pairs)}.")


def _read(
    file: str, arguments: argparse.Namespace, obstacles: list[tuple[str, str]]
) -> "pd.DataFrame":
    """Add to `obstacles` why the file's times or authors cannot be read, if so."""
    import pandas as pd

    from ..evaluation import ReviewFile, options_if_reviewed
    from ..io import training_posts

    options = reading_options(arguments)
    own = options_if_reviewed(file, options)
    roles = []
    if own is None and arguments.test_fraction != 0:
        roles = ["time", "author"] if arguments.split in ("auto", "time") else ["author"]
    for name in ("time_column", "author_column", "day_first"):
        options = options | {name: getattr(arguments, name)}
    posts, causes = training_posts(file, arguments.positive, options if own is None else own, roles)
    obstacles += causes.items()
    for role, kind in {"time": "datetime64[us, UTC]", "author": "str"}.items():
        posts[role] = posts.get(role, pd.Series(None, posts.index, kind))
    if own is None:
        return posts.assign(reviewed=False, picked=False)
    review = ReviewFile(file, own)
    return posts.assign(text=review.texts, reviewed=True, picked=review.picked[posts.index])
