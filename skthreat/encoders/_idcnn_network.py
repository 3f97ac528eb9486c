"""The iterated dilated convolutional network of Strubell et al. (2017)."""

from typing import Any

import numpy as np

from .._neural import PackedFeed, keras, layers, ops, seeded

WIDTH = 3


class IDCNN(keras.Model):
    """Reads packed token vectors, and gives the max over each slot's tokens."""

    def __init__(
        self,
        width: int,
        filters: int,
        dilations: tuple[int, ...],
        repeats: int,
        rng: np.random.RandomState,
    ) -> None:
        super().__init__()
        self.n_outputs = filters
        self.repeats = repeats
        self.entry = layers.Conv1D(
            filters, WIDTH, padding="same", activation="relu", kernel_initializer=seeded.glorot(rng)
        )
        self.block = [
            layers.Conv1D(
                filters,
                WIDTH,
                padding="same",
                dilation_rate=dilation,
                activation="relu",
                kernel_initializer="zeros",
            )
            for dilation in dilations
        ]
        self.entry.build((None, None, width))
        for convolution in self.block:
            convolution.build((None, None, filters))
            # Near the identity, a signal survives a dozen layers from the first step on.
            kernel = rng.normal(0, 0.05 / np.sqrt(filters), convolution.kernel.shape)
            kernel[WIDTH // 2] += np.eye(filters)
            convolution.kernel.assign(kernel)
        self.built = True

    def token_features(self, vectors: Any, real: Any) -> Any:
        # Padding is zeroed after each layer, or dilation would carry it into real tokens.
        mask = ops.expand_dims(ops.cast(real, vectors.dtype), 2)
        states = self.entry(vectors * mask) * mask
        for _ in range(self.repeats):
            for convolution in self.block:
                states = convolution(states) * mask
        return states

    def call(self, inputs: tuple[Any, Any]) -> Any:
        vectors, slots = inputs
        states = ops.reshape(self.token_features(vectors, slots >= 0), (-1, self.n_outputs))
        owners = ops.reshape(ops.maximum(slots, 0), (-1,))
        # Features are never negative, so zeroed padding loses the max and empty slots give zeros.
        return ops.relu(ops.segment_max(states, owners, PackedFeed.slots_of(ops.shape(slots))))


class IDCNNWithHead(keras.Model):
    """The network between trainable word vectors and the temporary classifier that trains it."""

    def __init__(
        self,
        network: IDCNN,
        table: Any,
        n_classes: int,
        dropout: float,
        word_dropout: float,
        rng: np.random.RandomState,
    ) -> None:
        super().__init__()
        self.n_outputs = n_classes
        self.words = layers.Embedding(*table.shape, embeddings_initializer="zeros", weights=table)
        self.drop_words = seeded.dropout(word_dropout, rng, noise_shape=(None, None, 1))
        self.network = network
        self.drop_features = seeded.dropout(dropout, rng)
        self.head = seeded.dense(n_classes, rng)
        self.head.build((None, network.n_outputs))

    def call(self, inputs: tuple[Any, Any, Any], training: bool = False) -> Any:
        ids, _, slots = inputs
        vectors = self.drop_words(self.words(ops.maximum(ids, 0)), training=training)
        return self.head(self.drop_features(self.network((vectors, slots)), training=training))
