"""One TensorFlow graph for batches of any shape."""

from collections.abc import Callable
from typing import Any

from ._backend import keras


def trace_once(network: keras.Model) -> None:
    """Keep Keras from tracing a graph for the first batch's shape, and again for other shapes.

    For the recurrent networks, each graph takes seconds. `compile` undoes this.
    """
    if keras.backend.backend() == "tensorflow":
        network.train_function = _for_any_shape(network.train_step)
        network.predict_function = _for_any_shape(network.predict_step)


def _for_any_shape(step: Callable[[Any], Any]) -> Callable[[Any], Any]:
    import tensorflow as tf

    graph = None

    def spec(array: Any) -> Any:
        # Token ids vary in rows and in length, and vectors in rows alone.
        rest = array.shape[1:] if array.dtype.kind == "f" else [None] * (array.ndim - 1)
        return tf.TensorSpec([None, *rest], array.dtype)

    def run(batches: Any) -> Any:
        nonlocal graph
        (batch,) = batches
        batch = tuple(part for part in batch if part is not None)  # No sample weights.
        if graph is None:
            signature = [keras.tree.map_structure(spec, batch)]
            graph = tf.function(step, input_signature=signature, autograph=False)
        return graph(batch)

    return run
