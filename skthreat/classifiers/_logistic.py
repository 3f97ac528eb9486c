"""Logistic regression with far more features than posts."""

import numpy as np
from scipy import sparse
from scipy.linalg import helmert

from ..decision import Target, Truth
from ..utils import Matrix

_MOST_STEPS, _TOLERANCE = 100, 1e-5
# How fast the intercept moves: about as fast as the weight of a fairly common feature.
_INTERCEPT_RATE = 20.0


def logistic_regression(
    left: sparse.csr_array, right: sparse.csr_array, target: Target, weighted: Truth, C: float
) -> tuple[Matrix, Matrix]:
    """Fit on the features `left @ right`, which has ten times the entries and is never formed.

    The best weights are a sum of the posts' features, so conjugate gradients search for each post's
    part in it. That takes memory for posts by classes, where L-BFGS would keep a dozen tables of
    features by classes. And the logits are linear along a step, so its length is cheap to find.
    """
    n_heads, n_options = target.shape
    # K logits have K - 1 degrees of freedom. At this scale, two classes give the usual regression.
    basis = np.eye(n_heads) if target.multilabel else helmert(n_options) / np.sqrt(2)
    totals = weighted.sum(axis=2)

    def weights_of(parts: Matrix) -> Matrix:
        return right.T @ (left.T @ parts.astype(np.float32))

    def dot(a: Matrix, b: Matrix) -> Matrix:
        """Each head is a problem of its own."""
        return np.einsum("ij,ij->j", a, b).reshape(n_heads, -1).sum(axis=1)

    def evaluate(parts: Matrix, outputs: Matrix) -> tuple[Matrix, Matrix]:
        losses, errors = target.loss(outputs @ basis, weighted)
        return losses + dot(parts, outputs) / (2 * C), errors @ basis.T + parts / C

    # Beside each table of parts stands what it adds to the outputs.
    parts, outputs, direction, change, old = np.zeros((5, len(weighted), len(basis)))
    loss, gradient = evaluate(parts, outputs)
    old_norm = np.full(n_heads, np.inf)
    for _ in range(_MOST_STEPS):
        # The mean goes to the intercept. Among the features, it would slow the search threefold.
        centred = gradient - gradient.mean(axis=0)
        effect = (left @ (right @ weights_of(centred))).astype(np.float64)
        effect += _INTERCEPT_RATE * gradient.mean(axis=0) - effect.mean(axis=0)
        norm = np.maximum(dot(gradient, effect), 1e-300)
        # By convexity, the loss is within C * norm / 2 of its least.
        if (C * norm / 2 <= _TOLERANCE * (loss + 1)).all():
            break
        momentum = np.maximum(norm - dot(old, effect), 0) / old_norm
        direction, change = momentum * direction - centred, momentum * change - effect
        old, old_norm = gradient, norm

        shares, moved = target.probabilities(outputs @ basis), change @ basis
        mean = (shares * moved).reshape(len(moved), n_heads, -1).sum(axis=2)
        curvature = dot(totals * shares, moved**2) - dot(totals, mean**2)
        length = -dot(gradient, change) / np.maximum(curvature + dot(direction, change) / C, 1e-300)
        for _ in range(20):
            step = parts + length * direction, outputs + length * change
            new_loss, gradient = evaluate(*step)
            if not (overshot := new_loss > loss * (1 + 1e-6)).any():
                break
            length[overshot] /= 2
        (parts, outputs), loss = step, new_loss
    coef = weights_of(parts)
    intercept = (outputs - left @ (right @ coef)).mean(axis=0)
    return coef @ basis.astype(np.float32), intercept @ basis
