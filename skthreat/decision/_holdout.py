"""Which rows are set aside for early stopping, calibration and thresholds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..utils import Rows

# Fewer held-out rows than this say too little to be worth their loss to training.
MIN_ROWS = 30
MIN_ROWS_OF_A_CLASS = 5
# Copies are right or wrong together, so one much-copied story would decide the calibration.
_MIN_GROUPS = 50


def hold_out(
    codes: Rows, fraction: float, rng: np.random.RandomState, groups: Rows | None = None
) -> tuple[Rows, Rows]:
    """Return training and held-out rows. Nothing is held out from too small a set."""
    groups = np.arange(len(codes)) if groups is None else groups
    held = draw_groups(codes, groups, fraction, rng, max(fraction * len(codes) / _MIN_GROUPS, 2))
    if held.sum() < MIN_ROWS or (np.bincount(codes[held]) >= MIN_ROWS_OF_A_CLASS).sum() < 2:
        held[:] = False
    return np.flatnonzero(~held), np.flatnonzero(held)


def draw_groups(
    codes: Rows, groups: Rows, fraction: float, rng: np.random.RandomState, largest: float = np.inf
) -> NDArray[np.bool_]:
    """Mark about the same share of each class, in whole groups, which are numbered from 0.

    Some of every class is left. So is a group above `largest`, or above its class's share, which
    would leave room for little else.
    """
    sizes, counts = np.bincount(groups), np.bincount(codes)
    drawn, settled = np.zeros((2, len(sizes)), dtype=bool)
    # The rarest class chooses first, since copies may have been labelled differently.
    for code in np.argsort(counts, kind="stable"):
        held = np.bincount(groups[codes == code], minlength=len(sizes))
        share = round(fraction * counts[code])
        free = rng.permutation(np.flatnonzero((held > 0) & ~settled))
        free = free[sizes[free] <= min(share, largest)]
        before = held[drawn].sum() + np.cumsum(held[free]) - held[free]
        drawn[free[before < share]] = True
        if drawn[held > 0].all():
            drawn[held > 0] = False
        settled |= held > 0
    return drawn[groups]


def encode_held_labels(y_val: Any, n_rows: int, classes: NDArray[Any]) -> Rows:
    """Return each held-out label's index into the training classes."""
    labels = np.asarray([] if y_val is None else y_val).ravel().tolist()
    if len(labels) != n_rows:
        raise ValueError(f"X_val has {n_rows} rows, but y_val has {len(labels)} labels.")
    codes = {label: code for code, label in enumerate(classes.tolist())}
    if unknown := set(labels) - set(codes):
        raise ValueError(f"y_val holds the labels {unknown}, which are not among those of y.")
    return np.array([codes[label] for label in labels], dtype=np.intp)
