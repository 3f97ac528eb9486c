"""Seeds for each layer, from the estimator's own generator, so that no global one is touched."""

import numpy as np
from sklearn.utils import check_random_state


def own_generator(random_state: int | np.random.RandomState | None) -> np.random.RandomState:
    """Like `check_random_state`, but None gives a fresh generator, not NumPy's global one."""
    return np.random.RandomState() if random_state is None else check_random_state(random_state)


def draw_seed(rng: np.random.RandomState) -> int:
    return int(rng.randint(1, 2**31 - 1))
