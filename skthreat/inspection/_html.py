"""Filling a template, so that every value stays text."""

from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from ..utils import printable


def render(template: str, **values: Any) -> str:
    """Fill a template, which is named by its path in the package."""
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    return Environment(
        loader=FunctionLoader(lambda name: files("skthreat").joinpath(name).read_text("utf-8")),
        autoescape=True,
        finalize=_visible,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _visible(value: Any) -> Any:
    """Escaping leaves the marks that reorder a line, and surrogates, which UTF-8 cannot hold."""
    if isinstance(value, Markup):
        return value
    return printable(str(value).replace("\r\n", "\n"))
