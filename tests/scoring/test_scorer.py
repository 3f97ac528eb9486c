import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from skthreat import make_detector
from skthreat.scoring import PostScorer, load_model
from tests.checkpoints import write_checkpoint
from tests.posts import make_posts

NEW = [*make_posts(30, 3, seed=1)[0], "nice fool", "thanks exploit idiot", "the", ""]


def fitted(model, names):
    posts, codes = make_posts(200, len(names))
    return model.fit(posts, np.array(names)[codes])


def plain(classifier):
    return make_pipeline(TfidfVectorizer(), classifier)


def test_several_threats_are_summed_and_each_class_has_a_score():
    model = fitted(make_detector("fast", pos_label=["abuse", "cyber"]), ["ok", "abuse", "cyber"])
    results = PostScorer(model)(NEW)
    assert list(results) == ["prediction", "score", "score_abuse", "score_cyber", "score_ok"]
    assert results["prediction"].tolist() == model.predict(NEW).tolist()
    assert results["score"] == pytest.approx(model.threat_score(NEW))
    assert results["score_ok"] == pytest.approx(1 - results["score"])


@pytest.mark.parametrize("model", [make_detector("fast"), plain(LogisticRegression())])
def test_the_threat_need_not_be_the_second_class(model):
    results = PostScorer(fitted(model, ["ok", "abuse"]))(["you fool", "nice lunch"])
    assert results["prediction"].tolist() == ["abuse", "ok"]
    assert results["score"][0] > 0.5 > results["score"][1]


def test_an_unknown_threat_is_asked_for():
    model = fitted(plain(LogisticRegression()), ["red", "blue"])
    with pytest.raises(ValueError, match="--positive"):
        PostScorer(model)
    scores = PostScorer(model, positive="Blue")(NEW)["score"]
    assert scores == pytest.approx(model.predict_proba(NEW)[:, 0])


def test_a_detectors_threat_cannot_be_turned_round(detector):
    with pytest.raises(ValueError, match='tuned with "1" as the threat'):
        PostScorer(detector, positive=0)


@pytest.mark.parametrize("threshold", [0.02, 0.98])
def test_a_threshold_moves_the_predictions_and_leaves_the_model(detector, threshold):
    for model in [detector, fitted(plain(LogisticRegression(C=30)), [0, 1])]:
        results = PostScorer(model, threshold=threshold)(NEW)
        assert results["prediction"].tolist() == (results["score"] >= threshold).tolist()
        assert results["prediction"].tolist() != model.predict(NEW).tolist()
    assert detector.threshold == "auto"


def test_a_search_over_a_threshold_classifier_predicts_as_it_does():
    model = plain(FixedThresholdClassifier(LogisticRegression(), threshold=0.05))
    search = fitted(GridSearchCV(model, {}, cv=2), [0, 1])
    assert PostScorer(search)(NEW)["prediction"].tolist() == search.predict(NEW).tolist()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (plain(LinearSVC()), "gives no probabilities"),
        (make_detector("fast"), "not fitted"),
        (LogisticRegression().fit([[0], [1]], [0, 1]), "and not posts"),
    ],
)
def test_a_model_that_cannot_score_is_refused(model, message):
    with pytest.raises(ValueError, match=message):
        PostScorer(model)


def test_a_published_classifiers_threat_comes_from_its_labels(tmp_path):
    folder = write_checkpoint(tmp_path / "plain", labels=["toxic", "non-toxic"])
    assert PostScorer(load_model(f"hf:{folder}")).threats == ["toxic"]
    folder = write_checkpoint(tmp_path / "unclear", labels=["LABEL_0", "LABEL_1"])
    with pytest.warns(UserWarning, match='Taking "LABEL_1"'):
        assert PostScorer(load_model(f"hf:{folder}")).threats == ["LABEL_1"]
    assert PostScorer(load_model(f"hf:{folder}", positive="label_0")).threats == ["LABEL_0"]


def test_a_multi_label_classifier_scores_its_likeliest_threat(tmp_path):
    labels = ["insult", "threat", "joke"]
    write_checkpoint(tmp_path, labels=labels, problem_type="multi_label_classification")
    model = load_model(f"hf:{tmp_path}", positive="insult,threat")
    rows = model.predict_proba(NEW)[:, :2].tolist()
    threshold = float(np.median([max(row) for row in rows]))
    results = PostScorer(model, threshold=threshold)(NEW)
    assert results["score"].tolist() == [max(row) for row in rows]
    assert results["prediction"].tolist() == [
        labels[row.index(max(row))] if max(row) >= threshold else "none" for row in rows
    ]
    assert "score_joke" in results
