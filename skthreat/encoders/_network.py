"""The one network behind BERT, DistilBERT, RoBERTa and XLM-R, as functions of its weights.

Weights are arguments, not state, so the same code is trained by Keras and exported to OpenVINO.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .._neural import keras, ops

Tensor = Any
Weights = Mapping[str, Tensor]
Config = Mapping[str, Any]

_FAR_BELOW = -1e4


def as_model(config: Config, names: Sequence[str], pooling: str, *, padded: bool) -> Any:
    """Return `encode` as a Keras model, whose inputs are the ids and then the named weights."""

    class Encode(keras.Model):
        def call(self, inputs: list[Tensor]) -> Tensor:
            ids, *weights = inputs
            return encode(dict(zip(names, weights, strict=True)), config, ids, pooling, padded)

    model = Encode()
    model.built = True
    return model


def encode(weights: Weights, config: Config, ids: Tensor, pooling: str, padded: bool) -> Tensor:
    """Return one vector for each row of token ids. If `padded`, negative ids are padding."""
    real = ids >= 0
    positions = ops.expand_dims(ops.arange(ops.shape(ids)[1]), 0)
    visible = ops.expand_dims(real, 1) if padded else None
    states = token_states(weights, config, ids, positions, visible, first_only=pooling == "cls")
    if pooling == "cls":
        return states[:, 0]
    if padded:
        states = ops.where(
            ops.expand_dims(real, 2), states, _FAR_BELOW if pooling == "max" else 0.0
        )
    # A sum, not a mean: the caller divides after adding up a long post's windows.
    return ops.max(states, axis=1) if pooling == "max" else ops.sum(states, axis=1)


def token_states(
    weights: Weights,
    config: Config,
    ids: Tensor,
    positions: Tensor,
    visible: Tensor | None,
    *,
    first_only: bool = False,
    dropout: Callable[[Tensor], Tensor] = lambda states: states,
) -> Tensor:
    """Return the last layer's states. `visible[row, i, j]` lets token i attend to token j."""

    def dense(name: str, inputs: Tensor) -> Tensor:
        # Training may hand over its kernels in bfloat16; all else stays in float32.
        kernel = weights[f"{name}.kernel"]
        product = ops.matmul(ops.cast(inputs, kernel.dtype), kernel)
        return ops.cast(product, "float32") + weights[f"{name}.bias"]

    def normalise(name: str, inputs: Tensor) -> Tensor:
        # Spelled out in the form that OpenVINO fuses into one kernel.
        centred = inputs - ops.mean(inputs, axis=[-1], keepdims=True)
        variance = ops.mean(ops.power(centred, 2.0), axis=[-1], keepdims=True)
        unit = centred / ops.sqrt(variance + config["epsilon"])
        return unit * weights[f"{name}.scale"] + weights[f"{name}.bias"]

    def by_row(inputs: Tensor) -> Tensor:
        return ops.reshape(inputs, (n_rows, -1, width))

    def by_head(inputs: Tensor) -> Tensor:
        shape = (n_rows, -1, config["heads"], width // config["heads"])
        return ops.transpose(ops.reshape(inputs, shape), (0, 2, 1, 3))

    n_rows, width = ops.shape(ids)[0], config["width"]
    states = ops.take(weights["words"], ops.maximum(ids, 0), axis=0)
    states += ops.take(weights["positions"], positions, axis=0)
    # Outside attention, all tokens are the rows of one matrix.
    states = dropout(normalise("input", ops.reshape(states, (-1, width))))
    for layer in range(config["layers"]):
        keys, values = (by_head(dense(f"{layer}.{part}", states)) for part in ("key", "value"))
        if first_only and layer == config["layers"] - 1:
            states = by_row(states)[:, 0]
        # The usual division by the root of a head's width is folded into the query's weights.
        scores = ops.matmul(by_head(dense(f"{layer}.query", states)), ops.swapaxes(keys, 2, 3))
        if visible is not None:
            scores = ops.where(ops.expand_dims(visible, 1), scores, _FAR_BELOW)
        mixed = ops.transpose(ops.matmul(ops.softmax(scores), values), (0, 2, 1, 3))
        mixed = dense(f"{layer}.merge", ops.reshape(mixed, (-1, width)))
        states = normalise(f"{layer}.mixed", states + dropout(mixed))
        hidden = _activate(dense(f"{layer}.expand", states), config["activation"])
        states = normalise(f"{layer}.output", states + dropout(dense(f"{layer}.shrink", hidden)))
    return by_row(states)


def _activate(inputs: Tensor, name: str) -> Tensor:
    if name == "gelu":
        # OpenVINO folds this form into the product before it; it does not recognise `ops.gelu`.
        return inputs * 0.5 * (1.0 + ops.erf(inputs / 2.0**0.5))
    return ops.relu(inputs) if name == "relu" else ops.gelu(inputs, approximate=True)
