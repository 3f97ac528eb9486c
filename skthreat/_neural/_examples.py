"""Labelled rows as every network trains on them: weighted, and split for early stopping."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..decision import encode_held_labels, hold_out
from ..utils import CLASS_WEIGHT, Interval, Rows, check_labels, check_neighbour_table, check_weights

TRAINING_CONSTRAINTS = {
    "epochs": [Interval(Integral, 1, None, closed="left")],
    "batch_size": [Interval(Integral, 1, None, closed="left")],
    "learning_rate": [Interval(Real, 0, None, closed="neither")],
    "dropout": [Interval(Real, 0, 1, closed="left")],
    "patience": [Interval(Integral, 1, None, closed="left"), None],
    "validation_fraction": [Interval(Real, 0, 1, closed="left")],
    "class_weight": CLASS_WEIGHT,
    "random_state": ["random_state"],
}


@dataclass
class Examples:
    """`train` and `held` index `inputs`, `codes` and `weights`."""

    classes: NDArray[Any]
    inputs: NDArray[Any]
    codes: Rows
    weights: NDArray[np.float32]
    train: Rows
    held: Rows

    def class_shares(self) -> NDArray[np.float64]:
        """Return each class's share of the training rows' weight, never quite zero."""
        totals = np.bincount(self.codes[self.train], self.weights[self.train], len(self.classes))
        return (totals + 1e-3) / (totals + 1e-3).sum()


def prepare_examples(
    estimator: Any,
    X: NDArray[Any],
    y: Any,
    sample_weight: Any,
    X_val: NDArray[Any] | None,
    y_val: Any,
    rng: np.random.RandomState,
) -> Examples:
    """Hold out `X_val` if it is given, or else the estimator's `validation_fraction` of X."""
    classes, codes = check_labels(y, len(X))
    row_weights, class_weights = check_weights(
        sample_weight, estimator.class_weight, classes, codes
    )
    counted = row_weights > 0
    X, codes, row_weights = X[counted], codes[counted], row_weights[counted]
    if X_val is None:
        can_stop_early = estimator.patience and estimator.epochs > 1
        fraction = estimator.validation_fraction if can_stop_early else 0
        train, held = hold_out(codes, fraction, rng)
    else:
        train, held = np.arange(len(X)), len(X) + np.arange(len(X_val))
        X = np.concatenate([X, X_val])
        codes = np.concatenate([codes, encode_held_labels(y_val, len(held), classes)])
        row_weights = np.concatenate([row_weights, np.full(len(held), row_weights.mean())])
    weights = row_weights * class_weights[codes]
    weights /= weights[train].mean()
    return Examples(classes, X, codes, weights.astype(np.float32), train, held)


def prepare_table(
    estimator: Any,
    X: Any,
    y: Any,
    sample_weight: Any,
    X_val: Any,
    y_val: Any,
    rng: np.random.RandomState,
) -> Examples:
    """Like `prepare_examples`, for texts or a neighbour table."""
    table = check_neighbour_table(X)
    held = None if X_val is None else check_neighbour_table(X_val, table.shape[1] > 1)
    return prepare_examples(estimator, table, y, sample_weight, held, y_val, rng)
