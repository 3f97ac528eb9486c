"""Which rows are set aside for early stopping, calibration and thresholds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.validation import _num_samples

from ._validation import check_texts

Rows = NDArray[np.intp]

# Fewer held-out rows than this say too little to be worth their loss to training.
MIN_ROWS = 30
MIN_ROWS_OF_A_CLASS = 5


def hold_out(codes: Rows, fraction: float, rng: np.random.RandomState) -> tuple[Rows, Rows]:
    """Return training and held-out rows, by a stratified shuffle.

    Every class stays in training, and nothing is held out from too small a set.
    """
    held = np.zeros(len(codes), dtype=bool)
    for code in np.unique(codes):
        rows = np.flatnonzero(codes == code)
        held[rng.permutation(rows)[: int(fraction * len(rows))]] = True
    if held.sum() < MIN_ROWS or (np.bincount(codes[held]) >= MIN_ROWS_OF_A_CLASS).sum() < 2:
        held[:] = False
    return np.flatnonzero(~held), np.flatnonzero(held)


def encode_held_labels(y_val: Any, n_rows: int, classes: NDArray[Any]) -> Rows:
    """Return each held-out label's index into the training classes."""
    labels = np.asarray([] if y_val is None else y_val).ravel().tolist()
    if len(labels) != n_rows:
        raise ValueError(f"X_val has {n_rows} rows, but y_val has {len(labels)} labels.")
    codes = {label: code for code, label in enumerate(classes.tolist())}
    if unknown := set(labels) - set(codes):
        raise ValueError(f"y_val holds the labels {unknown}, which are not among those of y.")
    return np.array([codes[label] for label in labels], dtype=np.intp)


def take_rows(X: Any, rows: Rows) -> Any:
    """Return some rows of anything that scikit-learn takes as X."""
    return _safe_indexing(indexable(X)[0], rows) if len(rows) < _num_samples(X) else X


def count_rows(X: Any) -> int:
    if isinstance(X, str | bytes):
        check_texts(X)
    return _num_samples(X)
