"""The one place that imports Keras, which takes seconds: import this module late."""

import os
from contextlib import suppress
from unittest.mock import patch

from ..utils import own_cores, quiet_start

# TensorFlow reads its log level once, on import. The user's environment is put back afterwards.
with patch.dict(os.environ, {"TF_CPP_MIN_LOG_LEVEL": "3", **os.environ}), quiet_start():
    import keras
    from keras import layers, ops

if "OMP_NUM_THREADS" in os.environ and keras.backend.backend() == "tensorflow":
    import tensorflow as tf

    # TensorFlow ignores the variable, so each of joblib's workers would take every core.
    with suppress(RuntimeError):  # A program that has already run it keeps its own settings.
        tf.config.threading.set_intra_op_parallelism_threads(own_cores())
        tf.config.threading.set_inter_op_parallelism_threads(own_cores())

__all__ = ["keras", "layers", "ops"]
