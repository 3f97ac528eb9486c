"""A share that keeps its counts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..utils import wilson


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
