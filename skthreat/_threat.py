"""Which classes are the threat."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pandas.api.types import is_list_like


def threat_mask(pos_label: Any, classes: NDArray[Any]) -> NDArray[np.bool_] | None:
    """Return which of `classes` are the threat, or None where neither they nor the user say."""
    labels = classes.tolist()
    if pos_label is None:
        # False and True equal 0 and 1.
        return np.array([False, True]) if labels == [0, 1] else None
    named = as_labels(pos_label)
    if unknown := [label for label in named if label not in labels]:
        raise ValueError(f"pos_label names {unknown}, but the labels are {labels}.")
    mask = np.array([label in named for label in labels])
    if mask.all() or not mask.any():
        raise ValueError(f"pos_label must name some of the labels {labels}, but not all of them.")
    return mask


def as_labels(named: Any) -> list[Any]:
    """Return one label, or several, as a list."""
    return list(named) if is_list_like(named) else [named]
