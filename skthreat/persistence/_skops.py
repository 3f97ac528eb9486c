"""The member that skops writes: a flat list of other libraries' objects, audited before loading.

skops trusts every scikit-learn estimator by default, in any role and at any depth. The audit is
narrower, so that each object of a file is in the list and meets the guards.
"""

import json
from collections.abc import Iterator
from io import BytesIO
from typing import Any
from zipfile import ZIP_STORED, ZipFile

import skops.io

from ..exceptions import ModelFileError
from ._archive import MAX_SIZES, MODEL
from ._trust import trusted

# Earlier protocols name functions in places that the audit does not read.
_OLDEST_PROTOCOL = 2
_ROLES = {
    "ObjectNode": "classes",
    "LossNode": "losses",
    "FunctionNode": "functions",
    "TypeNode": "types",
    "NdArrayNode": "types",  # A NumPy scalar.
}
_PLAIN = {
    "JsonNode": "builtins.str",
    "DictNode": "builtins.dict",
    "ListNode": "builtins.list",
    "TupleNode": "builtins.tuple",
    "NdArrayNode": "numpy.ndarray",
    "DTypeNode": "numpy.dtype",
    "RandomGeneratorNode": "numpy.random._generator.Generator",
}


def dump_objects(objects: list[Any]) -> bytes:
    return skops.io.dumps(objects)


def load_objects(content: bytes) -> list[Any]:
    with ZipFile(BytesIO(content)) as archive:
        if any(member.compress_type != ZIP_STORED for member in archive.infolist()):
            raise ValueError("the skops member is compressed")
        if archive.getinfo("schema.json").file_size > MAX_SIZES[MODEL]:
            raise ValueError("the skops member's schema is too large")
        schema = json.loads(archive.read("schema.json"))
        if schema["protocol"] < _OLDEST_PROTOCOL or schema["__loader__"] != "ListNode":
            raise ValueError("the skops member is not a list in a known protocol")
        nodes = list(_nodes(schema))
        # skops reads an array again for each node that names it, unless the nodes share an id.
        reads = {(n.get("__id__") or id(n), n["file"]) for n in nodes if "file" in n}
        if sum(archive.getinfo(name).compress_size for _, name in reads) > len(content):
            raise ValueError("the skops member would unpack past its own size")
    listed = {id(node) for node in schema["content"]}
    names = {_trusted_name(node, id(node) in listed) for node in nodes}
    return skops.io.loads(content, trusted=sorted(names))


def _nodes(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        if "__loader__" in value:
            yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _nodes(item)


def _trusted_name(node: dict[str, Any], is_listed: bool) -> str:
    loader, name = node["__loader__"], f"{node['__module__']}.{node['__class__']}"
    if loader in _ROLES and (is_listed or loader != "ObjectNode"):
        found = trusted(_ROLES[loader], node["__class__"])
        if found is not None and found.__module__ == node["__module__"]:
            return name
    if _PLAIN.get(loader) == name:
        return name
    raise ModelFileError(
        f"it names {name!r:.120}, which is not on the list of what a model file may hold, or not "
        "in that place. If it was saved with another scikit-learn or skthreat, install the "
        "versions in its manifest."
    )
