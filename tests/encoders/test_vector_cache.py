import stat
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skthreat import BertEmbedder
from skthreat.encoders import _vector_cache
from skthreat.encoders._vector_cache import VectorCache
from skthreat.utils._cache import cache_folder
from tests.checkpoints import write_checkpoint

WRITER = """
import itertools, pathlib, sys, numpy as np
from skthreat.encoders._vector_cache import VectorCache
cache = VectorCache(pathlib.Path(sys.argv[1]), "", 256)
for start in itertools.count(0, 500):
    texts = np.arange(start, start + 1000).astype(str).astype(object)
    cache.get(texts, lambda new: np.outer(new.astype(float), np.ones(256)).astype("f"))
    print(start, flush=True)
"""


def numbers(start, stop):
    return np.arange(start, stop).astype(str).astype(object)


def as_vectors(texts):
    return np.outer(texts.astype(float), np.ones(256)).astype(np.float32)


def test_each_distinct_text_is_encoded_once(tiny_model, encoded):
    first = BertEmbedder(model=tiny_model).fit_transform(["a", "b", "a"])
    second = BertEmbedder(model=tiny_model).fit_transform(["b", "c", "a"])
    assert encoded == ["a", "b", "c"]
    assert_array_equal(second[[2, 0, 2]], first)
    BertEmbedder(model=tiny_model, cache=False).fit_transform(["a", "a"])
    assert encoded == ["a", "b", "c", "a"]


@pytest.mark.parametrize(
    "change", [{"pooling": "max"}, {"max_length": 8}, {"precision": "fp32"}, {}]
)
def test_no_vector_is_stale(tmp_path, change):
    folder, posts = write_checkpoint(tmp_path / "model"), ["the fool " * 9]
    embedder = BertEmbedder(model=folder)
    embedder.fit_transform(posts)
    if not change:
        write_checkpoint(folder, seed=1)
    vectors = embedder.set_params(**change).fit_transform(posts)
    assert_array_equal(vectors, embedder.set_params(cache=False).fit_transform(posts))


def test_the_cache_holds_no_text_and_is_private(tiny_model):
    BertEmbedder(model=tiny_model).fit_transform(["a confidential post"])
    folder = cache_folder("vectors")
    assert b"confidential" not in (folder / "vectors.sqlite").read_bytes()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert stat.S_IMODE((folder / "vectors.sqlite").stat().st_mode) == 0o600


def test_the_oldest_vectors_make_room(tmp_path, monkeypatch):
    monkeypatch.setattr(_vector_cache, "MAX_BYTES", 1 << 20)
    cache = VectorCache(tmp_path, "", 256)
    for start in range(0, 5000, 100):
        cache.get(numbers(start, start + 100), as_vectors)
    assert (tmp_path / "vectors.sqlite").stat().st_size < 1.3 * (1 << 20)
    stored = cache.get(numbers(0, 5000), lambda texts: -as_vectors(texts))[:, 0] > 0
    assert stored[-300:].all()
    assert not stored[:3000].any()


def test_a_writer_that_is_killed_leaves_right_vectors(tmp_path):
    cache = VectorCache(tmp_path, "", 256)
    with subprocess.Popen(
        [sys.executable, "-c", WRITER, tmp_path], stdout=subprocess.PIPE
    ) as other:
        try:
            assert other.stdout.readline()
            assert_array_equal(
                cache.get(numbers(0, 4000), as_vectors), as_vectors(numbers(0, 4000))
            )
            assert other.stdout.readline()
        finally:
            other.kill()
    assert_array_equal(cache.get(numbers(0, 30000), as_vectors), as_vectors(numbers(0, 30000)))
