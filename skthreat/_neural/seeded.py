"""Keras layers with every source of chance seeded."""

from typing import Any

import numpy as np

from ..utils import draw_seed
from ._backend import keras, layers


def glorot(rng: np.random.RandomState) -> keras.Initializer:
    return keras.initializers.GlorotUniform(seed=draw_seed(rng))


def dense(units: int, rng: np.random.RandomState, **settings: Any) -> keras.Layer:
    return layers.Dense(units, kernel_initializer=glorot(rng), **settings)


def dropout(rate: float, rng: np.random.RandomState, **settings: Any) -> keras.Layer:
    return layers.Dropout(float(rate), seed=draw_seed(rng), **settings)
