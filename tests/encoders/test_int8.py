import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skthreat import BertClassifier, load_model
from skthreat.encoders import Encoder, read_checkpoint, resolve_precision
from skthreat.encoders._runtime import OpenVinoRuntime
from tests.checkpoints import write_checkpoint
from tests.encoders.make_references import write_case
from tests.encoders.test_architectures import EXPECTED
from tests.posts import make_posts

pytestmark = pytest.mark.skipif(resolve_precision("int8") != "int8", reason="needs VNNI")


def encoder_of(folder):
    return Encoder.from_checkpoint(read_checkpoint(folder), "mean")


@pytest.mark.parametrize("name", ["deberta", "modernbert", "distilbert"])
def test_each_architecture_gives_about_the_published_states(tmp_path, name):
    encoder, rows = encoder_of(write_case(tmp_path, name)), EXPECTED[name]["ids"]
    sums = np.zeros((len(rows), encoder.config["width"]), np.float32)
    OpenVinoRuntime(encoder.graph, encoder.weights, "int8").run(rows, sums)
    errors = sums / np.array([[len(row)] for row in rows]) - EXPECTED[name]["means"]
    assert 1e-3 < np.linalg.norm(errors) / np.linalg.norm(EXPECTED[name]["means"]) < 0.03


def test_a_post_does_not_depend_on_its_batch(tiny_model):
    encoder, posts = encoder_of(tiny_model), ["", *make_posts(80)[0]]
    together = encoder.encode(posts, 32, "int8")
    assert (together != encoder.encode(posts, 32, "auto")).any()
    assert_array_equal(together, [encoder.encode([post], 32, "int8")[0] for post in posts])


def test_an_encoder_with_a_huge_state_is_not_rounded(tiny_model):
    plain, posts = encoder_of(tiny_model), make_posts(10)[0]
    weights = {name: array.copy() for name, array in plain.weights.items()}
    weights["0.expand.bias"][0], weights["0.shrink.kernel"][0] = 1e4, 0
    spoiled = replace(plain, weights=weights, fingerprint="a huge state")
    assert_array_equal(spoiled.encode(posts, 32, "int8"), spoiled.encode(posts, 32, "auto"))


def test_a_processor_whose_products_overflow_is_found_out():
    code = "from skthreat.encoders import resolve_precision as r; print(r('int8'))"
    without_vnni = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    assert b"int8" not in subprocess.check_output([sys.executable, "-c", code], env=without_vnni)


def test_a_published_classifier_is_rounded_unless_it_is_raw(tmp_path):
    folder, posts = write_checkpoint(tmp_path, labels=["ok", "toxic"]), make_posts(20)[0]
    rounded, unrounded = (
        BertClassifier.from_pretrained(folder, **settings).predict_proba(posts)
        for settings in ({}, {"precision": "auto"})
    )
    assert (rounded != unrounded).any()
    assert_allclose(rounded, unrounded, atol=0.02)
    assert_array_equal(load_model(f"hf:{folder}", raw=True).predict_proba(posts), unrounded)
