"""The training loop of every network, and prediction with it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..decision import Target
from ..utils import Rows, no_tracing_advice, progress_bar
from ._backend import keras, ops
from ._examples import Examples
from ._feeds import Feed
from ._tracing import trace_once

History = dict[str, list[float]]

_WARM_UP = 0.1


def train(
    network: keras.Model,
    feed: Feed,
    examples: Examples,
    estimator: Any,
    rng: np.random.RandomState,
    *,
    after_epoch: Callable[[], None] = lambda: None,
    decay: bool = False,
    average: bool = False,
    any_shape: bool = False,
    **optimizer_settings: Any,
) -> History:
    """Train with Adam, for the estimator's `epochs`, `learning_rate` and `patience`.

    The network ends with the weights of the epoch whose held-out loss was least. With `decay`,
    the learning rate warms up and then falls to zero, and a run to the end keeps its last weights.
    With `average`, each epoch ends on a moving average of its weights, which is much steadier
    than the last step's. `after_epoch` is also called when earlier weights are put back.
    `any_shape` is for a feed whose batches differ in shape. Every layer must be built already.
    """
    if average:
        steps = len(examples.train) / estimator.batch_size
        optimizer_settings |= {"use_ema": True, "ema_momentum": max(1 - 3 / steps, 0.0)}
    optimizer = keras.optimizers.Adam(float(estimator.learning_rate), **optimizer_settings)
    loss = _LogLoss(examples.target)
    # Under TensorFlow, XLA gains little on a CPU and never frees what it compiled: 90 MB a fit.
    network.compile(optimizer=optimizer, loss=loss, jit_compile=keras.backend.backend() == "jax")
    # Were its variables made in the first step, TensorFlow would trace that step twice.
    optimizer.build(network.trainable_variables)
    if any_shape:
        trace_once(network)

    history: History = {"loss": [], "val_loss": []}
    best_weights = None
    with (
        progress_bar(type(estimator).__name__, estimator.epochs, "epoch") as bar,
        no_tracing_advice(),
    ):
        for epoch in range(estimator.epochs):
            batches = list(feed.batches(examples.train, rng))
            # Batches differ in their number of rows; each row still counts the same.
            weighted = (examples.weighted * len(batches) / len(examples.train)).astype(np.float32)
            mean_loss = 0.0
            for step, (rows, slots, inputs) in enumerate(batches):
                if decay:
                    done = (epoch + (step + 0.5) / len(batches)) / estimator.epochs
                    share = min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
                    optimizer.learning_rate = estimator.learning_rate * share
                wanted = np.pad(weighted[rows], ((0, slots - len(rows)), (0, 0), (0, 0)))
                mean_loss += network.train_on_batch(inputs(), wanted) / len(batches)
                bar.update(1 / len(batches))
            if not np.isfinite(mean_loss):
                raise ValueError(
                    f"Training diverged in epoch {epoch + 1}. Lower learning_rate, "
                    "or standardise the inputs if they are numbers."
                )
            history["loss"].append(float(mean_loss))
            if average:
                optimizer.finalize_variable_values(network.trainable_variables)
                # Copies, since JAX refuses a weight that shares its buffer with its average.
                network.set_weights(network.get_weights())
            after_epoch()
            if not len(examples.held):
                continue
            history["val_loss"].append(_held_out_loss(network, feed, examples))
            if estimator.patience:
                since_best = epoch - np.argmin(history["val_loss"])
                if since_best == 0:
                    best_weights = network.get_weights()
                elif since_best >= estimator.patience:
                    break
        else:
            # Before the end of a decay, a lower loss mostly means less confidence, not more skill.
            best_weights = None if decay else best_weights
    if best_weights is not None:
        network.set_weights(best_weights)
        after_epoch()
    return history


def predict(network: keras.Model, feed: Feed, rows: Rows) -> NDArray[np.float32]:
    """Return the network's output for each of `rows`, which must be sorted."""
    outputs = np.empty((len(rows), network.n_outputs), dtype=np.float32)
    with progress_bar("Predicting", len(rows), "post") as bar, no_tracing_advice():
        for part, _, inputs in feed.batches(rows, None):
            outputs[np.searchsorted(rows, part)] = network.predict_on_batch(inputs())[: len(part)]
            bar.update(len(part))
    return outputs


def _held_out_loss(network: keras.Model, feed: Feed, examples: Examples) -> float:
    weighted = examples.weighted[examples.held]
    losses, _ = examples.target.loss(predict(network, feed, examples.held), weighted)
    return float(losses.sum() / max(weighted.sum(), 1e-12))


class _LogLoss(keras.losses.Loss):
    """`Target.loss` in Keras's operations, which give it a gradient in the network's weights."""

    def __init__(self, target: Target) -> None:
        super().__init__(name="log_loss", reduction="sum")
        self._multilabel = target.multilabel

    def call(self, weighted: Any, logits: Any) -> Any:
        if self._multilabel:
            logits = ops.stack([ops.zeros_like(logits), logits], axis=2)
        else:
            logits = ops.expand_dims(logits, 1)
        return -ops.sum(weighted * ops.log_softmax(logits), axis=(1, 2))
