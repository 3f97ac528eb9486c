import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import LinearSVC

from skthreat import (
    BTGSelector,
    CascadeClassifier,
    DetectorPipeline,
    JaccardNeighbourAugmenter,
    SafeSMOTEENN,
    TweetCleaner,
    make_detector,
)
from skthreat.inspection import explain, explain_features
from skthreat.inspection._words import Words
from skthreat.scoring import load_model
from tests.checkpoints import write_checkpoint
from tests.posts import make_posts


def words_model(last=None):
    return make_pipeline(CountVectorizer(), LogisticRegression() if last is None else last)


def coefficients(linear):
    return pd.Series(linear[-1].coef_[0], linear[0].get_feature_names_out())


@pytest.fixture
def batches(linear, monkeypatch):
    seen, transform = [], linear[0].transform
    monkeypatch.setitem(vars(linear[0]), "transform", lambda X: seen.append(X) or transform(X))
    return seen


@pytest.mark.parametrize("post", ["Attackers had LUNCH, attackers had malware today", "Malware"])
def test_the_weights_of_a_linear_model_are_its_coefficients(linear, post):
    explanation = explain(linear, post)
    true = coefficients(linear).reindex(explanation.weights.index, fill_value=0)
    np.testing.assert_allclose(explanation.weights, true, atol=0.06)
    assert explanation.weights.is_monotonic_decreasing
    assert explanation.fidelity > 0.99
    assert explanation.score == pytest.approx(linear.predict_proba([post])[0, 1])


def test_a_long_post_is_weighed_in_passages_in_one_batch_within_the_budget(linear, batches):
    true = coefficients(linear)
    true = true[true.index.str.fullmatch("[a-z]{3,6}")].sample(400, random_state=0)
    explanation = explain(linear, " ".join(true.index), budget=16_000)
    assert explanation.n_passages > 1
    assert np.corrcoef(explanation.weights[true.index], true)[0, 1] > 0.95
    assert [len(batch) for batch in batches] == [explanation.n_samples]
    assert sum(len(text.split()) + 2 for text in batches[0][1:]) <= 16_100


@pytest.mark.parametrize(
    "post", ["x" * 100_000, "a " * 50_000, "!?" * 20_000, "a" + " " * 9999 + "b"]
)
def test_no_post_is_read_much_beyond_the_budget(linear, batches, post):
    explain(linear, post, budget=16_000)
    assert sum(map(len, batches[0])) <= max(6 * len(post), 100_000)


def test_deleting_the_first_words_lowers_the_score_far_more_than_random_ones(sample):
    old, new = sample[:300], sample[300:]
    model = make_detector("fast", pos_label="threat", random_state=0).fit(old["text"], old["label"])
    rng, drops = np.random.RandomState(0), []
    for post in new["text"][model.predict(new["text"]) == "threat"][:20]:
        found = explain(model, post, budget=5000)
        choices = found.weights.index[:3], rng.choice(found.weights.index, 3, replace=False)
        drops.append(found.score - model.threat_score([found.without(words) for words in choices]))
    ranked, random = np.mean(drops, axis=0)
    assert ranked > max(4 * random, 0.2)


def test_weights_land_on_the_words_as_written(detector):
    explanation = explain(detector, "so, r4ns0mware… https://t.co/x1")
    assert explanation.weights.idxmax() == "r4ns0mware"
    assert explanation.without("R4NS0MWARE") == "so, … https://t.co/x1"


def test_it_is_deterministic_and_leaves_the_global_seed_alone(detector):
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    post = "A new flaw lets attackers run code on the mail server today"
    first, again, other = (explain(detector, post, **s) for s in ({}, {}, {"random_state": None}))
    assert first.weights.equals(again.weights)
    assert not first.weights.equals(other.weights)
    assert (np.random.get_state()[1] == before).all()  # noqa: NPY002


@pytest.mark.parametrize(
    "model",
    [
        words_model(LinearSVC()),
        words_model(RandomForestClassifier(20, random_state=0)),
        GridSearchCV(words_model(), {"logisticregression__C": [1, 10]}, cv=2),
        CalibratedClassifierCV(words_model(LinearSVC()), cv=2),
        CascadeClassifier(words_model(), words_model(LinearSVC()), budget=0.5),
        DetectorPipeline([("words", CountVectorizer()), ("svm", LinearSVC())]),
    ],
    ids=["svm", "forest", "search", "calibrated", "cascade", "detector"],
)
def test_any_model_points_at_the_telling_word(model):
    explanation = explain(model.fit(*make_posts()), "they said FOOL again")
    assert (explanation.prediction, explanation.labels) == (1, [1])
    assert explanation.weights.idxmax() == "fool"
    assert explanation.weights["fool"] > 3 * explanation.weights.iloc[1:].abs().max()


def test_without_a_plain_threat_the_predicted_class_is_explained_and_any_can_be_named():
    posts, codes = make_posts(n_classes=3)
    model = words_model().fit(posts, np.array(["Chat", "Rude", "Tech"])[codes])
    post = "fool idiot with malware"
    assert explain(model, post).labels == ["Rude"]
    tech = explain(model, post, label="tech")
    assert (tech.prediction, tech.labels, tech.weights.idxmax()) == ("Rude", ["Tech"], "malware")
    both = explain(model, post, label="rude,tech")
    assert both.score == pytest.approx(model.predict_proba([post])[0, 1:].sum())


def test_the_harmless_class_gets_the_opposite_weights(detector):
    threat, ok = (explain(detector, "malware for lunch", label=name) for name in ("threat", "ok"))
    np.testing.assert_allclose(ok.weights[threat.weights.index], -threat.weights, atol=1e-6)


def test_a_published_multi_label_classifier(tmp_path):
    kind = {"problem_type": "multi_label_classification"}
    model = load_model(f"hf:{write_checkpoint(tmp_path, labels=['toxic', 'insult'], **kind)}")
    probabilities = model.predict_proba(["you fool"])[0]
    for label, score in [(None, max), (["toxic", "insult"], max), ("insult", lambda p: p[1])]:
        assert explain(model, "you fool", label=label).score == pytest.approx(score(probabilities))


def test_the_nearest_training_posts_are_found_behind_the_cleaner():
    model = make_pipeline(
        TweetCleaner(lowercase=True),
        JaccardNeighbourAugmenter(n_neighbours=1),
        FunctionTransformer(lambda table: table["post"]),
        words_model(),
    ).fit(["You FOOL", "you are kind", "nice day"], [1, 0, 0])
    explanation = explain(FrozenEstimator(model), "YOU utter fool")
    texts, shares = zip(*explanation.neighbours, strict=True)
    assert (texts, shares) == (("you fool", "you are kind"), pytest.approx((2 / 3, 1 / 5)))
    assert "you are kind" in explanation.to_text()
    assert "you are kind" in explanation.to_html()


def test_unknown_words_get_no_weight(linear):
    explanation = explain(linear, "qqq zzz")
    assert not explanation.weights.any()
    assert "No word moves the score." in str(explanation)


@pytest.mark.parametrize(
    ("text", "options", "error", "message"),
    [
        (["a post"], {}, TypeError, "one post as a string, got list"),
        (" \n", {}, ValueError, "post is empty"),
        ("a" * 100_001, {}, ValueError, "limit for an explanation is 100,000"),
        ("a", {"label": "spam"}, ValueError, 'no class "spam".*"ok", "threat"'),
        ("a", {"label": ["ok", "threat"]}, ValueError, "all classes together"),
        ("a", {"budget": 0}, ValueError, "budget"),
    ],
    ids=range(6),
)
def test_mistakes_are_named(detector, text, options, error, message):
    with pytest.raises(error, match=message):
        explain(detector, text, **options)


def test_a_model_must_be_fitted_and_read_posts():
    with pytest.raises(NotFittedError):
        explain(make_detector("fast"), "a")
    for classifier in (LogisticRegression(), LinearSVC()):
        with pytest.raises(ValueError, match="takes a table of features"):
            explain(classifier.fit([[0], [1]], [0, 1]), "a")


def test_what_counts_as_a_word():
    words = Words("@Ann don't f**k w/ CVE-2021-1,ok?!!! 👩‍💻&#128514; 你好 नमस्ते http://a.b/c")
    assert words.vocabulary.tolist() == [
        *["@ann", "don't", "f**k", "w", "/", "cve-2021-1", ",", "ok", "?", "!!!", "👩‍💻"],
        *["&#128514;", "你", "好", "नमस्ते", "http://a.b/c"],
    ]


@settings(max_examples=40)
@given(st.text(st.characters(codec=None) | st.sampled_from("ab .!*\n\ud83d"), max_size=30))
def test_the_pieces_are_the_whole_post(linear, text):
    explanation = explain(linear, post := f"malware {text}", budget=200)
    assert "".join(piece for piece, _ in explanation.pieces()) == post
    assert "".join(explanation.without([]).split()) == "".join(post.split())
    assert explanation.to_html().encode()
    assert explanation.to_text().encode()


@pytest.mark.parametrize("dense", [False, True])
def test_a_features_weight_is_its_coefficient_times_its_distance_from_the_mean(sample, dense):
    table = [FunctionTransformer(lambda X: X.toarray()), StandardScaler()] if dense else []
    select = SelectKBest(k=30).set_output(transform="pandas" if dense else "default")
    model = make_pipeline(CountVectorizer(), *table, select, LogisticRegression(C=0.1))
    model.fit(sample["text"], sample["label"])
    post = "Attackers use malware and ransomware"
    explanation = explain_features(model, post, sample["text"])
    values, usual = (
        np.asarray(model[:-1].transform(X).mean(axis=0)) for X in ([post], sample["text"])
    )
    true = model[-1].coef_[0] * (values - usual).ravel()
    names = select.get_feature_names_out(None if dense else model[0].get_feature_names_out())
    np.testing.assert_allclose(explanation.weights[names], true, atol=0.02)
    assert post in explanation.to_html()


def test_features_are_weighed_behind_the_detectors_sampler_and_calibration():
    posts, labels = make_posts(400)
    steps = [
        ("words", CountVectorizer()),
        ("dense", FunctionTransformer(lambda X: X.toarray(), feature_names_out="one-to-one")),
        ("select", BTGSelector(n_rounds=3, random_state=0)),
        ("resample", SafeSMOTEENN(random_state=0)),
        ("classify", LogisticRegression()),
    ]
    model = DetectorPipeline(steps, random_state=0).fit(posts, labels)
    explanation = explain_features(model, "fool idiot loser today", posts)
    assert explanation.score == pytest.approx(model.threat_score([explanation.text])[0])
    assert explanation.weights.idxmax() in {"fool", "idiot", "loser"}
    assert list(model.named_steps) == [name for name, _ in steps]


def test_features_need_a_selector(detector):
    with pytest.raises(ValueError, match="has no feature selector"):
        explain_features(detector, "a post", ["another"])
