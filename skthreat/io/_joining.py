"""The labels of several files, which may call one class by different names."""

import re
from collections.abc import Mapping
from itertools import combinations, permutations, product

from ..decision import names_a_threat
from ..exceptions import ReadError
from ..utils import listed

_NUMBER = re.compile(r"-?[0-9]+")
# A label that answers a question without saying which.
_CODE = re.compile(r"-?[0-9]+|true|false|yes|no|y|n|ja|nein")


def match_classes(files: Mapping[str, list[str]]) -> dict[str, str]:
    """Return which labels are to be read as which others, given each file's label keys.

    Raises `ReadError` if the files name their classes differently, and the match is not plain.
    """
    synonyms = _synonyms(list(files.values()))
    joined = {file: {synonyms.get(key, key) for key in keys} for file, keys in files.items()}
    for pair in permutations(files, 2):
        ours, theirs = (files[file] for file in pair)
        is_unmatched = any(_CODE.fullmatch(key) for key in joined[pair[0]] - joined[pair[1]])
        if (
            is_unmatched
            and all(map(_CODE.fullmatch, ours))
            and not any(map(_CODE.fullmatch, theirs))
        ):
            raise _mismatch(files, pair)
    for pair in combinations((file for file in files if len(joined[file]) > 1), 2):
        ours, theirs = (files[file] for file in pair)
        # Numbers, or names such as "hate" and "ok", may be one set's classes, sorted into files.
        is_one_set = all(map(_NUMBER.fullmatch, ours + theirs)) or _are_plain(ours + theirs)
        if not is_one_set and not _linked(joined[pair[0]], joined) & joined[pair[1]]:
            raise _mismatch(files, pair)
    return synonyms


def _synonyms(files: list[list[str]]) -> dict[str, str]:
    keys = list(dict.fromkeys(key for file in files for key in file))
    synonyms: dict[str, str] = {}
    for is_threat in (False, True) if _are_plain(keys) else ():
        side = [key for key in keys if names_a_threat(key) is is_threat]
        names = [key for key in side if not _CODE.fullmatch(key)]
        # "hate" and "spam" are two classes, and so are any labels that one file tells apart.
        if (is_threat and len(names) > 1) or any(len({*file} & {*side}) > 1 for file in files):
            continue
        synonyms.update(product(side, (names or side)[:1]))
    return {key: name for key, name in synonyms.items() if key != name}


def _are_plain(keys: list[str]) -> bool:
    return None not in map(names_a_threat, keys)


def _linked(keys: set[str], files: Mapping[str, set[str]]) -> set[str]:
    """Return `keys` with those of all files that shared labels lead to."""
    more = keys.union(*(others for others in files.values() if others & keys))
    return keys if more == keys else _linked(more, files)


def _mismatch(files: Mapping[str, list[str]], pair: tuple[str, str]) -> ReadError:
    first, second = (f"{file} has the labels {listed(sorted(files[file]))}" for file in pair)
    return ReadError(
        f"{first}, but {second}, and it is not plain which are the same class. Give the files the "
        "same labels, or, if these are all different classes, put them in one file."
    )
