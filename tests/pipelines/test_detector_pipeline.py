import pickle

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import RandomOverSampler
from imblearn.pipeline import Pipeline
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit
from sklearn import config_context
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import LinearSVC

from skthreat import CascadeClassifier, DetectorPipeline, make_detector
from skthreat.datasets import load_sample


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

    def get_feature_names_out(self, names=None):
        return np.asarray(self.seen_.columns)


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


@pytest.mark.parametrize("nest", [lambda step: step, make_pipeline])
def test_refit_fast_shows_all_rows_to_the_fast_tier_alone(nest):
    cascade = CascadeClassifier(*(make_pipeline(Spy(), LogisticRegression()) for _ in range(2)))
    detector(last=nest(cascade), refit="fast").fit(*make_data(1000)[:2])
    assert len(cascade.fast_[0].seen_) == 1000
    assert len(cascade.accurate_[0].seen_) in (900, 901)


def test_a_small_set_keeps_all_its_rows_and_is_calibrated_out_of_fold():
    X, y, _ = make_data(150)
    model = detector(last=LogisticRegression(C=0.05)).fit(X, y)
    assert_allclose(model[-1].coef_, LogisticRegression(C=0.05).fit(X, y).coef_)
    assert len(model.held_out_) == 150
    X, y, _ = make_data(20000, seed=1)
    assert f1_score(y, model[-1].predict(X)) < 0.1
    assert f1_score(y, model.predict(X)) > 0.45


def test_with_no_validation_the_classifiers_own_probabilities_stand():
    X, y, _ = make_data(1000)
    model = detector(validation_fraction=0).fit(X, y)
    assert model.threshold_ == 0.5
    assert_allclose(model.predict_proba(X), LogisticRegression().fit(X, y).predict_proba(X))


@pytest.mark.parametrize(
    "last", [LogisticRegression(), CascadeClassifier(GaussianNB(), LinearSVC())]
)
def test_twenty_threats_in_twenty_thousand_are_found(last):
    def rare(seed, n_rows):
        y = np.arange(n_rows) % 1000 == 0
        return np.random.RandomState(seed).normal(size=(n_rows, 2)) + np.outer(y, [3, 0]), y

    X, y = rare(1, 200_000)
    best = max(f1_score(y, X[:, 0] > cut) for cut in np.arange(2.5, 4.5, 0.1))
    assert f1_score(y, detector(last=last).fit(*rare(0, 20_000)).predict(X)) > best - 0.08


def test_a_cascade_that_holds_out_its_own_rows_gives_the_threshold():
    X, y, _ = make_data(3000)
    model = detector(last=CascadeClassifier(GaussianNB(), LinearSVC()), validation_fraction=0)
    assert model.fit(X, y).threshold_ < 0.45
    assert_array_equal(model.predict(X), model[-1].predict(X))


def test_groups_are_held_out_whole():
    X, y, _ = make_data(2000)
    X[:, 1] = authors = np.arange(2000) % 50
    spy = detector(("spy", Spy())).fit(X, y, groups=[f"author {n}" for n in authors])["spy"]
    assert 100 <= len(spy.held_) <= 400
    assert not set(spy.held_[:, 1]) & set(spy.seen_[:, 1])


def test_the_users_own_rows_are_calibrated_on_and_never_trained_on():
    (X, y, _), (X_val, _, truth) = make_data(2000), make_data(20000, seed=1)
    newer = expit(logit(truth) + 2)
    y_val = np.random.RandomState(2).rand(len(newer)) < newer
    model = detector(("spy", Spy()), refit=True).fit(X, y, X_val=X_val, y_val=y_val)
    assert_array_equal(model["spy"].seen_, X)
    assert_array_equal(model["spy"].held_, X_val)
    assert np.abs(model.threat_score(X_val) - newer).mean() < 0.03
    with pytest.raises(ValueError, match="go together"):
        model.fit(X, y, X_val=X_val)
    with pytest.raises(ValueError, match="both threats and harmless"):
        model.fit(X, y, X_val=X_val, y_val=0 * y_val)


class CrossFitted(Spy):
    def fit_transform(self, X, y, **params):
        self.fit(X, y, **params).crossed_ = True
        return X


@pytest.mark.parametrize("output", ["default", "pandas"])
def test_every_branch_gets_its_own_columns_of_the_held_out_rows_and_fit_transform(output):
    X, y, _ = make_data(1000)
    X = pd.DataFrame(X, columns=["a", "b"]).assign(c=np.arange(1000.0), kind=y.astype(str))
    named = FunctionTransformer(feature_names_out="one-to-one")
    branches = [
        ("a", make_pipeline(named, make_union(CrossFitted(), StandardScaler())), ["a"]),
        ("b", Spy(), make_column_selector("^b")),
        ("kind", "drop", ["kind"]),
    ]
    columns = ColumnTransformer(branches, remainder=Spy()).set_output(transform=output)
    model = detector(("columns", columns)).fit(X, y)
    fitted = columns.named_transformers_
    inner = fitted["a"][-1].transformer_list[0][1]
    held = X.loc[fitted["remainder"].held_.index]
    assert len(held) == 100
    assert inner.crossed_
    assert_array_equal(inner.held_, held[["a"]])
    assert_array_equal(fitted["b"].held_, held[["b"]])
    assert columns.transformers == branches
    assert type(columns.remainder) is Spy
    assert pickle.loads(pickle.dumps(model)).score(X, y) > 0.8


def test_metadata_routing_brings_weights_and_groups():
    X, y, _ = make_data(1000)
    weights, groups = np.where(y, 5.0, 1.0), np.arange(1000) // 10
    expected = detector().fit(X, y, weights, groups=groups).predict_proba(X)
    with config_context(enable_metadata_routing=True):
        search = GridSearchCV(detector().set_fit_request(groups=True), {}, cv=2)
        search.fit(X, y, sample_weight=weights, groups=groups)
    assert_allclose(search.predict_proba(X), expected)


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


@pytest.mark.parametrize("fraction", [0.1, 0.5])  # Folds, and one hold-out.
def test_picked_posts_change_no_score_and_count_toward_no_target(fraction):
    posts = load_sample()[::2]
    texts, labels = posts["text"], posts["label"].eq("threat").to_numpy()
    picked = labels & (np.arange(len(labels)) % 4 > 0)
    model = make_detector("fast", random_state=0).set_params(validation_fraction=fraction)
    plain, told = clone(model).fit(texts, labels), clone(model).fit(texts, labels, picked=picked)
    assert np.array_equal(told.predict_proba(texts), plain.predict_proba(texts))
    assert told.threshold_ == plain.threshold_
    assert told.held_out_.alarms[-1] == pytest.approx(plain.held_out_.alarms[-1])
    assert 0 < told.held_out_.hits[-1] < plain.held_out_.hits[-1] / 2
    with pytest.raises(ValueError, match="True or False for each post"):
        model.fit(texts, labels, picked=[3, 5])
