"""From an estimator to a tree of JSON values, its arrays, and the objects left to skops."""

import math
from dataclasses import fields, is_dataclass
from inspect import signature
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..exceptions import ModelFileError
from ._classes import is_ours, stable_name
from ._encoders import stored_encoder
from ._privacy import needed_state, without_folders
from ._trust import is_trusted
from ._values import KINDS, is_tensor

_SCALARS = (type(None), bool, int, str)


class Encoding:
    """Collects what `encode` cannot put into the tree."""

    def __init__(self, *, frozen_weights: bool, keep_paths: bool) -> None:
        self.tensors: dict[str, NDArray[Any]] = {}
        self.for_skops: list[Any] = []
        self._numbers = count()
        self._frozen_weights, self._keep_paths = frozen_weights, keep_paths
        # Holding each value keeps its id from being given to another.
        self._seen: dict[int, tuple[Any, dict[str, Any]]] = {}

    def encode(self, value: Any, place: str) -> Any:
        """Return the node for `value`. `place` tells the user where a refused value is."""
        if type(value) in _SCALARS or (type(value) is float and math.isfinite(value)):
            return value
        if type(value) in (list, range):
            return [self.encode(item, place) for item in value]
        if id(value) in self._seen:
            return self._seen[id(value)][1]
        if is_tensor(value):
            key = str(len(self.tensors))
            self.tensors[key] = np.asarray(value, value.dtype.newbyteorder("="), order="C")
            return self._remember(value, {"tensor": key})
        if type(value) is dict:
            value = self._without_paths(value)
        for tag, kind in KINDS.items():
            if kind.matches(value):
                node = {tag: self.encode(list(kind.split(value)), place)}
                return {**node, "id": self._number(value)} if kind.shared else node
        if name := stable_name(type(value)):
            return self._plain_object(value, name)
        if is_trusted("classes", type(value)):
            return self._skops_object(value)
        if _is_skops_leaf(value):
            return self._to_skops(value, value)
        raise ModelFileError(
            f"{place} is {_describe(value)}, which a model file cannot hold: loading would have "
            "to trust its code. Use a plain value or one of skthreat's or scikit-learn's own "
            "steps there, or save only the part without it, such as a search's best_estimator_."
        )

    def _plain_object(self, value: Any, name: str) -> dict[str, Any]:
        number, state = self._number(value), self._state_of(value)
        if is_dataclass(value):
            params = {field.name: state[field.name] for field in fields(value)}
        else:
            params = {
                key: state.get(key, getattr(value, key)) for key in value.get_params(deep=False)
            }
        rest = {key: item for key, item in state.items() if key not in params}
        if not is_ours(value):
            # A setting that is not stored cannot trouble a scikit-learn that has dropped it.
            defaults = signature(type(value)).parameters
            params = {key: v for key, v in params.items() if v is not defaults[key].default}
        return {
            "class": name,
            "id": number,
            "params": self._attributes(value, params),
            "state": self._attributes(value, rest),
        }

    def _skops_object(self, value: Any) -> dict[str, Any]:
        """skops gets the object with its scalars and arrays. What may hold steps stays in the tree.

        So do dicts: skops turns a key False into True, and gives each NumPy number a file.
        """
        state, shell = self._state_of(value), object.__new__(type(value))
        flat = {k: v for k, v in state.items() if type(v) in (*_SCALARS, float) or _is_plain(v)}
        vars(shell).update(flat)
        node = self._to_skops(value, shell)
        rest = {key: item for key, item in state.items() if key not in flat}
        return {**node, "state": self._attributes(value, rest)}

    def _state_of(self, value: Any) -> dict[str, Any]:
        state = needed_state(value)
        if is_ours(value):
            state = self._without_paths(state)
            if "encoder_" in state:
                state["encoder_"] = stored_encoder(value, self._frozen_weights)
        return state

    def _attributes(self, owner: Any, values: dict[str, Any]) -> dict[str, Any]:
        name = type(owner).__name__
        return {key: self.encode(item, f"{name}.{key}") for key, item in values.items()}

    def _without_paths(self, settings: dict[Any, Any]) -> dict[Any, Any]:
        return settings if self._keep_paths else without_folders(settings)

    def _to_skops(self, value: Any, stored: Any) -> dict[str, Any]:
        self.for_skops.append(stored)
        return self._remember(value, {"skops": len(self.for_skops) - 1})

    def _number(self, value: Any) -> int:
        return self._remember(value, {"same": next(self._numbers)})["same"]

    def _remember(self, value: Any, node: dict[str, Any]) -> dict[str, Any]:
        self._seen[id(value)] = value, node
        return node


def _is_plain(value: Any) -> bool:
    return type(value) is np.ndarray and not value.dtype.hasobject


def _is_skops_leaf(value: Any) -> bool:
    return (
        _is_plain(value)
        or isinstance(value, np.dtype)
        or type(value) is np.random.Generator
        or is_trusted("losses", type(value))
        or is_trusted("functions", value)
        or is_trusted("types", value)
    )


def _describe(value: Any) -> str:
    if hasattr(value, "__qualname__"):
        return f"the {'class' if isinstance(value, type) else 'function'} {value.__qualname__}"
    return f"a {type(value).__module__}.{type(value).__qualname__}"
