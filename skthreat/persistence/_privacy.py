"""What is left out of a file, because it is not needed and would tell of its maker."""

import os
import re
from pathlib import PurePath
from typing import Any

import numpy as np

# Our settings that may name a folder, also as a search spells them: "param_classify__model".
_FOLDER_SETTING = re.compile(r"(.*__|param_)?(model|word_vectors)")
# The version is in the manifest, the id is an address in memory, and the tree is built again.
_NEVER_STORED = ("_sklearn_version", "_stop_words_id", "_tree")


def needed_state(value: Any) -> dict[str, Any]:
    """Return a copy of the attributes of `value` that a file must hold."""
    state = {k: v for k, v in (value.__getstate__() or {}).items() if k not in _NEVER_STORED}
    if hasattr(type(value), "fit_resample") and not hasattr(value, "steps"):
        # A sampler takes no part in predicting, and its fitted parts hold training rows.
        return {name: state[name] for name in value.get_params(deep=False)}
    if "memory" in state:
        state["memory"] = None
    if isinstance(vocabulary := state.get("vocabulary_"), dict):
        # A vectoriser lists its words as it met them, which spells out its first posts.
        columns = sorted(vocabulary.items(), key=lambda item: item[1])
        state["vocabulary_"] = {word: int(column) for word, column in columns}
    return state


def without_folders(settings: dict[Any, Any]) -> dict[Any, Any]:
    """Return the settings with each checkpoint's absolute path cut down to "./name"."""
    return {
        key: _shorten(value) if isinstance(key, str) and _FOLDER_SETTING.fullmatch(key) else value
        for key, value in settings.items()
    }


def _shorten(value: Any) -> Any:
    if isinstance(value, str | os.PathLike):
        path = PurePath(value)
        return f"./{path.name}" if path.is_absolute() else value
    if type(value) in (list, tuple):
        return type(value)(map(_shorten, value))
    if isinstance(value, np.ndarray) and value.dtype.kind in "OU":
        return np.frompyfunc(_shorten, 1, 1)(value)
    return value
