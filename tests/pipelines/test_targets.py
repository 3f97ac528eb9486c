import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit
from sklearn.base import clone
from sklearn.datasets import make_moons
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, precision_recall_curve, precision_score, recall_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from skthreat import CascadeClassifier, DetectorPipeline, load, read_manifest, save
from skthreat.decision import Target, draw_folds
from skthreat.decision._operating_point import HeldOutScores
from skthreat.evaluation import UnreachableTargetError


def make_data(n_rows, seed=0, share=0.3, gap=2.0):
    rng = np.random.RandomState(seed)
    y = (rng.rand(n_rows) < share).astype(int)
    return rng.normal(size=(n_rows, 2)) + np.outer(y, [gap, 0]), y


def detector(last=None, **settings):
    steps = [("last", LogisticRegression() if last is None else last)]
    return DetectorPipeline(steps, **{"random_state": 0, **settings})


NEW = make_data(50_000, seed=99)


@pytest.mark.parametrize("refit", [False, True])
@pytest.mark.parametrize(
    ("target", "metric"), [("min_precision", precision_score), ("min_recall", recall_score)]
)
def test_most_models_meet_their_target_on_new_rows_without_overshooting(target, metric, refit):
    models = (detector(refit=refit, **{target: 0.8}).fit(*make_data(4000, s)) for s in range(10))
    reached = np.array([metric(NEW[1], model.predict(NEW[0])) for model in models])
    assert (reached >= 0.8).sum() >= 8
    assert reached.mean() < 0.89


def test_prevalence_holds_the_precision_where_threats_are_rare_and_leaves_the_scores():
    X, y = make_data(200_000, seed=1, share=0.02)
    model = detector(min_precision=0.6, validation_fraction=0.5).fit(*make_data(30_000))
    scores = model.threat_score(X)
    assert precision_score(y, model.predict(X)) < 0.15
    flagged = model.set_params(prevalence=0.02).predict(X)
    assert 0.58 < precision_score(y, flagged) < 0.75
    expected = model.threshold_table().loc[model.threshold_, "precision"]
    assert expected == pytest.approx(precision_score(y, flagged), abs=0.08)
    assert_array_equal(model.threat_score(X), scores)

    best = max(f1_score(y, scores > cut, average="macro") for cut in np.arange(0.7, 1, 0.02))
    flagged = model.set_params(min_precision=None).predict(X)
    assert f1_score(y, flagged, average="macro") > best - 0.005


def test_two_targets_hold_together_and_a_fixed_threshold_goes_before_them():
    model = detector(min_precision=0.7, min_recall=0.8, refit=True).fit(*make_data(4000))
    flagged = model.predict(NEW[0])
    assert precision_score(NEW[1], flagged) > 0.7
    assert recall_score(NEW[1], flagged) > 0.8
    assert model.set_params(threshold=0.2).threshold_ == 0.2


@pytest.mark.parametrize("target", ["min_precision", "min_recall"])
def test_a_target_gives_up_nothing_where_the_classes_are_apart(target):
    X, y = make_data(2000, seed=1, gap=12)
    assert detector(**{target: 0.8}).fit(*make_data(2000, gap=12)).score(X, y) == 1


@pytest.mark.parametrize(
    ("name", "others"),
    [
        ("min_precision", {}),
        ("min_precision", {"prevalence": 0.001}),
        ("min_precision", {"min_recall": 0.9}),
        ("min_recall", {}),
    ],
)
def test_the_error_names_the_most_that_can_be_had(name, others):
    model = detector(**{name: 0.999}, **others)
    with pytest.raises(UnreachableTargetError, match=r"of 0\.999.* cannot be reached") as error:
        model.fit(*make_data(3000, gap=1))
    most = float(re.search(r"support is ([\d.]+),", str(error.value))[1])
    assert model.set_params(**{name: most}).predict(NEW[0]).any()
    with pytest.raises(UnreachableTargetError):
        model.set_params(**{name: min(most + 0.011, 0.9999)}).predict(NEW[0])


def test_a_target_that_cannot_be_judged_is_refused_before_any_step():
    X, y = make_data(150, gap=4)
    for labels, message in [(y, "needs held-out scores"), (y + 5, "are the threat")]:
        model = detector(min_precision=0.8, validation_fraction=0)
        with pytest.raises(ValueError, match=message):
            model.fit(X, labels)
        assert not hasattr(model[-1], "coef_")
    crossed = detector(min_precision=0.8).fit(X, y)
    assert len(crossed.held_out_) == 150
    with pytest.raises(ValueError, match="prevalence"):
        crossed.set_params(prevalence=5)


def test_copies_cannot_vouch_for_a_target():
    rng = np.random.RandomState(0)
    posts = [" ".join(f"word{n}" for n in rng.randint(900, size=6)) for _ in range(200)] * 4
    steps = [("words", CountVectorizer()), ("nearest", KNeighborsClassifier(1))]
    model = DetectorPipeline(steps, min_precision=0.9, refit=True, random_state=0)
    with pytest.raises(UnreachableTargetError):
        model.fit(posts, np.tile(rng.randint(2, size=200), 4))


def test_every_fold_trains_on_every_class():
    codes = np.array([0] * 50 + [1] * 10 + [2])
    folds = draw_folds(*Target.read(codes, 61), np.arange(61), 5, np.random.RandomState(0))
    assert all(set(codes[train]) == {0, 1, 2} for train, _ in folds)
    assert [np.bincount(codes[held]).tolist() for _, held in folds] == [[10, 2]] * 5


def test_the_summary_is_small_and_counts_as_scikit_learn_does():
    rng = np.random.RandomState(0)
    odds, weights = rng.normal(size=100_000).round(2), rng.rand(100_000)
    threats = rng.rand(100_000) < expit(odds)
    table = HeldOutScores.of(expit(odds), np.c_[~threats, threats] * weights[:, None]).table(None)
    precision, recall, _ = precision_recall_curve(threats, odds, sample_weight=weights)
    assert len(table) < 1000
    assert_allclose(table[["precision", "recall"]], np.c_[precision, recall][-2::-1], atol=1e-9)


def test_a_saved_model_keeps_its_target_and_can_take_another(tmp_path):
    X, y = make_data(4000)
    model = detector(min_precision=0.8, prevalence=0.2).fit(X, y)
    save(model, tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert_array_equal(loaded.predict(X), model.predict(X))
    assert read_manifest(tmp_path / "model")["targets"] == {"min_precision": 0.8, "prevalence": 0.2}
    other = {"min_precision": None, "min_recall": 0.9}
    fresh = clone(model).set_params(**other).fit(X, y)
    assert loaded.set_params(**other).threshold_ == fresh.threshold_ < model.threshold_


@pytest.fixture(params=[2, 3])
def cascade(request):
    X, y = make_moons(3000, noise=0.3, random_state=0)
    y = np.where(y & (X[:, 0] > 1), request.param - 1, y)
    last = CascadeClassifier(LogisticRegression(), SVC(), budget=0.2)
    return detector(last, pos_label=[1, 2][: request.param - 1]), X, y


MOONS = make_moons(2000, noise=0.3, random_state=1)[0]


def test_a_threshold_changes_no_score_and_its_own_changes_no_label(cascade):
    model = cascade[0].fit(*cascade[1:])
    scores, labels = model.threat_score(MOONS), model.predict(MOONS)
    assert_array_equal(model.set_params(threshold=model.threshold_).predict(MOONS), labels)
    for threshold in (0.03, 0.3, 0.7, 0.95):
        assert_array_equal(model.set_params(threshold=threshold).threat_score(MOONS), scores)
        assert_array_equal(model.predict(MOONS) > 0, scores >= threshold)
    assert_array_equal(model.set_params(threshold="auto").predict(MOONS), labels)


@pytest.mark.parametrize("asked", [{"threshold": 0.05}, {"min_recall": 0.97}])
def test_the_band_covers_the_threshold_that_fit_was_asked_for(cascade, asked):
    usual, X, y = cascade
    model = clone(usual.set_params(validation_fraction=0.3)).set_params(**asked).fit(X, y)
    usual.fit(X, y)
    alone = clone(usual).set_params(last__budget=0).fit(X, y).threat_score(MOONS)
    nearest = np.abs(logit(alone) - logit(model.threshold_)).argsort()[:30]
    assert model[-1].sends_on(MOONS)[nearest].all()
    assert not usual[-1].sends_on(MOONS)[nearest].any()
    assert usual[-1].share_sent_ < model[-1].share_sent_ < 0.8


@pytest.mark.parametrize(
    "wrong", [{"threshold": 5}, {"threshold": "high"}, {"min_precision": 0.9999}]
)
def test_a_refused_setting_leaves_the_stored_threshold(wrong):
    model = detector().fit(*make_data(3000, gap=1))
    before = vars(model)["threshold_"], model.get_params(deep=False)
    with pytest.raises(ValueError, match=r"threshold|cannot be reached"):
        model.set_params(**wrong)
    assert (model.threshold_, model.get_params(deep=False)) == before
