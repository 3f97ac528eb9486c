"""scikeras's wrapper, mended for today's scikit-learn and Keras. Nothing else imports scikeras."""

from sklearn.base import BaseEstimator
from sklearn.utils.metaestimators import available_if

from ._backend import keras
from ._state import RebuildsNetwork

# isort: split
# After the backend, which imports Keras quietly.
from scikeras.wrappers import BaseWrapper

from ..decision import TargetClassifierMixin
from ..utils import ParamsFromSignature


class NetworkClassifier(RebuildsNetwork, ParamsFromSignature, TargetClassifierMixin, BaseWrapper):
    """A scikeras wrapper that scikit-learn knows as a classifier.

    `KerasClassifier` has its mixins in the wrong order, does not seed Keras 3, overwrites the
    caller's `sample_weight` and keeps a live model as its state. So subclasses declare their
    parameters as any estimator does, and fit through this package's training loop.
    """

    # scikeras reads parameters from the instance's attributes and routes unknown ones to Keras.
    set_params = BaseEstimator.set_params
    __repr__ = BaseEstimator.__repr__
    # These would train through scikeras's own loop.
    partial_fit = available_if(lambda _: False)(BaseWrapper.partial_fit)
    initialize = available_if(lambda _: False)(BaseWrapper.initialize)

    @property
    def model_(self) -> keras.Model:
        """The fitted Keras network."""
        return self._network
