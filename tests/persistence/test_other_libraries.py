from copy import deepcopy
from inspect import Parameter, signature

import numpy as np
import pandas as pd
import pytest
import sklearn
from imblearn.combine import SMOTEENN
from imblearn.ensemble import BalancedRandomForestClassifier, EasyEnsembleClassifier
from imblearn.pipeline import make_pipeline
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import loguniform
from sklearn import ensemble, linear_model, model_selection
from sklearn.base import BaseEstimator, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.datasets import make_classification
from sklearn.decomposition import TruncatedSVD
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.feature_extraction.text import HashingVectorizer, TfidfVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV, StratifiedKFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import FeatureUnion
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.utils._testing import assert_allclose_dense_sparse

from skthreat import (
    BTGSelector,
    CascadeClassifier,
    KeywordMatcher,
    NgramClassifier,
    TweetCleaner,
    load,
    make_detector,
    read_manifest,
)
from skthreat.persistence._trust import trust_list, trusted
from tests.persistence.editing import edit_schema, find, unpack
from tests.persistence.systems import NEW_POSTS, labelled_posts

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
POSTS, LABELS = labelled_posts(40)
PAIR = [("linear", LogisticRegression()), ("bayes", GaussianNB())]
SMALL = {"n_estimators": 2, "n_components": 1, "max_iter": 3, "cv": 2}
REQUIRED = {"estimator": LogisticRegression(), "estimators": PAIR, "param_grid": {"C": [1, 2]}}
NOT_FOR_NUMBERS = {
    *("CountVectorizer", "HashingVectorizer", "TfidfVectorizer", "DictVectorizer", "FeatureHasher"),
    *("IsotonicRegression", "KernelCenterer", "LabelBinarizer", "LabelEncoder"),
    *("MultiOutputClassifier", "NearestNeighbors"),
}
F1 = make_scorer(f1_score, pos_label="abuse")


def scores(model, X):
    return model.predict_proba(X) if hasattr(model, "predict_proba") else model.decision_function(X)


def test_every_trusted_name_exists():
    names = [(role, name) for role, modules in trust_list().items() for name in modules]
    assert [name for role, name in names if trusted(role, name) is None] == []


def trusted_estimators():
    kinds = [trusted("classes", name) for name in trust_list()["classes"] if name[0] != "_"]
    for kind in (kind for kind in kinds if issubclass(kind, BaseEstimator)):
        settings = signature(kind).parameters
        small = {key: value for key, value in SMALL.items() if key in settings}
        required = {key for key, setting in settings.items() if setting.default is Parameter.empty}
        if kind.__name__ == "SelfTrainingClassifier":
            required.add("estimator")
        if required <= set(REQUIRED) and kind.__name__ not in NOT_FOR_NUMBERS:
            model = kind(**small, **{key: deepcopy(REQUIRED[key]) for key in required})
            yield make_pipeline(model, GaussianNB()) if hasattr(kind, "fit_resample") else model


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", list(trusted_estimators()), ids=lambda m: type(m).__name__)
def test_every_trusted_estimator_of_numbers(model, reloaded):
    X, y = make_classification(80, 4, n_redundant=0, weights=[0.65], class_sep=0.5, random_state=0)
    X = X - X.min()
    loaded = reloaded(model.fit(X, y))
    names = ("predict_proba", "decision_function", "predict", "transform")
    name = next(name for name in names if hasattr(model, name))
    assert_allclose_dense_sparse(getattr(loaded, name)(X), getattr(model, name)(X))


@pytest.mark.parametrize(
    "model",
    [
        linear_model.SGDClassifier(),
        linear_model.SGDClassifier(loss="log_loss"),
        linear_model.RidgeClassifier(),
        SVC(),
        KNeighborsClassifier(),
        KNeighborsClassifier(algorithm="ball_tree", p=3),
        MLPClassifier((3,), max_iter=2),
        ensemble.RandomForestClassifier(2),
        ensemble.GradientBoostingClassifier(n_estimators=2),
        ensemble.HistGradientBoostingClassifier(max_iter=2, min_samples_leaf=5),
        ensemble.VotingClassifier(PAIR, voting="soft"),
        ensemble.StackingClassifier(PAIR, cv=2),
        BalancedRandomForestClassifier(2),
        EasyEnsembleClassifier(1, ensemble.AdaBoostClassifier(n_estimators=2)),
        OneVsRestClassifier(LinearSVC()),
        CalibratedClassifierCV(LinearSVC(), method="isotonic", cv=2),
        CalibratedClassifierCV(LinearSVC(), method="temperature", cv=2),
        CascadeClassifier(LogisticRegression(), SVC(), budget=0.5),
        make_pipeline(BTGSelector(n_rounds=1), SMOTEENN(random_state=0), GaussianNB()),
    ],
    ids=lambda model: type(model).__name__,
)
def test_models_of_three_classes(model, reloaded):
    X, y = make_classification(90, 6, n_informative=4, n_classes=3, random_state=0)
    model = clone(model).fit(X, y)
    assert_allclose(scores(reloaded(model), X + 0.1), scores(model, X + 0.1), rtol=1e-12)


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(TfidfVectorizer(max_features=9), SelectKBest(chi2, k=5), MultinomialNB()),
        make_pipeline(HashingVectorizer(n_features=64), FunctionTransformer(np.tanh), SVC()),
        make_pipeline(
            TweetCleaner(),
            FeatureUnion([("a", KeywordMatcher()), ("b", TfidfVectorizer()), ("c", "drop")]),
            TruncatedSVD(3),
            LogisticRegression(),
        ),
        CalibratedClassifierCV(make_detector("fast"), cv=2),
        GridSearchCV(NgramClassifier(), {"C": range(1, 3)}, cv=2),
        GridSearchCV(
            make_detector("fast"),
            [{"classify__C": np.array([1.0])}, {"clean": ["passthrough", TweetCleaner()]}],
            scoring={"f1": F1, "auc": "roc_auc"},
            refit="auc",
            cv=StratifiedKFold(2),
        ),
        RandomizedSearchCV(NgramClassifier(), {"C": loguniform(0.1, 10)}, n_iter=2, cv=2),
        model_selection.TunedThresholdClassifierCV(NgramClassifier(), scoring=F1, cv=2),
    ],
    ids=lambda model: type(model).__name__,
)
def test_models_of_posts(model, reloaded, path):
    model = clone(model).fit(POSTS, LABELS)
    loaded = reloaded(model)
    assert_allclose(scores(loaded, NEW_POSTS), scores(model, NEW_POSTS), rtol=1e-12)
    assert repr(loaded.score(POSTS, LABELS)) == repr(model.score(POSTS, LABELS))
    assert read_manifest(path)["classes"] == ["abuse", "ok"]
    if hasattr(model, "cv_results_"):
        tables = [pd.DataFrame(search.cv_results_).astype(str) for search in (loaded, model)]
        pd.testing.assert_frame_equal(*tables)
    assert clone(loaded).fit(POSTS, LABELS).predict(["fool idiot"]).shape == (1,)


def test_our_steps_stay_plain_inside_a_search_whose_best_the_manifest_describes(saved):
    detector = make_detector("fast", pos_label="abuse")
    path = saved(GridSearchCV(detector, {"threshold": [0.25]}, cv=2).fit(POSTS, LABELS))
    assert b"skthreat" not in unpack(path)["steps.skops"]
    manifest = read_manifest(path)
    assert (manifest["estimator"], manifest["threshold"]) == ("GridSearchCV", 0.25)
    assert manifest["steps"] == {"clean": "TweetCleaner", "classify": "NgramClassifier"}


def test_a_frozen_detector(reloaded):
    frozen = FrozenEstimator(make_detector("fast").fit(POSTS, LABELS))
    model = CalibratedClassifierCV(frozen, cv=2).fit(POSTS, LABELS)
    assert_array_equal(reloaded(model).predict_proba(POSTS), model.predict_proba(POSTS))


def test_set_output_and_column_names(reloaded):
    table = pd.DataFrame({"text": ["a fool", "an exploit"], "site": ["x", "y"], "likes": [1, 5]})
    columns = [
        ("words", KeywordMatcher(keywords=["fool"], sparse_output=False), ["text"]),
        ("site", OneHotEncoder(sparse_output=False), ["site"]),
    ]
    model = make_pipeline(ColumnTransformer(columns, remainder="passthrough"), StandardScaler())
    model.set_output(transform="pandas").fit(table)
    pd.testing.assert_frame_equal(reloaded(model).transform(table), model.transform(table))


def test_metadata_requests(reloaded):
    with sklearn.config_context(enable_metadata_routing=True):
        model = NgramClassifier().set_fit_request(sample_weight="trust")
        requests = reloaded(model).get_metadata_routing().fit.requests
    assert requests["sample_weight"] == "trust"


def test_a_step_from_another_scikit_learn_warns(saved):
    def age(schema):
        find(schema, "_sklearn_version")["_sklearn_version"]["content"] = '"1.0"'

    with pytest.warns(InconsistentVersionWarning, match="1.0"):
        load(edit_schema(saved(LogisticRegression()), age))
