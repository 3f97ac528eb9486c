import numpy as np
from numpy.testing import assert_allclose

from skthreat import BertEmbedder
from skthreat.encoders._runtime import KerasRuntime, OpenVinoRuntime


def test_keras_with_padding_gives_the_vectors_of_the_exported_graph(tiny_model):
    encoder = BertEmbedder(model=tiny_model, cache=False).fit([""]).encoder_
    windows = [np.arange(length, dtype=np.int32) for length in (5, 7, 8)]
    on_keras, exported = np.zeros((2, len(windows), encoder.config["width"]), np.float32)
    KerasRuntime(encoder.config, encoder.weights, encoder.pooling).run(windows, on_keras)
    OpenVinoRuntime(encoder.graph, encoder.weights, "fp32").run(windows, exported)
    assert exported.any()
    assert_allclose(on_keras, exported, atol=1e-4)
