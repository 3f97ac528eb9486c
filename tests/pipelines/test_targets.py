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
from skthreat.decision._operating_point import HeldOutScores
from skthreat.evaluation import UnreachableTargetError
from skthreat.pipelines._folds import draw_folds
from skthreat.pipelines._moved_band import Scale, critical_odds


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
        model = detector(min_precision=0.8)
        with pytest.raises(ValueError, match=message):
            model.fit(X, labels)
        assert not hasattr(model[-1], "coef_")
    crossed = detector(min_precision=0.8, refit=True).fit(X, y)
    assert len(crossed.held_out_) == 150
    with pytest.raises(ValueError, match="prevalence is a share"):
        crossed.set_params(prevalence=5).predict(X)


def test_copies_cannot_vouch_for_a_target():
    rng = np.random.RandomState(0)
    posts = [" ".join(f"word{n}" for n in rng.randint(900, size=6)) for _ in range(200)] * 4
    steps = [("words", CountVectorizer()), ("nearest", KNeighborsClassifier(1))]
    model = DetectorPipeline(steps, min_precision=0.9, refit=True, random_state=0)
    with pytest.raises(UnreachableTargetError):
        model.fit(posts, np.tile(rng.randint(2, size=200), 4))


def test_every_fold_trains_on_every_class():
    codes = np.array([0] * 50 + [1] * 10 + [2])
    folds = draw_folds(np.eye(61), codes, np.random.RandomState(0))
    assert all(set(codes[folds != fold]) == {0, 1, 2} for fold in range(5))
    assert np.bincount(folds[codes == 1]).tolist() == [2] * 5


def test_the_summary_is_small_and_counts_as_scikit_learn_does():
    rng = np.random.RandomState(0)
    odds, weights = rng.normal(size=100_000).round(2), rng.rand(100_000)
    threats = rng.rand(100_000) < expit(odds)
    table = HeldOutScores.of(odds, threats, weights).table(None)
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
    return detector(last, pos_label=[1, 2][: request.param - 1]).fit(X, y)


MOONS = make_moons(2000, noise=0.3, random_state=1)[0]


def test_the_posts_near_a_moved_threshold_get_the_second_look(cascade):
    first = cascade[-1].both_looks(MOONS)[0]
    fast = cascade.calibration_([np.log(first)])[:, cascade.threat_].sum(axis=1)
    sent = {
        threshold: ~np.isclose(cascade.set_params(threshold=threshold).threat_score(MOONS), fast)
        for threshold in ("auto", 0.05)
    }
    distances = np.abs(logit(fast) - logit(0.05))
    nearest = distances.argsort()[:50]
    assert sent[0.05][nearest].all()
    assert not sent["auto"][nearest].any()
    assert sent[0.05].mean() < 0.5


def test_a_cascade_is_judged_on_the_decisions_that_it_makes(cascade):
    critical = critical_odds(cascade[-1], MOONS, Scale(cascade.calibration_, cascade.threat_))
    for threshold in (0.03, 0.3, 0.7, 0.95):
        flagged = cascade.set_params(threshold=threshold).predict(MOONS) > 0
        assert_array_equal(flagged, critical >= logit(threshold))


def test_a_cascade_stored_without_held_out_scores_keeps_its_band(cascade):
    scores = cascade.threat_score(MOONS)
    del cascade.held_out_
    assert_array_equal(cascade.set_params(threshold=0.9).threat_score(MOONS), scores)
    with pytest.raises(ValueError, match="this model has none"):
        cascade.set_params(threshold="auto", min_recall=0.9).predict(MOONS)
