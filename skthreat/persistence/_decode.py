"""From a file's members back to an estimator."""

import json
from collections.abc import Mapping
from inspect import signature
from typing import Any

from numpy.typing import NDArray

from ..exceptions import ModelFileError
from ._archive import MODEL, SKOPS
from ._classes import class_named
from ._errors import UPGRADE
from ._guards import check_attribute_names, guard
from ._migrations import migrate_name, migrate_state
from ._trust import is_trusted
from ._values import KINDS


def decode(
    members: Mapping[str, bytes], tensors: Mapping[str, NDArray[Any]], version: int
) -> tuple[Any, list[Any]]:
    """Return the estimator, and every object that is part of it, all of them past the guards."""
    from_skops = []
    if SKOPS in members:
        # Importing skops imports all of scikit-learn, which our three systems do not need.
        from ._skops import load_objects

        from_skops = load_objects(members[SKOPS])
    decoding = _Decoding(tensors, from_skops, version)
    estimator = decoding.decode(json.loads(members[MODEL]))
    if isinstance(estimator, type) or not hasattr(estimator, "get_params"):
        raise ValueError("it holds no estimator")
    objects = [value for value in from_skops if is_trusted("classes", type(value))]
    objects += decoding.objects
    for value in objects:
        check_attribute_names(value)
    for value in objects:
        guard(value)
    return estimator, objects


class _Decoding:
    def __init__(
        self, tensors: Mapping[str, NDArray[Any]], from_skops: list[Any], version: int
    ) -> None:
        self._version = version
        self.objects: list[Any] = []
        self._numbered: dict[int, Any] = {}
        self._tensors, self._from_skops = tensors, from_skops

    def decode(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self.decode(item) for item in node]
        if not isinstance(node, dict):
            return node
        if "class" in node:
            return self._with_state(self._construct(node), node)
        if "skops" in node and "state" not in node:
            return self._from_skops[node["skops"]]
        if "skops" in node:
            value = self._from_skops[node["skops"]]
            # A function's attributes, for one, belong to the whole process.
            if not is_trusted("classes", type(value)):
                raise ValueError("state is given to a value that has none")
            return self._with_state(value, node)
        if "same" in node:
            return self._numbered[node["same"]]
        if "tensor" in node:
            return self._tensors[node["tensor"]]
        (tag,) = set(node) - {"id"}
        if tag not in KINDS:
            raise ModelFileError(f"it holds a value of the unknown kind {tag!r:.80}. {UPGRADE}")
        return self._keep(KINDS[tag].join(*[self.decode(part) for part in node[tag]]), node)

    def _construct(self, node: dict[str, Any]) -> Any:
        kind = class_named(migrate_name(node["class"], self._version))
        if unknown := sorted(set(node["params"]) - set(signature(kind).parameters)):
            raise ModelFileError(
                f"it gives {kind.__name__} the unknown setting {unknown[0]!r:.80}. {UPGRADE}"
            )
        # Through the constructor, so that a setting added since the file was saved has its default.
        value = kind(**self._attributes(node["params"]))
        self.objects.append(value)
        return self._keep(value, node)

    def _keep(self, value: Any, node: dict[str, Any]) -> Any:
        if "id" in node:
            self._numbered[node["id"]] = value
        return value

    def _with_state(self, value: Any, node: dict[str, Any]) -> Any:
        migrate_state(value, self._attributes(node["state"]), self._version)
        return value

    def _attributes(self, nodes: dict[str, Any]) -> dict[str, Any]:
        return {name: self.decode(node) for name, node in nodes.items()}
