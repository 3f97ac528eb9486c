"""A fitted network is kept as its weights, and rebuilt from them on first use."""

from functools import cached_property
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ..utils import DropsDerivedState


class RebuildsNetwork(DropsDerivedState):
    """For estimators with `weights_`, and `_build(rng)` that makes their network."""

    weights_: list[Any]

    def _build(self, rng: np.random.RandomState) -> Any:
        raise NotImplementedError

    @cached_property
    def _network(self) -> Any:
        check_is_fitted(self)
        network = self._build(np.random.RandomState(0))
        network.set_weights(self.weights_)
        return network

    def _keep(self, network: Any) -> None:
        """Take a trained network's weights, and let go of its optimiser and compiled steps."""
        self.weights_ = network.get_weights()
        self._drop_derived()
