from collections import OrderedDict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_array_equal
from scipy import sparse

from skthreat import DetectorPipeline, NgramClassifier, TweetCleaner, read_manifest
from tests.posts import make_posts

QUICK = settings(max_examples=60, suppress_health_check=list(HealthCheck))
TEXT = st.text(st.characters(exclude_categories=()), max_size=5)
KEYS = st.none() | st.booleans() | st.integers() | TEXT | st.sampled_from(["class", "tensor"])
VALUES = st.recursive(
    KEYS | st.floats() | st.binary(max_size=5),
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(KEYS, inner),
    max_leaves=8,
)
DTYPES = (
    arrays.boolean_dtypes()
    | arrays.integer_dtypes()
    | arrays.unsigned_integer_dtypes()
    | arrays.floating_dtypes()
    | arrays.unicode_string_dtypes()
    | arrays.byte_string_dtypes()
    | arrays.datetime64_dtypes()
)


@pytest.fixture
def carried(reloaded):
    def carried(value):
        carrier = TweetCleaner()
        carrier.value_ = value
        return reloaded(carrier).value_

    return carried


@QUICK
@given(value=VALUES)
def test_nested_values_keep_their_types(carried, value):
    assert repr(carried(value)) == repr(value)


@QUICK
@given(array=arrays.arrays(DTYPES, arrays.array_shapes(min_dims=0, min_side=0, max_side=3)))
def test_arrays_keep_shape_type_and_values_in_any_layout(carried, array):
    loaded = carried(array.T)
    assert loaded.shape == array.T.shape
    assert loaded.dtype.newbyteorder("=") == array.dtype.newbyteorder("=")
    assert_array_equal(loaded, array.T)
    assert loaded.flags.writeable


@pytest.mark.parametrize(
    "value",
    [
        {3, 1, 2},
        frozenset({"a"}),
        OrderedDict(b=1, a=2),
        slice(1, None, 2),
        Path("some/folder"),
        {False: 1.0, np.int64(4): np.float32(0.1), np.str_("a"): np.True_},
        np.datetime64("2020-01-02"),
        np.array([["a", None], [(1, 2), [3]]], dtype=object),
        np.array(["a", "bc"], dtype="T"),
        np.ma.MaskedArray([1, 2], [False, True]),
        pd.Series(["a", "b"], index=[4, 2]),
        "\ud83d" + "\ude00",
    ],
    ids=lambda value: type(value).__name__,
)
def test_other_values(carried, value):
    assert ascii(carried(value)) == ascii(value)


def test_sparse_matrices(carried):
    matrix = sparse.random_array((5, 7), density=0.3, format="csc", rng=0)
    assert type(carried(matrix)) is sparse.csc_array
    assert_array_equal(carried(matrix).toarray(), matrix.toarray())


def test_a_shared_random_state_stays_shared_and_goes_on_where_it_was(carried):
    generator = np.random.RandomState(3)
    generator.normal(size=3)
    first, second = carried([generator, generator])
    assert [first.normal(), second.normal()] == generator.normal(size=2).tolist()


@pytest.mark.parametrize(
    "labels",
    [
        np.array([False, True]),
        np.array([3, 200], dtype=np.uint8),
        np.array([0.0, 1.0], dtype=np.float32),
        np.array(["ok", "угроза"]),
        pd.array(["ok", "threat"], dtype="string"),
        pd.array([0, 1], dtype="Int64"),
        pd.array([False, True], dtype="boolean"),
        pd.Categorical(["ok", "threat"]),
    ],
    ids=lambda labels: str(labels.dtype),
)
def test_labels_keep_their_type(labels, reloaded, path):
    posts, codes = make_posts(20)
    steps = [("classify", NgramClassifier(class_weight={labels[0]: 1, labels[1]: 2}))]
    model = DetectorPipeline(steps, pos_label=labels[1]).fit(posts, pd.Series(labels[codes]))
    loaded = reloaded(model)
    assert repr(loaded.predict(posts)) == repr(model.predict(posts))
    assert repr(loaded[-1].class_weight) == repr(model[-1].class_weight)
    assert read_manifest(path)["classes"] == labels.tolist()
    assert read_manifest(path)["threat"] == labels.tolist()[1:]
