import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from skthreat import (
    BertEmbedder,
    JaccardNeighbourAugmenter,
    KeywordMatcher,
    NgramClassifier,
    TweetCleaner,
    read_manifest,
)

POSTS, LABELS = ["zebra meets quokka", "yak meets quokka"] * 2, [0, 1] * 2


@pytest.mark.parametrize(
    ("model", "text", "words"),
    [
        (TweetCleaner(), False, False),
        (KeywordMatcher(), False, False),
        (HashingVectorizer(), False, False),
        (CountVectorizer(vocabulary=["other"]), False, False),
        (CountVectorizer(), False, True),
        (NgramClassifier(), False, True),
        (JaccardNeighbourAugmenter(), True, True),
    ],
    ids=lambda value: type(value).__name__,
)
def test_the_manifest_admits_what_the_file_holds(model, text, words, saved):
    assert not read_manifest(saved(model))["holds_training_words"]
    path = saved(make_pipeline(clone(model)).fit(POSTS, LABELS))
    manifest, content = read_manifest(path), path.read_bytes()
    assert manifest["holds_training_text"] == text == (POSTS[0].encode() in content)
    assert manifest["holds_training_words"] == words == bool(manifest["training_data"])
    assert words or b"quokka" not in content


def test_a_vocabulary_does_not_spell_out_the_first_post(reloaded):
    model = CountVectorizer().fit(POSTS)
    assert list(model.vocabulary_)[:3] == POSTS[0].split()
    assert list(reloaded(model).vocabulary_) == ["meets", "quokka", "yak", "zebra"]


def test_training_rows_are_dropped_from_a_sampler_and_admitted_for_neighbours(saved):
    X, y = np.random.RandomState(0).normal(size=(30, 20)), np.arange(30) < 10
    path = saved(make_pipeline(SMOTE(), GaussianNB()).fit(X, y))
    assert X[0].tobytes() not in path.read_bytes()
    assert read_manifest(path)["training_data"] == []
    path = saved(KNeighborsClassifier().fit(X, y))
    assert X[0].tobytes() in path.read_bytes()
    assert "row by row" in read_manifest(path)["training_data"][0]


def test_a_checkpoints_folder_is_kept_only_where_it_is_needed(tiny_model, reloaded):
    unfitted, fitted = BertEmbedder(model=tiny_model), BertEmbedder(model=tiny_model).fit(POSTS)
    assert reloaded(unfitted).model == tiny_model
    assert reloaded(fitted, keep_paths=True).model == tiny_model
    assert reloaded(fitted).model.startswith("./tiny_model")
    assert fitted.model == tiny_model


def test_a_search_does_not_tell_the_folders_that_it_tried(tiny_model, saved, tmp_path_factory):
    pipeline = make_pipeline(BertEmbedder(cache=False), GaussianNB())
    grid = [{"bertembedder__model": [tiny_model]}, {"bertembedder__model": np.array([tiny_model])}]
    content = saved(GridSearchCV(pipeline, grid, cv=2).fit(POSTS, LABELS)).read_bytes()
    private = str(tmp_path_factory.getbasetemp())
    assert private.encode() not in content
    assert private.encode("utf-32-le") not in content
