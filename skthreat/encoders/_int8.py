"""Rewrites a graph to multiply by its kernels in 8-bit integers.

Each token's states get a scale of their own as the network runs. So nothing is calibrated, and no
post depends on its batch.
"""

from typing import Any

import numpy as np

from ._openvino import opset, ov

_LAST_AXIS = np.array([-1])
_LEAST_SCALE = np.float32(1e-20)
_LEAST_GELU = 0.17


def quantise(kernels: dict[Any, Any]) -> None:
    """Replace the products with these parameters, each given with its value."""
    rounded: dict[Any, tuple[Any, Any]] = {}  # Queries, keys and values share their input.
    for parameter, kernel in kernels.items():
        for user in parameter.output(0).get_target_inputs():
            product = user.get_node()
            # One of a fixed shape, as of DeBERTa's positions, is worked out once, in compiling.
            if product.get_type_name() == "MatMul" and product.output(0).partial_shape.is_dynamic:
                states = product.input_value(0)
                if states not in rounded:
                    rounded[states] = _rounded_states(states)
                levels, scales = rounded[states]
                integral = opset.matmul(levels, _rounded_kernel(kernel), False, True)
                product.output(0).replace(opset.multiply(integral, scales).output(0))


def is_native() -> bool:
    """Whether this is an x86 processor with VNNI. Without it, the largest products overflow."""
    core, ones = ov.Core(), np.ones((64, 64), np.float32)
    if core.get_property("CPU", "DEVICE_ARCHITECTURE") != "intel64":
        return False
    states, kernel = (opset.parameter([rows, 64], np.float32) for rows in (-1, 64))
    result = opset.result(opset.matmul(states, kernel, False, False))
    quantise({kernel: ones})
    settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1}
    compiled = core.compile_model(ov.Model([result], [states]), "CPU", settings)
    return np.allclose(compiled(ones)[0], ones @ ones, rtol=1e-3)


def _rounded_states(states: Any) -> tuple[Any, Any]:
    """Return each token's states in 256 steps from `low` to 1, and what they were divided by."""
    scales = opset.reduce_max(states, _LAST_AXIS, True)
    if states.get_node().get_type_name() == "Gelu":  # It is hardly ever negative.
        low = -16 / 239
        scales = opset.maximum(scales, np.float32(_LEAST_GELU / -low))
    else:
        low = -127 / 128  # Unlike -128 / 127, this gives the unsigned bytes that VNNI takes.
        least = opset.reduce_min(states, _LAST_AXIS, True)
        scales = opset.maximum(opset.maximum(scales, opset.negative(least)), _LEAST_SCALE)
    ends = np.float32(low), np.float32(1)
    return opset.fake_quantize(opset.divide(states, scales), *ends, *ends, 256), scales


def _rounded_kernel(kernel: Any) -> Any:
    """Return the kernel transposed, with a scale for each output."""
    scales = np.maximum(np.abs(kernel).max(axis=0) / 127, _LEAST_SCALE)
    levels = opset.constant(np.ascontiguousarray(np.rint(kernel / scales).astype(np.int8).T))
    return opset.multiply(opset.convert(levels, np.float32), scales[:, np.newaxis].copy())
