"""`--set step__param=value`, checked before any long work."""

import argparse
import ast
import difflib
from collections.abc import Iterable
from typing import Any

from ._output import joined

_WORDS = {"true": True, "false": False, "none": None, "null": None}


def parse_setting(text: str) -> tuple[str, Any]:
    """Return the name and the value: a Python literal if it is one, and otherwise text."""
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE, as in threshold=0.8")
    if value.lower() in _WORDS:
        return name, _WORDS[value.lower()]
    try:
        return name, ast.literal_eval(value)
    except (ValueError, SyntaxError, TypeError):
        return name, value


def apply_settings(model: Any, settings: Iterable[tuple[str, Any]]) -> None:
    """Set each value, or refuse a name or a value that `fit` would refuse only much later."""
    from ..utils import check_params, check_steps

    for name, value in settings:
        known = model.get_params()
        if name not in known:
            raise ValueError(_no_such_setting(name, known))
        if _is_step(known[name]) and value not in ("passthrough", "drop", None):
            off = "none" if name == "augment" else "passthrough"
            raise ValueError(
                f"--set {name} names a step, which can only be switched off, with "
                f"{name}={off}. Its settings are {joined(_settings_of(name, known))}."
            )
        try:
            model.set_params(**{name: value})
            owner = known.get(name.rpartition("__")[0], model)
            if hasattr(owner, "_check_settings"):
                owner._check_settings()
            else:
                check_params(owner)
            check_steps(model)
        except (ValueError, TypeError) as error:
            raise ValueError(f"--set {name}={value} is not possible. {error}") from error


def _no_such_setting(name: str, known: dict[str, Any]) -> str:
    step, _, last = name.rpartition("__")
    while step and step not in known:
        step = step.rpartition("__")[0]
    close = [other for other in known if other.endswith(f"__{last}")]
    close = close or difflib.get_close_matches(name, known, n=1, cutoff=0.8)
    return (
        f"--set {name}: this system has no such setting. "
        + (f"Did you mean {' or '.join(close)}? " if close else "")
        + f"{step or 'It'} has {joined(_settings_of(step, known))}."
    )


def _settings_of(step: str, known: dict[str, Any]) -> list[str]:
    return [
        f"{name}__..." if _is_step(value) else name
        for name, value in known.items()
        if name.rpartition("__")[0] == step
    ]


def _is_step(value: Any) -> bool:
    return hasattr(value, "get_params")
