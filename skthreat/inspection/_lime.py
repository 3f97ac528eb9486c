"""LIME's local linear model (Ribeiro, Singh and Guestrin 2016)."""

from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.linear_model import Ridge

from ..utils import Matrix

_KERNEL_WIDTH = 0.25
# The only other sample of a post of one word is the empty one, so that must count for something.
_LEAST_CLOSENESS = 0.05


def fit_surrogate(holds: Any, kept: Matrix, scores: Matrix) -> tuple[Matrix, float]:
    """Return each column's weight on the log-odds of `scores`, and the adjusted R² of the fit.

    `holds` has a row of zeros and ones for each sample, and `kept` is the share that it keeps.
    """
    n_samples, n_columns = holds.shape
    odds = _log_odds(scores)
    if np.ptp(odds) < 1e-9:
        return np.zeros(n_columns), 1.0
    cosine_distance = 1 - np.sqrt(kept)
    closeness = np.maximum(np.exp(-((cosine_distance / _KERNEL_WIDTH) ** 2) / 2), _LEAST_CLOSENESS)
    ridge = Ridge(alpha=0.5, solver="sparse_cg", tol=1e-6).fit(holds, odds, closeness)
    unexplained = 1 - ridge.score(holds, odds, closeness)
    fidelity = 1 - unexplained * (n_samples - 1) / max(n_samples - n_columns - 1, 1)
    return ridge.coef_, max(float(fidelity), 0.0)


def _log_odds(scores: Matrix) -> Matrix:
    """Log-odds still move where a score is pinned near 0 or 1, as it is for the plainest posts."""
    margins = np.minimum(scores, 1 - scores)
    # A forest's votes reach 0 and 1: put those just beyond the rest, and not at infinity.
    edge = max(margins[margins > 0].min(initial=0.1) / 2, 1e-15)
    return logit(np.clip(scores, edge, 1 - edge))
