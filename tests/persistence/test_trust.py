"""What `save` will not write, and what a forger who mends the checksums still cannot do."""

import sys
from io import BytesIO
from zipfile import ZIP_DEFLATED

import numpy as np
import pytest
import skops.io
from joblib import Memory
from scipy import sparse
from sklearn.cluster import Birch
from sklearn.ensemble import HistGradientBoostingClassifier, StackingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

from skthreat import NgramClassifier, TweetCleaner, load, make_detector, save
from skthreat.persistence import ModelFileError
from tests.persistence.editing import edit_model, edit_schema, find, pack, reseal, unpack
from tests.persistence.systems import labelled_posts

X, Y = np.arange(40.0).reshape(20, 2), np.arange(20) // 10


class OwnCleaner(TweetCleaner):
    pass


@pytest.mark.parametrize(
    ("estimator", "reason"),
    [
        (FunctionTransformer(lambda x: x), "FunctionTransformer.func is the function"),
        (FunctionTransformer(np.load), "the function load"),
        (make_pipeline(OwnCleaner(), NgramClassifier()), "Pipeline.steps is a .*OwnCleaner"),
        (Birch(), "Birch"),
        (CountVectorizer(input="filename"), "would open the files"),
        (NgramClassifier(C=-1), "'C' parameter"),
    ],
)
def test_save_refuses_what_load_would(estimator, reason, path):
    with pytest.raises(ModelFileError, match=f"Cannot save.*{reason}"):
        save(estimator, path)
    assert not list(path.parent.iterdir())


def test_save_with_its_arguments_swapped(path):
    with pytest.raises(TypeError, match="an estimator and then a path"):
        save(path, TweetCleaner())


@pytest.mark.parametrize(
    "name",
    ["this.s", "os.system", "skthreat.save", "skthreat.cli", "sklearn.datasets.fetch_openml"],
)
def test_a_name_outside_the_list_is_not_imported(name, saved):
    path = edit_model(saved(TweetCleaner()), lambda tree: tree.update({"class": name}))
    with pytest.raises(ModelFileError, match="unknown class"):
        load(path)
    assert "this" not in sys.modules


@pytest.mark.parametrize(
    ("part", "change", "reason"),
    [
        ("params", {"colour": 1}, "unknown setting 'colour'.*upgrade"),
        ("params", {"language": "../../secret"}, "'language' parameter"),
        ("state", {"a_": {"code": []}}, "unknown kind 'code'"),
        ("state", {"transform": None}, "replaces a part of the class"),
        ("state", {"_parameter_constraints": {"dict": []}}, "replaces a part of the class"),
        ("state", {"a_": {"raw": ["O", [1], "12345678"]}}, "damaged"),
        ("state", {"a_": {"distribution": ["describe", [], {"dict": []}]}}, "damaged"),
        ("state", {"encoder_": {"same": 0}}, "no encoder"),
    ],
)
def test_forged_settings_and_state(part, change, reason, saved):
    with pytest.raises(ModelFileError, match=reason):
        load(edit_model(saved(TweetCleaner()), lambda tree: tree[part].update(change)))


@pytest.mark.parametrize(
    "change",
    [
        {"__module__": "this", "__class__": "s"},
        {"__module__": "this"},
        {"__module__": "sklearn.cluster._birch", "__class__": "Birch"},
        {"__loader__": "ConstructorFromReduceNode"},
        {"__loader__": "TypeNode"},
        {"__loader__": "FunctionNode", "__module__": "os", "__class__": "system"},
    ],
)
def test_skops_gets_only_trusted_names_in_their_own_roles(change, saved):
    path = saved(LogisticRegression())
    edit_schema(path, lambda schema: schema["content"][0].update(change))
    with pytest.raises(ModelFileError, match="not on the list"):
        load(path)
    assert "this" not in sys.modules


def test_an_object_cannot_hide_from_the_guards(saved):
    path = saved(FunctionTransformer())
    reader, marked = CountVectorizer(input="filename", dtype=float), LogisticRegression()
    reader.ngram_range, marked.__qualname__ = None, "function"
    for hidden, reason in [
        (FunctionTransformer(reader), "not in that place"),
        (reader, "would open the files"),
        (marked, "replaces a part"),
    ]:
        reseal(path, {**unpack(path), "steps.skops": skops.io.dumps([hidden])})
        with pytest.raises(ModelFileError, match=reason):
            load(path)


def test_a_trusted_function_cannot_be_given_attributes(saved):
    def change(tree):
        tree["state"]["func"]["state"] = {"changed": True}

    with pytest.raises(ModelFileError, match="a value that has none"):
        load(edit_model(saved(FunctionTransformer(np.tanh)), change))
    assert not hasattr(np.tanh, "changed")


def test_the_skops_member_cannot_be_a_bomb_or_use_an_old_protocol(saved):
    model = LogisticRegression().fit(np.tile(X, 2000), Y)

    def repeat(schema):
        array = find(schema, "coef_")["coef_"]
        schema["content"] += [{**array, "__id__": number} for number in range(1, 50)]

    for change, options, reason in [
        (repeat, {}, "unpack past"),
        (lambda schema: None, {"compression": ZIP_DEFLATED}, "compressed"),
        (lambda schema: schema.update(protocol=0), {}, "known protocol"),
    ]:
        with pytest.raises(ModelFileError, match=reason):
            load(edit_schema(saved(model), change, **options))


def test_an_array_for_skops_cannot_hold_a_pickle(saved):
    path = saved(LogisticRegression().fit(X, Y))
    inner, pickled = unpack(BytesIO(unpack(path)["steps.skops"])), BytesIO()
    np.save(pickled, np.array([object()]))
    inner[next(name for name in inner if name.endswith(".npy"))] = pickled.getvalue()
    reseal(path, {**unpack(path), "steps.skops": pack(BytesIO(), inner).getvalue()})
    with pytest.raises(ModelFileError, match="allow_pickle=False"):
        load(path)


@pytest.mark.parametrize("part", ["params", "state"])
def test_a_file_cannot_name_a_cache_folder(part, saved, tmp_path):
    folder = tmp_path / "cache"
    path = edit_model(saved(make_detector("fast")), lambda t: t[part].update(memory=str(folder)))
    assert load(path).fit(*labelled_posts()).memory is None
    assert not folder.exists()


def test_the_makers_cache_folder_is_not_stored(saved, tmp_path):
    model = make_pipeline(TweetCleaner(), memory=Memory(tmp_path / "private"))
    assert b"private" not in saved(model).read_bytes()
    assert model.memory is not None


def test_a_file_cannot_start_thousands_of_processes(reloaded):
    assert reloaded(make_pipeline(StackingClassifier([], n_jobs=100_000)))[0].n_jobs == -1
    assert reloaded(StackingClassifier([], n_jobs=2)).n_jobs == 2


def test_a_file_cannot_make_predict_call_another_method(saved):
    def change(tree):
        tree["state"]["stack_method_"] = ["fit"]

    with pytest.raises(ModelFileError, match="would call"):
        load(edit_model(saved(StackingClassifier([("a", NgramClassifier())])), change))


@pytest.mark.parametrize(
    ("field", "value"), [("left_child", 0), ("right_child", 9), ("feature", 2)]
)
def test_a_tree_that_points_outside_itself(field, value, saved):
    path = saved(DecisionTreeClassifier().fit(X, Y))
    inner = unpack(BytesIO(unpack(path)["steps.skops"]))
    arrays = {name: np.load(BytesIO(c)) for name, c in inner.items() if name.endswith(".npy")}
    ((name, nodes),) = [(name, array) for name, array in arrays.items() if array.dtype.names]
    nodes[field][0] = value
    np.save(changed := BytesIO(), nodes)
    content = pack(BytesIO(), {**inner, name: changed.getvalue()}).getvalue()
    with pytest.raises(ModelFileError, match="points outside"):
        load(reseal(path, {**unpack(path), "steps.skops": content}))


def test_boosted_trees_and_sparse_matrices_are_checked_too(saved):
    boosted = HistGradientBoostingClassifier(max_iter=1, min_samples_leaf=2).fit(X, Y)
    boosted._predictors[0][0].nodes["right"][0] = 99
    carrier = TweetCleaner()
    carrier.matrix_ = sparse.eye_array(2, format="csr")
    carrier.matrix_.indices[1] = 99
    for model, reason in [(boosted, "points outside"), (carrier, "indices must be")]:
        with pytest.raises(ModelFileError, match=reason):
            saved(model)
