"""A share as people read it, in a terminal and on a page."""

import math


def percent(share: float, digits: int = 1, *, missing: str = "-") -> str:
    return missing if math.isnan(share) else f"{100 * share:.{digits}f}"
