"""Whatever stands around a model, everything that scores with it agrees with its `predict`."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, make_scorer, recall_score
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    KFold,
    TunedThresholdClassifierCV,
    cross_validate,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from skthreat import (
    CascadeClassifier,
    DetectorPipeline,
    NgramClassifier,
    TweetCleaner,
    load,
    read_manifest,
    save,
)
from skthreat.datasets import load_sample
from skthreat.evaluation import ThreatScorer
from skthreat.evaluation.report import evaluate
from skthreat.scoring import PostScorer

TEXTS, IS_THREAT = load_sample()["text"].to_numpy(object), load_sample()["label"] == "threat"
OLD, NEW = slice(0, None, 2), slice(1, None, 2)
# The threat sorts first, and then last.
NAMINGS = [("ok", "abuse"), ("ok", "threat")]


def labels_of(naming):
    return np.array(naming)[IS_THREAT.to_numpy(int)]


@cache
def fitted(kind, naming):
    cascade = CascadeClassifier(NgramClassifier(C=0.1), NgramClassifier(), budget=0.3)
    detector = {"pos_label": naming[1], "validation_fraction": 0.3, "random_state": 0}
    model = {
        "detector": DetectorPipeline([("last", NgramClassifier())], threshold=0.8, **detector),
        "cascade": DetectorPipeline([("last", cascade)], threshold=0.2, **detector),
        "bare": NgramClassifier(),
        "ties": make_pipeline(TfidfVectorizer(), KNeighborsClassifier(10)),
    }[kind]
    return model.fit(TEXTS[OLD], labels_of(naming)[OLD])


WRAPPERS = {
    "frozen": lambda model, _: model,
    "pipeline": lambda model, _: make_pipeline(TweetCleaner(), model),
    "search": lambda model, _: GridSearchCV(make_pipeline(model), {}, cv=2),
    "fixed": lambda model, _: FixedThresholdClassifier(model, threshold=0.7),
    "fixed on the threat": lambda model, threat: FixedThresholdClassifier(
        model, threshold=0.3, pos_label=threat
    ),
    "tuned": lambda model, _: TunedThresholdClassifierCV(
        model, scoring=ThreatScorer("f1"), cv="prefit", refit=False, thresholds=8
    ),
    "calibrated": lambda model, _: CalibratedClassifierCV(model, cv=2),
}


@settings(max_examples=60)
@given(
    st.sampled_from(["detector", "cascade", "bare", "ties"]),
    st.sampled_from(NAMINGS),
    st.lists(st.sampled_from(sorted(WRAPPERS)), max_size=3),
)
def test_the_scorer_the_report_and_the_metrics_agree_with_predict(kind, naming, wrappers):
    model, labels, threat = fitted(kind, naming), labels_of(naming), naming[1]
    for name in wrappers:
        model = WRAPPERS[name](FrozenEstimator(model), threat).fit(TEXTS[OLD], labels[OLD])
    texts, labels = TEXTS[NEW], labels[NEW]
    predicted = model.predict(texts)
    assert_array_equal(PostScorer(model)(texts)["prediction"], predicted)

    recall = recall_score(labels, predicted, pos_label=threat)
    scores = ThreatScorer()(model, texts, labels)
    assert scores["sensitivity"] == pytest.approx(recall)
    assert scores["macro_f1"] == pytest.approx(f1_score(labels, predicted, average="macro"))
    assert scores["average_precision"] > 0.7
    report = evaluate(model, texts, labels)
    assert report.scores.precision.total == (predicted == threat).sum()
    assert report.scores.recall.value == pytest.approx(recall)


def test_the_reports_table_says_what_each_threshold_would_flag():
    model, labels = fitted("cascade", NAMINGS[0]), labels_of(NAMINGS[0])[NEW]
    table = evaluate(make_pipeline(model), TEXTS[NEW], labels).thresholds
    assert model.threshold_ in table.index
    for threshold, flagged in table["flagged"].items():
        predicted = PostScorer(model, threshold=threshold)(TEXTS[NEW])["prediction"]
        assert (predicted == "abuse").sum() == flagged
    assert model.threshold_ == 0.2


def test_a_wrapped_detectors_file_names_its_threshold_and_threat(tmp_path):
    save(make_pipeline(FrozenEstimator(fitted("detector", NAMINGS[0]))), tmp_path / "model")
    manifest = read_manifest(tmp_path / "model")
    assert (manifest["threat"], manifest["threshold"]) == (["abuse"], 0.8)


def test_the_metric_gets_weights_under_routing():
    rng = np.random.RandomState(0)
    X, weights = rng.normal(size=(300, 2)), rng.exponential(size=300)
    y = X[:, 0] + rng.normal(size=300) > 0
    with config_context(enable_metadata_routing=True):
        model = LogisticRegression().set_fit_request(sample_weight=False)
        scoring = {
            "ours": ThreatScorer("f1"),
            "unweighted": ThreatScorer("f1").set_score_request(sample_weight=False),
            "theirs": make_scorer(f1_score).set_score_request(sample_weight=True),
        }
        params = {"sample_weight": weights}
        folds = cross_validate(model, X, y, scoring=scoring, params=params, cv=KFold(3))
        alone = cross_validate(model, X, y, scoring=ThreatScorer(), params=params, cv=KFold(3))
    assert folds["test_ours"] == pytest.approx(folds["test_theirs"])
    assert alone["test_f1"] == pytest.approx(folds["test_theirs"])
    assert folds["test_unweighted"] != pytest.approx(folds["test_theirs"])


def test_the_metric_tunes_a_threshold_as_scikit_learns_own_does(tmp_path):
    labels = labels_of(NAMINGS[0])
    tuner = TunedThresholdClassifierCV(NgramClassifier(), cv=2, thresholds=20)
    ours, theirs = (
        clone(tuner).set_params(scoring=scoring).fit(TEXTS, labels)
        for scoring in (ThreatScorer("f1", "abuse"), make_scorer(f1_score, pos_label="abuse"))
    )
    assert (ours.best_threshold_, ours.best_score_) == (theirs.best_threshold_, theirs.best_score_)
    save(ours, tmp_path / "model")
    assert_array_equal(load(tmp_path / "model").predict(TEXTS), theirs.predict(TEXTS))
