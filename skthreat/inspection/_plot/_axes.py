"""What every display needs: axes to draw on, and users' words that stay words."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ...utils import needs_extra, printable

_PANEL = (4.8, 3.8)  # Inches.
_COLUMNS = 3
_LONGEST = 40


def pyplot() -> Any:
    with needs_extra("plots", "Drawing a display"):
        from matplotlib import pyplot
    return pyplot


def one_axes(ax: Any) -> Any:
    """Return the given axes, or those of a new figure."""
    return pyplot().subplots(layout="constrained")[1] if ax is None else ax


def several_axes(ax: Any, n: int) -> np.ndarray:
    """Return the `n` given axes, or those of a new figure."""
    if ax is not None:
        if (given := np.ravel(ax)).size != n:
            raise ValueError(
                f"This display has {n} panels, so ax needs {n} axes, not {given.size}."
            )
        return given
    columns = min(n, _COLUMNS)
    rows = -(-n // columns)
    figure = pyplot().figure(figsize=(_PANEL[0] * columns, _PANEL[1] * rows), layout="constrained")
    return np.array([figure.add_subplot(rows, columns, place + 1) for place in range(n)])


def plain(value: object) -> str:
    """Return text that matplotlib shows as it is, and not as mathematics."""
    text = printable(" ".join(str(value).split()))
    text = text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…"
    return text.replace("$", r"\$")


def add_legend(ax: Any, handles: Iterable[Any], **settings: Any) -> None:
    """Left to find the handles itself, a legend would hide a label such as "__label__hate"."""
    named = [handle for handle in handles if not handle.get_label().startswith("_child")]
    ax.legend(named, [handle.get_label() for handle in named], **settings)


def count_on(axis: Any) -> None:
    """Put ticks at whole numbers only."""
    axis.get_major_locator().set_params(integer=True, min_n_ticks=1)
