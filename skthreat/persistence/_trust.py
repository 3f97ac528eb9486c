"""The fixed list of what a file may name for skops."""

import tomllib
from functools import cache
from importlib import import_module
from importlib.resources import files
from typing import Any


@cache
def trust_list() -> dict[str, dict[str, str]]:
    """Return, for each role in trusted.toml, each name's module."""
    roles = tomllib.loads(files(__package__).joinpath("trusted.toml").read_text("utf-8"))
    return {
        role: {name: module for module, names in modules.items() for name in names.split()}
        for role, modules in roles.items()
    }


def trusted(role: str, name: str) -> Any:
    """Return the class or function that is trusted under this name, or None."""
    module = trust_list()[role].get(name)
    return getattr(import_module(module), name, None) if module else None


def is_trusted(role: str, value: object) -> bool:
    name = getattr(value, "__name__", None)
    return isinstance(name, str) and trusted(role, name) is value
