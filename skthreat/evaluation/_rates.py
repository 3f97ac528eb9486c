"""Shares of a count, and how far they can be trusted."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

_Z = ndtri(0.975)


class Rate(NamedTuple):
    """So many out of so many.

    Attributes
    ----------
    hits, total : int
        The numerator and the denominator.
    """

    hits: int
    total: int

    @property
    def value(self) -> float:
        """The share; NaN of nothing."""
        return self.hits / self.total if self.total else np.nan

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95 % interval, which holds for small counts too."""
        low, high = wilson(self.hits, self.total)
        return float(low), float(high)


def rate_of(outcomes: NDArray[np.bool_]) -> Rate:
    return Rate(int(outcomes.sum()), len(outcomes))


def wilson(hits: ArrayLike, totals: ArrayLike) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the ends of the 95 % intervals, for any number of counts at once."""
    hits, totals = np.asarray(hits, dtype=float), np.asarray(totals, dtype=float)
    middle = hits + _Z**2 / 2
    reach = _Z * np.sqrt(hits * (totals - hits) / np.maximum(totals, 1) + _Z**2 / 4)
    low, high = (middle - reach) / (totals + _Z**2), (middle + reach) / (totals + _Z**2)
    return np.where(hits > 0, low, 0.0), np.where(hits < totals, high, 1.0)
