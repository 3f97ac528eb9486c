"""A table of labels, through the estimators."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, log_loss, precision_score, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import make_pipeline

from skthreat import (
    BertClassifier,
    BiTCNClassifier,
    CascadeClassifier,
    DetectorPipeline,
    HybridRNNClassifier,
    NgramClassifier,
    load,
    make_detector,
    read_manifest,
    save,
)
from skthreat.decision import Target
from skthreat.evaluation import ThreatScorer
from skthreat.exceptions import UnreachableTargetError
from skthreat.scoring import PostScorer
from tests.checkpoints import write_checkpoint
from tests.posts import make_labelled_posts

POSTS, Y, _ = make_labelled_posts(1500)
NEW, NEW_Y, CHANCES = make_labelled_posts(3000, seed=1)


def fast(**settings):
    return make_detector("fast", random_state=0).set_params(**settings)


@pytest.fixture
def model():
    return fast().fit(POSTS, Y)


def test_the_loss_is_scikit_learns_over_the_judged_cells():
    rng = np.random.RandomState(0)
    cells, logits = rng.choice([0, 1, np.nan], (50, 3)), rng.normal(size=(50, 3))
    target, truth = Target.read(cells, 50)
    losses, gradient = target.loss(logits, truth)
    for label, judged in enumerate(~np.isnan(cells.T)):
        expected = log_loss(cells[judged, label], expit(logits[judged, label]), normalize=False)
        assert losses[label] == pytest.approx(expected)
    assert_allclose(gradient, np.nan_to_num(expit(logits) - cells))


def test_each_label_is_calibrated_and_has_its_own_threshold(model):
    probabilities = model.predict_proba(NEW)
    assert model.classes_.tolist() == ["insult", "threat", "spam"]
    assert np.abs(probabilities - CHANCES).mean() < 0.07
    assert len(set(model.threshold_)) == 3
    assert_array_equal(model.predict(NEW), probabilities >= model.threshold_)
    assert_array_equal(model.threat_score(NEW), probabilities.max(axis=1))

    usual = model.threshold_.copy()
    model.set_params(threshold={"threat": 0.1}, min_precision={"insult": 0.85, "threat": 0.999})
    assert model.threshold_[1:].tolist() == [0.1, usual[2]]
    assert precision_score(NEW_Y["insult"], model.predict(NEW)[:, 0]) > 0.85
    assert_array_equal(model.predict_proba(NEW), probabilities)
    assert model.threshold_table().index.unique("label").tolist() == list(Y)
    with pytest.raises(UnreachableTargetError, match='For the label "threat"'):
        model.set_params(threshold="auto")
    with pytest.raises(ValueError, match=r"names \['thret'\]"):
        model.set_params(threshold={"thret": 0.5})


def test_hiding_half_of_the_cells_costs_far_less_than_zeroing_them(model):
    hidden = np.random.RandomState(0).rand(*Y.shape) < 0.5
    whole, masked, zeroed = (
        fitted.fit(POSTS, cells)
        for fitted, cells in [(model, Y), (fast(), Y.mask(hidden)), (fast(), Y.mask(hidden, 0))]
    )

    def cost(fitted):
        return np.abs(fitted.predict_proba(NEW) - CHANCES).mean()

    def f1(fitted):
        return f1_score(NEW_Y, fitted.predict(NEW), average="macro")

    assert cost(masked) - cost(whole) < (cost(zeroed) - cost(whole)) / 3
    assert f1(whole) - f1(masked) < (f1(whole) - f1(zeroed)) / 2


def test_shares_of_votes_teach_more_than_their_majority():
    shares = make_labelled_posts(1500)[2]
    for cells, wanted in [(shares, CHANCES), (shares[:, 0], CHANCES[:, :1])]:
        soft, hard = (
            np.abs(fast().fit(POSTS, y).predict_proba(NEW)[:, -wanted.shape[1] :] - wanted).mean()
            for y in (cells, cells.round())
        )
        assert soft < 0.6 * hard


@pytest.mark.parametrize("form", [np.asarray, pl.from_pandas, lambda y: y.astype("boolean")])
def test_any_table_of_labels_gives_the_same_model(form, model):
    assert_allclose(fast().fit(POSTS, form(Y)).predict_proba(NEW), model.predict_proba(NEW))


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (Y.assign(spam=2), "'spam' is 2 in row 0"),
        (Y.assign(spam="yes"), "'spam' is 'yes' in row 0"),
        (Y.assign(spam=np.nan), r"Every cell of the labels \['spam'\]"),
        (Y * 0, "only one class"),
        (Y[:9], "1500 rows but 9 labels"),
    ],
)
def test_useless_cells_are_refused(cells, message):
    with pytest.raises(ValueError, match=message):
        fast().fit(POSTS, cells)


@pytest.mark.parametrize("n_labels", [2, 3])
def test_a_search_with_scikit_learns_scorers(n_labels):
    scoring = {name: name for name in ("f1_macro", "roc_auc", "average_precision")}
    scoring |= {"ours": ThreatScorer("macro_f1"), "ranking": ThreatScorer("average_precision")}
    search = GridSearchCV(fast(), {"classify__C": [2]}, scoring=scoring, refit=False, cv=2)
    found = search.fit(POSTS, Y.iloc[:, :n_labels]).cv_results_
    assert found["mean_test_roc_auc"] > 0.8
    assert found["mean_test_ours"] == pytest.approx(found["mean_test_f1_macro"])
    assert found["mean_test_ranking"] == pytest.approx(found["mean_test_average_precision"])


def test_a_post_goes_on_if_any_label_is_in_doubt():
    cascade = CascadeClassifier(NgramClassifier(C=0.05), NgramClassifier(), budget=0.4)
    model = DetectorPipeline([("last", cascade)], validation_fraction=0.3).fit(POSTS, Y)
    first = cascade.calibration_(cascade.tier_logits(NEW)[:1])
    cuts = cascade.band_thresholds_[0]
    in_doubt = np.abs(first - np.log(cuts / (1 - cuts))) < cascade.band_
    assert_array_equal(cascade.sends_on(NEW), in_doubt.any(axis=1))
    assert in_doubt.any(axis=1).mean() == pytest.approx(0.4, abs=0.08)
    alone = np.isclose(model.predict_proba(NEW), expit(first), atol=1e-9, rtol=0).all(axis=1)
    assert_array_equal(alone, ~in_doubt.any(axis=1))


@pytest.mark.parametrize("name", ["bert", "rnn", "bitcn"])
def test_a_network_learns_labels_with_missing_cells(name, tiny_model):
    rng = np.random.RandomState(0)
    labels = (rng.rand(300, 3) < 0.4).astype(int)
    words = np.array(["fool", "exploit", "lunch"])
    X = [" ".join(["the", *words[row > 0]]) for row in labels]
    network = {
        "bert": BertClassifier(model=tiny_model, n_layers=1, epochs=10, learning_rate=0.02),
        "rnn": HybridRNNClassifier(word_vectors=tiny_model, encoders="gru", units=(16,)),
        "bitcn": BiTCNClassifier(filters=4, dilations=(1,), epochs=15, learning_rate=0.05),
    }[name].set_params(random_state=0, batch_size=16)
    X = labels + rng.normal(0, 0.1, labels.shape) if name == "bitcn" else X
    network.fit(X, np.where(rng.rand(300, 3) < 0.5, np.nan, labels))
    assert (network.predict(X) == labels).mean() > 0.95


@pytest.mark.parametrize("wrapper", [OneVsRestClassifier, MultiOutputClassifier])
def test_scikit_learns_wrappers_score_each_label_by_itself(wrapper, tmp_path):
    plain = make_pipeline(TfidfVectorizer(), wrapper(LogisticRegression(C=30))).fit(POSTS, Y)
    save(plain, tmp_path / "model")
    results = PostScorer(load(tmp_path / "model"))(NEW)
    alone = make_pipeline(TfidfVectorizer(), LogisticRegression(C=30)).fit(POSTS, Y["threat"])
    assert_allclose(results["score_1"], alone.predict_proba(NEW)[:, 1])
    assert ["1" in cell for cell in results["predicted_labels"]] == (
        alone.predict(NEW) > 0
    ).tolist()

    detector = DetectorPipeline(clone(plain).steps).fit(POSTS, Y)
    assert detector.classes_.tolist() == list(Y)
    assert roc_auc_score(NEW_Y, detector.predict_proba(NEW)) > 0.8


def test_a_file_keeps_each_labels_threshold_and_target(model, tmp_path):
    save(model.set_params(min_recall={"spam": 0.8}, threshold={"insult": 0.9}), tmp_path / "model")
    loaded, manifest = load(tmp_path / "model"), read_manifest(tmp_path / "model")
    assert_array_equal(loaded.predict(NEW), model.predict(NEW))
    assert manifest["threshold"] == model.threshold_.tolist()
    assert manifest["targets"] == {"min_recall": {"spam": 0.8}}


def test_a_published_classifier_is_calibrated_for_some_of_its_labels(tmp_path):
    names = ["spam", "muslim", "insult", "non-toxic", "psychiatric_or_mental_illness", "threat"]
    folder = write_checkpoint(tmp_path, labels=names, problem_type="multi_label_classification")
    published = BertClassifier.from_pretrained(folder)
    assert PostScorer(published).threats == ["spam", "insult", "threat"]
    assert PostScorer(published, threshold={"insult": 0.2}).threshold[1:3].tolist() == [0.5, 0.2]

    model = DetectorPipeline([("last", FrozenEstimator(published))], validation_fraction=0.5)
    ours = model.fit(POSTS[:600], Y[:600]).predict_proba(NEW[:100])
    theirs = pd.DataFrame(published.predict_proba(NEW[:100]), columns=names)[list(Y)]
    assert_array_equal(ours.argsort(axis=0), theirs.to_numpy().argsort(axis=0))
    assert_allclose(ours.mean(axis=0), Y.mean(), atol=0.06)
