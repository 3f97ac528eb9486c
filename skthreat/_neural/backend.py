"""The one place that imports Keras, which takes seconds: import this module late."""

import os
from unittest.mock import patch

from .quiet import quiet_start

# TensorFlow reads its log level once, on import. The user's environment is put back afterwards.
with patch.dict(os.environ, {"TF_CPP_MIN_LOG_LEVEL": "3", **os.environ}), quiet_start():
    import keras
    from keras import layers, ops

__all__ = ["keras", "layers", "ops"]
