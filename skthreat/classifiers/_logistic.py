"""Logistic regression with far more features than posts."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from scipy.linalg import helmert
from threadpoolctl import ThreadpoolController

from ..decision import Target, Truth
from ..utils import Matrix

Factor = Any  # A float32 matrix, sparse or dense.

# Two classes take about 25 steps. Several labels would take 70, but gain nothing after these.
_MOST_STEPS, _TOLERANCE = 40, 1e-5
# How fast the intercept moves: about as fast as the weight of a fairly common feature.
_INTERCEPT_RATE = 20.0
# More would help a rare label's ranking little, and blur the labels into each other.
_SHARING = 0.3

_thread_pools = cache(ThreadpoolController)  # Finding them is slow, and scoring needs none.


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """More only get in each other's way on tables this narrow."""
    with _thread_pools().limit(limits=1, user_api="blas"):
        yield


@_one_blas_thread()
def logistic_regression(
    left: Factor, right: Factor, target: Target, weighted: Truth, C: float, offsets: Any = 0.0
) -> tuple[Matrix, Matrix]:
    """Fit on the features `left @ right`, which has ten times the entries and is never formed.

    The best weights are a sum of the posts' features, so conjugate gradients search for each post's
    part in it. That takes memory for posts by classes, where L-BFGS would keep a dozen tables of
    features by classes. And the logits are linear along a step, so its length is cheap to find.

    `offsets` are added to the posts' logits, and are not learned.
    """
    # K logits have K - 1 degrees of freedom. At this scale, two classes give the usual regression.
    basis = _shared_basis(weighted) if target.multilabel else helmert(target.shape[1]) / np.sqrt(2)
    totals = weighted.sum(axis=2)

    def weights_of(parts: Matrix) -> Matrix:
        return right.T @ (left.T @ parts.astype(np.float32))

    def evaluate(parts: Matrix, outputs: Matrix) -> tuple[float, Matrix]:
        losses, errors = target.loss(outputs @ basis + offsets, weighted)
        return losses.sum() + np.vdot(parts, outputs) / (2 * C), errors @ basis.T + parts / C

    # Beside each table of parts stands what it adds to the outputs.
    parts, outputs, direction, change, old = np.zeros((5, len(weighted), len(basis)))
    counts = weighted.sum(axis=0) + 1e-3
    outputs += np.linalg.lstsq(basis.T, target.logits(counts))[0]
    loss, gradient = evaluate(parts, outputs)
    old_norm = np.inf
    for _ in range(_MOST_STEPS):
        # The mean goes to the intercept. Among the features, it would slow the search threefold.
        centred = gradient - gradient.mean(axis=0)
        effect = (left @ (right @ weights_of(centred))).astype(np.float64)
        effect += _INTERCEPT_RATE * gradient.mean(axis=0) - effect.mean(axis=0)
        # By convexity, the loss is within about C * norm / 2 of its least.
        if C * (norm := np.vdot(gradient, effect)) / 2 <= _TOLERANCE * (loss + 1):
            break
        momentum = max(norm - np.vdot(old, effect), 0) / old_norm
        direction, change = momentum * direction - centred, momentum * change - effect
        old, old_norm = gradient, norm

        shares, moved = target.probabilities(outputs @ basis + offsets), change @ basis
        mean = (shares * moved).reshape(*totals.shape, -1).sum(axis=2)
        curvature = np.vdot(totals * shares, moved**2) - np.vdot(totals, mean**2)
        length = -np.vdot(gradient, change) / (curvature + np.vdot(direction, change) / C + 1e-300)
        for _ in range(20):
            step = parts + length * direction, outputs + length * change
            new_loss, gradient = evaluate(*step)
            if new_loss <= loss * (1 + 1e-6):
                break
            length /= 2
        (parts, outputs), loss = step, new_loss
    coef = weights_of(parts)
    intercept = (outputs - left @ (right @ coef)).mean(axis=0)
    return coef @ basis.astype(np.float32), intercept @ basis


def _shared_basis(weighted: Truth) -> Matrix:
    """Let labels that go together share their weights, so that a rare one learns from the rest.

    Yule's Q measures that, since a correlation is always small between a rare and a common label.
    """
    no, yes = weighted[..., 0], weighted[..., 1]
    same, apart = (yes.T @ yes + 1) * (no.T @ no + 1), (yes.T @ no + 1) * (no.T @ yes + 1)
    likeness = _SHARING * (same - apart) / (same + apart)
    np.fill_diagonal(likeness, 1)
    values, vectors = np.linalg.eigh(likeness)
    return (vectors * np.sqrt(np.maximum(values, 1 - _SHARING))).T
