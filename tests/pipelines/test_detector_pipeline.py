import numpy as np
import pytest
from imblearn.over_sampling import RandomOverSampler
from imblearn.pipeline import Pipeline
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import LinearSVC

from skthreat import CascadeClassifier, DetectorPipeline


def make_data(n_rows, seed=0):
    """A rare class, whose true probability is known."""
    rng = np.random.RandomState(seed)
    X = rng.normal(size=(n_rows, 2))
    truth = expit(2 * X[:, 0] - 3)
    return X, (rng.rand(n_rows) < truth).astype(int), truth


def detector(*steps, last=None, **settings):
    steps = [*steps, ("last", LogisticRegression() if last is None else last)]
    return DetectorPipeline(steps, random_state=0, **settings)


class Spy(TransformerMixin, BaseEstimator):
    def fit(self, X, y, X_val=None, y_val=None):
        self.seen_, self.held_, self.held_labels_ = X, X_val, y_val
        return self

    def transform(self, X):
        return X


@pytest.mark.parametrize("last", [LogisticRegression(), LinearSVC()])
def test_scores_and_threshold_are_right_behind_a_sampler(last):
    model = detector(("sample", RandomOverSampler(random_state=0)), last=last)
    model.fit(*make_data(20000)[:2])
    X, y, truth = make_data(50000, seed=1)
    assert np.abs(model.threat_score(X) - truth).mean() < 0.01
    best = max(f1_score(y, truth > cut, average="macro") for cut in np.arange(0.1, 0.9, 0.05))
    assert f1_score(y, model.predict(X), average="macro") > best - 0.003
    assert_array_equal(model.predict(X), model.threat_score(X) >= model.threshold_)
    assert_array_equal(model.set_params(threshold=0.9).predict(X), model.threat_score(X) >= 0.9)


def test_held_out_rows_skip_every_fit_and_sampler_but_reach_nested_steps():
    X, y = np.arange(1000.0)[:, np.newaxis], (np.arange(1000) >= 900).astype(int)
    nested = make_union(make_pipeline(FunctionTransformer(np.negative), Spy()))
    model = detector(("first", Spy()), ("sample", RandomOverSampler()), ("nested", nested)).fit(
        X, y
    )
    first, inner = model["first"], nested.transformer_list[0][1][-1]
    assert sorted([*first.seen_[:, 0], *first.held_[:, 0]]) == X[:, 0].tolist()
    assert np.bincount(first.held_labels_).tolist() == [90, 10]
    assert np.ptp(first.held_[first.held_labels_ == 0]) > 500
    assert_array_equal(inner.held_, -first.held_)
    assert set(-inner.seen_[:, 0]) == set(first.seen_[:, 0])


def test_refit_ends_on_all_rows():
    X, y, _ = make_data(1000)
    assert len(detector(("spy", Spy()), refit=True).fit(X, y)["spy"].seen_) == 1000


def test_refit_fast_shows_all_rows_to_the_fast_tier_alone():
    tiers = [make_pipeline(Spy(), LogisticRegression()) for _ in range(2)]
    model = detector(last=CascadeClassifier(*tiers), refit="fast").fit(*make_data(1000)[:2])
    assert len(model[-1].fast_[0].seen_) == 1000
    assert len(model[-1].accurate_[0].seen_) in (900, 901)


def test_a_small_set_keeps_all_its_rows_and_a_fixed_threshold():
    X, y, _ = make_data(100)
    model = detector().fit(X, y)
    assert model.threshold_ == 0.5
    assert_allclose(model.predict_proba(X), LogisticRegression().fit(X, y).predict_proba(X))


def test_scores_are_about_pos_label_and_not_the_second_class():
    X, y, _ = make_data(2000)
    words = np.array(["ok", "abuse"])[y]
    model = detector(pos_label="abuse").fit(X, words)
    assert_array_equal(model.threat_score(X), model.predict_proba(X)[:, 0])
    assert_array_equal(model.predict(X) == "abuse", model.threat_score(X) >= model.threshold_)
    assert model.threshold_ < 0.45
    assert_array_equal(detector().fit(X, y == 1).threat_, [False, True])

    unknown = detector().fit(X, words)
    assert_array_equal(unknown.predict(X), model.predict(X))
    with pytest.raises(ValueError, match=r"\['abuse', 'ok'\] are the threat.*pos_label="):
        unknown.threat_score(X)


def test_several_threat_labels_add_up():
    X, y, _ = make_data(2000)
    words = np.where(y, np.where(X[:, 1] > 0, "hate", "spam"), "ok")
    model = detector(pos_label=["hate", "spam"]).fit(X, words)
    assert_allclose(model.threat_score(X), 1 - model.predict_proba(X)[:, 1])
    assert_array_equal(model.predict(X) != "ok", model.threat_score(X) >= model.threshold_)
    assert set(model.predict(X)) == {"hate", "ok", "spam"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"pos_label": "Abuse"}, r"names \['Abuse'\], but the labels are \['abuse', 'ok'\]"),
        ({"pos_label": ["abuse", "ok"]}, "not all of them"),
        ({"threshold": 0.7}, "A threshold needs to know"),
    ],
)
def test_a_wrong_threat_is_refused_before_any_step(settings, message):
    model = detector(("spy", Spy()), **settings)
    with pytest.raises(ValueError, match=message):
        model.fit(np.eye(2), ["abuse", "ok"])
    assert not hasattr(model["spy"], "seen_")


def test_row_parameters_follow_the_split_and_stop_at_a_sampler():
    X, y, _ = make_data(1000)
    weights = np.where(y, 5.0, 1.0)
    plain, named = detector().fit(X, y, weights), detector().fit(X, y, last__sample_weight=weights)
    assert_allclose(plain[-1].coef_, named[-1].coef_)
    with pytest.raises(ValueError, match="the sampler 'sample'"):
        detector(("sample", RandomOverSampler())).fit(X, y, sample_weight=weights)


def test_slices_and_memory_work_as_in_any_pipeline(tmp_path):
    X, y, _ = make_data(1000)
    model = detector(("scale", StandardScaler()), memory=str(tmp_path)).fit(X, y)
    assert type(model[:-1]) is Pipeline
    assert_allclose(model[:-1].transform(X), model["scale"].transform(X))
    assert_array_equal(clone(model).fit(X, y).predict_proba(X), model.predict_proba(X))
    assert not hasattr(model, "decision_function")


@pytest.mark.parametrize("early_stopping", ["auto", False, True])
def test_scikit_learns_own_classifier_with_x_val(early_stopping):
    X, y, _ = make_data(1000)
    last = HistGradientBoostingClassifier(max_iter=10, early_stopping=early_stopping)
    assert detector(last=last).fit(X, y).score(X, y) > 0.85
