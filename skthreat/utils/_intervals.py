"""How far a share of a count can be trusted."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

_TWO_SIDED_95 = float(ndtri(0.975))


def wilson(
    hits: ArrayLike, totals: ArrayLike, z: float = _TWO_SIDED_95
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the ends of Wilson's intervals, for any number of counts at once."""
    hits, totals = np.asarray(hits, dtype=float), np.asarray(totals, dtype=float)
    middle = hits + z**2 / 2
    reach = z * np.sqrt(hits * (totals - hits) / np.where(totals > 0, totals, 1) + z**2 / 4)
    low, high = (middle - reach) / (totals + z**2), (middle + reach) / (totals + z**2)
    return np.where(hits > 0, low, 0.0), np.where(hits < totals, high, 1.0)
