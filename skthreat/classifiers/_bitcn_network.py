"""The bidirectional temporal convolutional network."""

from typing import Any

import numpy as np

from .._neural import keras, layers, ops, seeded
from ..utils import draw_seed


class CausalStack(keras.Layer):
    """Dilated convolutions in which a step sees only itself and earlier steps."""

    def __init__(self, settings: Any, rng: np.random.RandomState) -> None:
        super().__init__()
        self.parts = []
        self.residual = settings.residual
        for dilation in settings.dilations:
            convolution = layers.Conv1D(
                settings.filters,
                settings.kernel_size,
                padding="causal",
                dilation_rate=dilation,
                kernel_initializer=seeded.glorot(rng),
                # With zero biases, normalisation would leave one channel nothing but its sign.
                bias_initializer=keras.initializers.RandomUniform(-0.5, 0.5, draw_seed(rng)),
                kernel_regularizer=keras.regularizers.L1(settings.l1),
            )
            normalisation = layers.LayerNormalization()
            self.parts.append((convolution, normalisation, seeded.dropout(settings.dropout, rng)))

    def call(self, steps: Any, training: bool = False) -> Any:
        for convolution, normalisation, dropout in self.parts:
            change = dropout(ops.relu(normalisation(convolution(steps))), training=training)
            if self.residual and steps.shape[2] not in (1, change.shape[2]):
                # The input's channels are repeated to fill the filters.
                steps = ops.take(steps, np.arange(change.shape[2]) % steps.shape[2], axis=2)
            steps = steps + change if self.residual else change
        return steps


class BiTCN(keras.Model):
    def __init__(
        self, settings: Any, shape: tuple[int, int], n_classes: int, rng: np.random.RandomState
    ) -> None:
        super().__init__()
        self.n_outputs = n_classes
        self.forward = CausalStack(settings, rng)
        self.backward = CausalStack(settings, rng)
        self.head = layers.Dense(
            n_classes,
            kernel_initializer="zeros",
            kernel_regularizer=keras.regularizers.L1(settings.l1),
        )
        self(np.zeros((1, *shape), dtype=np.float32))

    def halves(self, steps: Any, training: bool = False) -> tuple[Any, Any]:
        reverse = self.backward(ops.flip(steps, axis=1), training=training)
        return self.forward(steps, training=training), ops.flip(reverse, axis=1)

    def call(self, steps: Any, training: bool = False) -> Any:
        both = ops.add(*self.halves(steps, training))
        # Flattened, since pooling would forget which feature is which.
        flat = ops.reshape(both, (-1, both.shape[1] * both.shape[2]))
        # Adam moves every weight by about the same step; unscaled, thousands of them overshoot.
        return self.head(flat / flat.shape[1] ** 0.5)
