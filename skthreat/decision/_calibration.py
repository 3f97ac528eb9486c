"""From held-out predictions to calibrated probabilities, and from those to decisions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from ..utils import Matrix

# How strongly a fit is held to the plain average, in rows' worth of evidence.
_PRIOR = 2.0
_SMALLEST = 1e-12


def log_odds(classifier: Any, X: Any) -> Matrix:
    """Return one column per class, from probabilities or, lacking those, decision values."""
    if hasattr(classifier, "predict_proba"):
        return logs_of(classifier.predict_proba(X))
    values = classifier.decision_function(X)
    return values if values.ndim == 2 else np.column_stack([np.zeros_like(values), values])


def logs_of(probabilities: Matrix) -> Matrix:
    return np.log(np.maximum(probabilities.astype(np.float64), _SMALLEST))


@dataclass
class Blend:
    """`softmax(sum of scale * log-odds + offsets)`. For one classifier, this is Platt scaling."""

    scales: Matrix
    offsets: Matrix

    @classmethod
    def fit(cls, views: Sequence[Matrix], codes: NDArray[np.intp], weights: Matrix) -> "Blend":
        """Minimise the log loss of held-out rows. With none, this is the plain average."""
        stacked = np.stack(views)
        n_views, _, n_classes = stacked.shape
        start = np.concatenate([np.full(n_views, 1 / n_views), np.zeros(n_classes)])
        truth = np.eye(n_classes)[codes]

        def loss(values: Matrix) -> tuple[float, Matrix]:
            logs = log_softmax(np.tensordot(values[:n_views], stacked, 1) + values[n_views:], 1)
            errors = weights[:, np.newaxis] * (np.exp(logs) - truth)
            gradient = np.concatenate([np.tensordot(stacked, errors), errors.sum(axis=0)])
            drift = values - start
            penalty = _PRIOR * drift @ drift / 2
            return penalty - weights @ (truth * logs).sum(axis=1), gradient + _PRIOR * drift

        # A scale above zero: calibration may flatten a classifier's ranking, but never reverse it.
        bounds = [(1e-3, None)] * n_views + [(None, None)] * n_classes
        values = minimize(loss, start, jac=True, bounds=bounds).x if len(codes) else start
        return cls(values[:n_views], values[n_views:])

    def __call__(self, views: Sequence[Matrix]) -> Matrix:
        total = sum(scale * view for scale, view in zip(self.scales, views, strict=True))
        return softmax(total + self.offsets, axis=1)


def best_tilt(probabilities: Matrix, weights: Matrix) -> Matrix:
    """Return a factor for each class, so that the argmax of `probabilities * tilt` maximises
    the macro-F1 that calibrated probabilities lead one to expect. With no rows, all are equal.

    Counting real hits at each threshold would chase the noise of a few hundred rows. Macro-F1's
    gradient says what each kind of mistake costs, and the best tilt follows its own gradient.
    """
    logs = np.zeros(probabilities.shape[1])
    for step in range(30 if len(probabilities) else 0):
        choices = (probabilities * np.exp(logs)).argmax(axis=1)
        scores, sizes = expected_f1(choices, probabilities, weights)
        # Taking class i for class j loses a hit of i and adds a false alarm of j.
        costs = np.log(((2 - scores) / sizes)[:, np.newaxis] + scores / sizes)
        # A running mean, since single steps can swing between two tilts.
        logs += ((costs - costs.T).mean(axis=1) - logs) * 2 / (step + 2)
    return softmax(logs)


def expected_f1(
    choices: NDArray[np.intp], probabilities: Matrix, weights: Matrix
) -> tuple[Matrix, Matrix]:
    """Return each class's expected F1, and its denominator: true plus predicted rows."""
    n_classes = probabilities.shape[1]
    chosen = probabilities[np.arange(len(choices)), choices]
    hits = np.bincount(choices, weights * chosen, n_classes)
    sizes = weights @ probabilities + np.bincount(choices, weights, n_classes)
    # A class counts as one row at least, or one that is all but absent would be worth anything.
    sizes = np.maximum(sizes, weights.mean())
    return 2 * hits / sizes, sizes
