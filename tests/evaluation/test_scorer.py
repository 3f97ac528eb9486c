import pickle

import numpy as np
import pytest
from sklearn import metrics
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from skthreat import NgramClassifier, TweetCleaner, load, make_detector, save
from skthreat.evaluation import ThreatScorer, scores_of
from tests.posts import make_posts


def noisy(names, seed=0):
    posts, codes = make_posts(120, len(names), seed)
    codes[:30] = np.random.RandomState(seed).randint(len(names), size=30)
    return posts, np.array(names)[codes]


@pytest.mark.parametrize(
    ("names", "threats", "told"),
    [
        (["ok", "abuse"], ["abuse"], None),
        ([False, True], [True], None),
        ([0, 1], [0], 0),
        ([7.0, 3.0], [3.0], 3),
        (["green", "red", "amber"], ["red", "amber"], ["red", "amber"]),
    ],
)
@pytest.mark.parametrize("kind", ["detector", "plain", "bare"])
def test_the_scores_are_scikit_learns_for_the_right_threat(names, threats, told, kind):
    model = {
        "detector": make_detector("fast", pos_label=threats),
        "plain": make_pipeline(TfidfVectorizer(), LogisticRegression()),
        "bare": NgramClassifier(),
    }[kind].fit(*noisy(names))
    posts, labels = noisy(names, seed=1)
    predicted, weights = model.predict(posts), np.arange(120) % 3 + 1
    real, flagged = np.isin(labels, threats), np.isin(predicted, threats)
    score = model.predict_proba(posts)[:, np.isin(model.classes_, threats)].sum(axis=1)
    weighted = {"sample_weight": weights}
    expected = {
        "accuracy": metrics.accuracy_score(labels, predicted, **weighted),
        "sensitivity": np.average(flagged[real], weights=weights[real]),
        "specificity": np.average(~flagged[~real], weights=weights[~real]),
        "precision": np.average(real[flagged], weights=weights[flagged]),
        "f1": metrics.f1_score(real, flagged, **weighted),
        "macro_f1": metrics.f1_score(labels, predicted, average="macro", **weighted),
        "mcc": metrics.matthews_corrcoef(labels, predicted, **weighted),
        "average_precision": metrics.average_precision_score(real, score, **weighted),
    }
    scorer = ThreatScorer(pos_label=None if kind == "detector" else told)
    assert scorer(model, posts, labels, weights) == pytest.approx(expected)
    assert scores_of(labels, predicted, score, threats).mcc == pytest.approx(
        metrics.matthews_corrcoef(labels, predicted)
    )


def test_decision_values_rank_for_the_first_class_too():
    posts, labels = noisy(["ok", "abuse"])
    model = make_pipeline(TfidfVectorizer(), LinearSVC()).fit(posts, labels)
    expected = metrics.average_precision_score(labels == "abuse", -model.decision_function(posts))
    assert ThreatScorer("average_precision")(model, posts, labels) == pytest.approx(expected)


def test_the_threat_is_never_guessed():
    posts, labels = noisy(["green", "red"])
    model = NgramClassifier().fit(posts, labels)
    for pos_label in (None, "blue"):
        with pytest.raises(ValueError, match=r"ThreatScorer\(pos_label="):
            ThreatScorer(pos_label=pos_label)(model, posts, labels)
    assert ThreatScorer("accuracy")(model, posts, labels) == model.score(posts, labels)
    with pytest.raises(ValueError, match="metric is None or one of"):
        ThreatScorer("recal")


@pytest.mark.parametrize(
    "model",
    [
        make_detector("fast").set_params(validation_fraction=0),
        make_pipeline(TweetCleaner(), NgramClassifier()),
    ],
)
def test_a_fold_is_predicted_once(model, monkeypatch):
    calls, predict = [], NgramClassifier.predict_proba
    monkeypatch.setattr(
        NgramClassifier, "predict_proba", lambda self, X: calls.append(X) or predict(self, X)
    )
    results = cross_validate(model, *noisy([0, 1]), scoring=ThreatScorer(), cv=2)
    assert (len(calls), sum(name.startswith("test_") for name in results)) == (2, 8)


@pytest.mark.parametrize(
    ("scoring", "refit"),
    [
        (ThreatScorer(pos_label=["abuse"]), "mcc"),
        (ThreatScorer("mcc"), True),
        ({"mcc": ThreatScorer("mcc"), "other": "accuracy"}, "mcc"),
    ],
)
def test_a_fitted_search_pickles_and_saves_with_its_scorers(scoring, refit, tmp_path):
    posts, labels = noisy(["ok", "abuse"])
    search = GridSearchCV(NgramClassifier(), {"C": [1, 3]}, scoring=scoring, refit=refit, cv=2)
    save(search.fit(posts, labels), tmp_path / "search")
    expected = metrics.matthews_corrcoef(labels, search.predict(posts))
    for copy in (load(tmp_path / "search"), pickle.loads(pickle.dumps(search))):
        assert copy.score(posts, labels) == pytest.approx(expected)
