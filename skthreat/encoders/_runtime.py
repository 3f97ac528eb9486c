"""Runs the network on batches of token ids: on OpenVINO, or on Keras where a GPU is asked for."""

import ctypes
import os
from collections.abc import Sequence
from functools import cache
from typing import Any
from weakref import WeakSet

import numpy as np
from numpy.typing import NDArray

from .._neural import Tokens, batches_by_length, lengths_of, pad, power_of_two
from ..utils import own_cores
from ._adapter import Arrays
from ._forks import fork_safe_lock
from ._graph import read_graph

# Held to make or to run any runtime. Each uses every core, so two at once would gain nothing.
RUNTIME_LOCK = fork_safe_lock()
_alive: "WeakSet[OpenVinoRuntime]" = WeakSet()


def abandon_runtimes() -> None:
    """Never free the runtimes, even at exit: in a forked child, that waits for absent threads."""
    for runtime in _alive:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(runtime))


def keras_is_chosen() -> bool:
    """Whether the user chose Keras's JAX backend, which is the way to a GPU."""
    return os.environ.get("KERAS_BACKEND") == "jax"


def resolve_precision(precision: str, *, to_train: bool = False) -> str:
    """Return "int8", "bf16" or "fp32": the precision that this machine will really use."""
    if precision == "fp32" or keras_is_chosen():
        return "fp32"
    if precision == "int8" and not to_train and _processor_has_int8():
        return "int8"
    return "bf16" if _processor_has_bf16() else "fp32"


@cache
def _processor_has_int8() -> bool:
    from ._int8 import is_native

    with RUNTIME_LOCK:
        return is_native()


@cache
def _processor_has_bf16() -> bool:
    from ._openvino import ov

    with RUNTIME_LOCK:
        return "BF16" in ov.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


class OpenVinoRuntime:
    # Small enough for a layer's activations to stay in a core's cache.
    batch_tokens = 1024

    def __init__(self, graph: bytes, weights: Arrays, precision: str) -> None:
        from ._int8 import quantise
        from ._openvino import opset, ov

        network = read_graph(graph)
        ids, *inputs = network.get_parameters()
        parameters = dict(zip(sorted(weights), inputs, strict=True))
        if precision == "int8":
            quantise({parameters[n]: weights[n] for n in weights if n.endswith(".kernel")})
        for name, parameter in parameters.items():
            constant = opset.constant(weights[name], shared_memory=True)
            if weights[name].dtype != np.float32:  # A large embedding table has half the bits.
                constant = opset.convert(constant, np.float32)
            parameter.output(0).replace(constant.output(0))
        cores = own_cores()
        compiled = ov.Core().compile_model(
            ov.Model(network.get_results(), [ids]),
            "CPU",
            {
                "INFERENCE_PRECISION_HINT": "bf16" if precision == "bf16" else "f32",
                # A batch for each core beats sharing one batch's small products among them.
                "NUM_STREAMS": cores,
                "INFERENCE_NUM_THREADS": cores,
                "ENABLE_CPU_PINNING": False,
            },
        )
        self._weights = weights  # The constants point into these arrays.
        self._requests = ov.AsyncInferQueue(compiled, 2 * cores)
        _alive.add(self)

    def run(self, windows: Sequence[Tokens], pooled: NDArray[np.float32]) -> None:
        """Fill `pooled` with one vector for each window."""
        # A batch holds windows of exactly one length. In few bits, padding would change how sums
        # are rounded, and with it a post's vector by 1e-3 from one batch to another.
        batches = batches_by_length(lengths_of(windows), self.batch_tokens, group=lambda n: n)
        self._requests.set_callback(
            lambda request, rows: pooled.__setitem__(rows, request.get_output_tensor().data)
        )
        try:
            for rows, width in batches:
                self._requests.start_async([pad(windows, rows, width)], rows)
        finally:
            self._requests.wait_all()


class KerasRuntime:
    batch_tokens = 16384

    def __init__(self, config: dict[str, Any], weights: Arrays, pooling: str) -> None:
        from .._neural import ops
        from ._network import as_model

        self._network = as_model(config, list(weights), pooling, padded=True)
        self._weights = [ops.convert_to_tensor(array, "float32") for array in weights.values()]
        self._longest = config["max_length"]

    def run(self, windows: Sequence[Tokens], pooled: NDArray[np.float32]) -> None:
        for rows, width in batches_by_length(lengths_of(windows), self.batch_tokens):
            # Each new shape is compiled, so the number of rows is rounded up as well.
            ids = pad(windows, np.resize(rows, power_of_two(len(rows))), min(width, self._longest))
            pooled[rows] = self._network.predict_on_batch([ids, *self._weights])[: len(rows)]
