"""Labelled rows as every network trains on them: weighted, and split for early stopping."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..decision import Target, Truth, hold_out
from ..utils import CLASS_WEIGHT, Interval, Matrix, Rows, check_neighbour_table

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
    """`train` and `held` index `inputs` and `weighted`, the truth times each cell's weight."""

    target: Target
    inputs: NDArray[Any]
    weighted: Truth
    train: Rows
    held: Rows
    rows: Rows  # Those of X that have a weight, and so lead `inputs`.

    def prior_logits(self) -> Matrix:
        """Return the logits of the training rows' shares, which Adam would be slow to learn."""
        totals = self.weighted[self.train].sum(axis=0) + 1e-3
        return self.target.logits(totals / totals.sum(axis=1, keepdims=True))


def prepare_examples(
    estimator: Any,
    X: NDArray[Any],
    y: Any,
    sample_weight: Any,
    X_val: NDArray[Any] | None,
    y_val: Any,
    rng: np.random.RandomState,
    pos_label: Any = None,
) -> Examples:
    """Hold out `X_val` if it is given, or else the estimator's `validation_fraction` of X."""
    target, truth = Target.read(y, len(X), pos_label)
    weights, class_weights = target.weights(truth, sample_weight, estimator.class_weight)
    rows = np.flatnonzero(weights)
    X, truth, weights = X[rows], truth[rows], weights[rows]
    if X_val is None:
        can_stop_early = estimator.patience and estimator.epochs > 1
        fraction = estimator.validation_fraction if can_stop_early else 0
        train, held = hold_out(target, truth, fraction, rng)
    else:
        train, held = np.arange(len(X)), len(X) + np.arange(len(X_val))
        X = np.concatenate([X, X_val])
        truth = np.concatenate([truth, target.encode(y_val, len(held), "y_val")])
        weights = np.concatenate([weights, np.full(len(held), weights.mean())])
    weighted = truth * weights[:, np.newaxis, np.newaxis] * class_weights
    return Examples(target, X, weighted * len(train) / weighted[train].sum(), train, held, rows)


def prepare_table(
    estimator: Any,
    X: Any,
    y: Any,
    sample_weight: Any,
    X_val: Any,
    y_val: Any,
    rng: np.random.RandomState,
    pos_label: Any = None,
) -> Examples:
    """Like `prepare_examples`, for texts or a neighbour table."""
    table = check_neighbour_table(X)
    held = None if X_val is None else check_neighbour_table(X_val, table.shape[1] > 1)
    return prepare_examples(estimator, table, y, sample_weight, held, y_val, rng, pos_label)
