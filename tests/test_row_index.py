"""Whatever the output's container, each post stays beside the other columns of its row."""

import copy
from contextlib import nullcontext
from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union

import skthreat
from skthreat import TweetCleaner
from tests.posts import make_posts

SELECTORS = ["BTGSelector", "PSOSelector", "GWOSelector", "WOASelector", "SalpSelector"]
SETTINGS = {
    "KeywordMatcher": {"keywords": ["fool", "idiot", "nice", "lunch"]},
    "JaccardNeighbourAugmenter": {"n_neighbours": 2},
    "BertEmbedder": {"cache": False},
    "IDCNNEncoder": {"word_vectors": None, "filters": 8, "repeats": 1, "epochs": 1},
    **{name: {"n_rounds": 2} for name in SELECTORS},
}
NUMBERS = list("abcd")
POSTS, LABELS = make_posts(40)
TABLE = pd.DataFrame(np.random.RandomState(0).rand(40, 4), columns=NUMBERS).assign(
    text=POSTS, label=LABELS, row=range(40)
)
TABLES = {
    "shuffled": TABLE.sample(frac=1, random_state=0),
    "slice": TABLE[15:],
    "repeated index": TABLE.set_axis(list("xy") * 20),
}


@pytest.fixture(params=TABLES)
def table(request):
    return TABLES[request.param]


@pytest.fixture(params=["set_output", "set_config"])
def ask(request):
    """Return a function that asks a model for a container, and gives the context to run it in."""

    def ask(model, container):
        if request.param == "set_config":
            return config_context(transform_output=container)
        return nullcontext(model.set_output(transform=container))

    return ask


@pytest.fixture(scope="module")
def fitted(tiny_model):
    @cache
    def fit(name):
        settings = SETTINGS[name] | ({"model": tiny_model} if name == "BertEmbedder" else {})
        X = TABLE[NUMBERS if name in SELECTORS else "text"]
        return getattr(skthreat, name)(**settings).fit(X, LABELS)

    return lambda name: copy.deepcopy(fit(name))


def assert_rows(output, expected, table, container):
    if container == "pandas":
        assert output.index.equals(table.index)
    else:
        assert isinstance(output, pl.DataFrame)
    if (expected := np.asarray(expected)).dtype == object:
        assert_array_equal(output.to_numpy(), expected)
    else:
        assert_allclose(output.to_numpy(), expected, atol=1e-5)


def test_every_public_transformer_is_tested_here():
    transformers = {n for n in skthreat.__all__ if hasattr(getattr(skthreat, n), "transform")}
    assert transformers - {"DetectorPipeline"} == {"TweetCleaner", *SETTINGS}


@pytest.mark.parametrize("container", ["pandas", "polars"])
@pytest.mark.parametrize("name", SETTINGS)
def test_a_transformer_keeps_its_rows(name, container, table, ask, fitted):
    step = fitted(name)
    if name in SELECTORS:
        uses = [(step, table[NUMBERS])]
    else:
        models = step, make_pipeline(TweetCleaner(), step)
        uses = [(model, X) for model in models for X in (table["text"], table[["text"]])]
    expected = step.transform(uses[0][1])  # These posts are clean already.
    for model, X in uses:
        with ask(model, container):
            assert_rows(model.transform(X), expected, table, container)


@pytest.mark.parametrize("column", ["text", ["text"]], ids=["column", "frame"])
def test_the_cleaner_gives_a_series_that_a_vectoriser_can_read(column, table, ask):
    cleaner, X = TweetCleaner(), table.assign(text=table["text"] + " l0ser")[column]
    expected = [post + " loser" for post in table["text"]]
    vectors = TfidfVectorizer().fit_transform(expected).toarray()
    for container in ["pandas", "polars", "default"]:
        with ask(cleaner, container):
            cleaned = clone(cleaner).fit_transform(X)
            found = make_pipeline(cleaner, TfidfVectorizer()).fit_transform(X)
        assert (list(cleaned), cleaned.dtype) == (expected, object)
        assert_allclose(found.toarray(), vectors)
        if container == "pandas":
            assert cleaned.index.equals(table.index)
        else:
            assert isinstance(cleaned, np.ndarray)


@pytest.mark.parametrize("container", ["pandas", "polars"])
@pytest.mark.parametrize("column", ["text", ["text"]], ids=["column", "frame"])
@pytest.mark.parametrize("name", ["KeywordMatcher", "JaccardNeighbourAugmenter"])
def test_branches_are_joined_row_by_row(name, column, container, table, ask):
    if container == "polars":
        pytest.importorskip("sklearn", "1.9", "Before it, ColumnTransformer fails on polars 2.")
    step = getattr(skthreat, name)(**SETTINGS[name])
    alone = np.asarray(clone(step).fit_transform(list(table["text"])))
    union = make_union(make_pipeline(TweetCleaner(), step), clone(step))
    model = make_column_transformer((union, column), ("passthrough", ["row"]))
    expected = np.column_stack([alone, alone, table["row"]])
    X = table if container == "pandas" else pl.DataFrame(table.to_dict("list"))
    with ask(model, container):
        assert_rows(model.fit_transform(X), expected, table, container)
        assert_rows(model.transform(X), expected, table, container)


def test_a_vectorised_branch_stays_beside_the_other_columns(table):
    words = make_pipeline(TweetCleaner(), TfidfVectorizer())
    model = make_column_transformer((words, "text"), ("passthrough", ["row"]), sparse_threshold=0)
    expected = clone(model).fit_transform(table)
    with config_context(transform_output="pandas"):
        assert_rows(model.fit_transform(table), expected, table, "pandas")


def test_the_cleaners_own_setting_outranks_the_global_one_and_is_saved(tmp_path):
    posts = TABLES["shuffled"]["text"]
    with config_context(transform_output="pandas"):
        assert type(TweetCleaner().set_output(transform="default").transform(posts)) is np.ndarray
    cleaner = TweetCleaner().set_output(transform="pandas").set_output(transform=None)
    skthreat.save(cleaner, tmp_path / "cleaner")
    assert skthreat.load(tmp_path / "cleaner").transform(posts).index.equals(posts.index)


@pytest.mark.parametrize("container", ["pandas", "polars"])
def test_what_cleans_posts_on_its_own_ignores_the_index(container, table):
    def results(posts, labels):
        detector = skthreat.make_detector("fast", random_state=0).fit(posts, labels)
        return detector.predict_proba(posts), skthreat.near_duplicate_groups(posts)

    expected = results(list(table["text"]), list(table["label"]))
    with config_context(transform_output=container):
        for found, wanted in zip(results(table["text"], table["label"]), expected, strict=True):
            assert_allclose(found, wanted)
