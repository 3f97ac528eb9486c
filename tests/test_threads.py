"""Each of joblib's workers keeps to its share of the cores, in every library with threads."""

import os

import joblib
import psutil
import pytest
from joblib.externals.loky import get_reusable_executor

SHARE = max(joblib.cpu_count() // 2, 1)


def threads_by_library(model):
    import pyarrow
    from threadpoolctl import threadpool_info

    from skthreat import BertEmbedder
    from skthreat._neural._backend import keras
    from skthreat.encoders._encoder import _runtime, tokenize

    embedder = BertEmbedder(model=model, precision="fp32", cache=False).fit(["a post"])
    before = {thread.id for thread in psutil.Process().threads()}
    tokenize(embedder.encoder_.tokenizer, ["one post", "another"] * 100)
    started = {thread.id for thread in psutil.Process().threads()} - before

    import tensorflow as tf

    assert keras.backend.backend() == "tensorflow"
    compiled = _runtime(embedder.encoder_, "fp32", False)._requests[0].get_compiled_model()
    counts = {
        "tokenizers": len(started),
        "OpenVINO": compiled.get_property("INFERENCE_NUM_THREADS"),
        "TensorFlow within an operation": tf.config.threading.get_intra_op_parallelism_threads(),
        "TensorFlow across operations": tf.config.threading.get_inter_op_parallelism_threads(),
        "BLAS and OpenMP": max(pool["num_threads"] for pool in threadpool_info()),
        "Arrow": pyarrow.cpu_count(),
    }
    return counts, "RAYON_NUM_THREADS" in os.environ


@pytest.mark.skipif(joblib.cpu_count() < 2, reason="one core cannot be shared out")
def test_a_worker_keeps_to_its_share_of_the_cores(tiny_model, monkeypatch):
    for name in [name for name in os.environ if name.endswith("_NUM_THREADS")]:
        monkeypatch.delenv(name)
    monkeypatch.delenv("TOKENIZERS_PARALLELISM", raising=False)
    get_reusable_executor().shutdown()  # An earlier test's workers have started their threads.
    task = joblib.delayed(threads_by_library)(tiny_model)
    ((counts, variable_is_left),) = joblib.Parallel(n_jobs=2)([task])
    # To TensorFlow, 0 is every core.
    assert {name: count for name, count in counts.items() if not 1 <= count <= SHARE} == {}
    assert not variable_is_left
