"""Changes model files as the documented format allows, without the package's own writer."""

import hashlib
import json
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_STORED, ZipFile

EXAMPLES = Path(__file__).with_name("format_1")


def unpack(source):
    with ZipFile(source) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def pack(target, members, compression=ZIP_STORED):
    with ZipFile(target, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return target


def reseal(path, members):
    """Write the members under checksums that match, as a forger would."""
    manifest = json.loads(members.pop("manifest.json"))
    manifest["sizes"] = {name: len(content) for name, content in members.items()}
    manifest["checksums"] = {name: hashlib.sha256(c).hexdigest() for name, c in members.items()}
    own = hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()
    manifest["checksums"]["manifest.json"] = own
    return pack(path, {"manifest.json": json.dumps(manifest), **members})


def edit_model(path, change):
    members = unpack(path)
    tree = json.loads(members["model.json"])
    change(tree)
    return reseal(path, {**members, "model.json": json.dumps(tree).encode()})


def edit_schema(path, change, compression=ZIP_STORED):
    members = unpack(path)
    inner = unpack(BytesIO(members["steps.skops"]))
    schema = json.loads(inner["schema.json"])
    change(schema)
    content = pack(BytesIO(), {**inner, "schema.json": json.dumps(schema)}, compression)
    return reseal(path, {**members, "steps.skops": content.getvalue()})


def find(node, key, value=None):
    """Return the first dict under `node` that has the key, with that value if one is given."""
    if isinstance(node, dict):
        if key in node and value in (None, node[key]):
            return node
        node = list(node.values())
    found = (find(item, key, value) for item in node) if isinstance(node, list) else ()
    return next(filter(None, found), None)
