"""The one place that imports OpenVINO."""

import sys

# OpenVINO sends a usage event on import, unless its telemetry package cannot be imported.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import openvino as ov  # noqa: E402
from openvino import opset13 as opset  # noqa: E402

__all__ = ["opset", "ov"]
