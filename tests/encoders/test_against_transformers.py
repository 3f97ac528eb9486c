"""Real checkpoints against transformers itself, which runs in a process of its own."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from benchmarks.common import MINILM, in_peers_environment, load
from skthreat import BertClassifier, BertEmbedder

pytestmark = pytest.mark.slow


@pytest.fixture
def posts(data_folder):
    real = [post for name in ("offensive", "german") for post in load(name, "test")[0][:40]]
    return [*real, "", " spaces  around ", "Новая уязвимость 🔥", "a [SEP] b </s> c"]


def cosines(first, second):
    return (first * second).sum(1) / np.linalg.norm(first, axis=1) / np.linalg.norm(second, axis=1)


@pytest.mark.parametrize(
    "name",
    [
        MINILM,
        "google-bert/bert-base-uncased",
        "distilbert/distilbert-base-uncased",
        "FacebookAI/roberta-base",
        "FacebookAI/xlm-roberta-base",
    ],
)
def test_embeddings(name, posts):
    expected = in_peers_environment("encoders:pooled_states", name, posts)
    for pooling in expected if name == MINILM else ["mean"]:
        for precision, least in [("fp32", 0.9999), ("auto", 0.999)]:
            embedder = BertEmbedder(
                model=name, pooling=pooling, precision=precision, max_length=512, cache=False
            )
            assert cosines(embedder.fit_transform(posts), expected[pooling]).min() >= least


@pytest.mark.parametrize(
    "name", ["unitary/toxic-bert", "distilbert/distilbert-base-uncased-finetuned-sst-2-english"]
)
def test_published_classifiers(name, posts):
    expected = pd.DataFrame(in_peers_environment("encoders:published_classifier", name, posts)[0])
    model = BertClassifier.from_pretrained(name, precision="fp32")
    assert_allclose(model.predict_proba(posts), expected[model.classes_], atol=1e-4)


def test_the_jax_backend_trains_and_predicts(tiny_model):
    code = f"""
import skthreat
from tests.posts import make_posts
data, new = make_posts(), make_posts(seed=1)
bert = skthreat.BertClassifier(model={tiny_model!r}, learning_rate=0.02, random_state=0)
first = skthreat.make_id_bert_bitcn(random_state=0).set_params(select__n_rounds=1)
second = skthreat.make_neighbour_rnn(2, random_state=0).set_params(classify__units=(32,))
second.set_params(classify__learning_rate=0.01)
print(min(model.fit(*data).score(*new) for model in (bert, first, second)))
"""
    environment = os.environ | {"KERAS_BACKEND": "jax"}
    assert float(subprocess.check_output([sys.executable, "-c", code], env=environment)) > 0.85
