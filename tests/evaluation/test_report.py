import re
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import calibration_curve

from skthreat.evaluation.report import evaluate
from skthreat.evaluation.report._bootstrap import bootstrap
from skthreat.evaluation.report._outcomes import Outcomes
from skthreat.scoring import load_model
from tests.checkpoints import write_checkpoint
from tests.inspection.pages import MARKUP, Page


class Reader(ClassifierMixin, BaseEstimator):
    """Gives the last class the score that a post spells out, as in "p250" for 0.25."""

    def __init__(self, classes=(0, 1)):
        self.classes = classes

    def fit(self):
        self.classes_ = np.array(self.classes)
        return self

    def predict_proba(self, X):
        found = [re.search(r"p(\d{3})", text) for text in X]
        scores = np.array([int(match[1]) / 1000 if match else 0.5 for match in found])
        middle = np.zeros((len(X), len(self.classes) - 2))
        return np.column_stack([1 - scores, middle, scores])


def make_posts(n=300):
    rng = np.random.RandomState(0)
    scores = rng.randint(1, 500, n) * 2 - 1
    posts = [f"p{score:03} n{row}" for row, score in enumerate(scores)]
    return np.array(posts, dtype=object), (rng.rand(n) < scores / 1000).astype(int), scores / 1000


POSTS, LABELS, SCORES = make_posts()
MODEL = Reader().fit()
FOUR = ["p900 a", "p800 b", "p200 c", "p700 d"]


def test_the_tables_agree_with_scikit_learn():
    report = evaluate(MODEL, POSTS, LABELS, threshold=0.35)
    np.testing.assert_array_equal(report.confusion, metrics.confusion_matrix(LABELS, SCORES > 0.35))
    for row in report.thresholds.itertuples():
        wanted = metrics.precision_recall_fscore_support(
            LABELS, row.Index <= SCORES, average="binary"
        )
        assert (row.precision, row.recall, row.f1) == pytest.approx(wanted[:3])
    assert report.thresholds.loc[0.35, "recall"] == report.scores.recall.value
    area = report.curve["precision"] @ np.diff(report.curve["recall"], prepend=0)
    assert area == pytest.approx(metrics.average_precision_score(LABELS, SCORES))
    curve = calibration_curve(LABELS, SCORES, n_bins=10)
    np.testing.assert_allclose(report.calibration[["share", "score"]].T, curve)


def test_the_bootstrap_agrees_with_drawing_groups_one_by_one():
    rng = np.random.RandomState(0)
    truth = rng.randint(3, size=100)
    predicted = np.where(rng.rand(100) < 0.6, truth, rng.randint(3, size=100))
    score, groups = (predicted > 0) + rng.rand(100), np.arange(100).repeat(rng.randint(1, 9, 100))
    outcomes = Outcomes(np.arange(3), np.arange(3) > 0, truth, predicted, score)[groups]
    found = bootstrap(outcomes, outcomes.scores(), groups, rng)

    def resample():
        weights = np.bincount(rng.randint(100, size=100), minlength=100) * np.bincount(groups)
        return {
            "recall": np.average(predicted[truth > 0] > 0, weights=weights[truth > 0]),
            "macro_f1": metrics.f1_score(truth, predicted, average="macro", sample_weight=weights),
            "mcc": metrics.matthews_corrcoef(truth, predicted, sample_weight=weights),
            "average_precision": metrics.average_precision_score(
                truth > 0, score, sample_weight=weights
            ),
        }

    wanted = pd.DataFrame([resample() for _ in range(300)]).quantile([0.025, 0.975]).T
    np.testing.assert_allclose(found.loc[wanted.index, ["low", "high"]], wanted, atol=0.03)


def test_copies_do_not_narrow_the_intervals_but_new_posts_do():
    files = [(POSTS, LABELS), (POSTS.repeat(10), LABELS.repeat(10)), make_posts(3000)[:2]]
    reports = [evaluate(MODEL, *file) for file in files]
    once, copied, more = (report.intervals["high"] - report.intervals["low"] for report in reports)
    np.testing.assert_allclose(copied, once, rtol=0.15)
    np.testing.assert_allclose(more, once / 10**0.5, rtol=0.25)
    assert np.diff(reports[1].scores.recall.interval) == pytest.approx(copied["recall"])


def test_no_mistakes_is_not_certainty():
    intervals = evaluate(MODEL, ["p900 a", "p800 b", "p100 c"], [1, 1, 0]).intervals
    assert intervals.loc["recall", "low"] < 0.5
    assert np.isnan(intervals.loc["macro_f1", "low"])


def test_live_precision_is_that_of_a_file_with_that_share_of_threats():
    weights = np.where(LABELS, 0.02 / LABELS.sum(), 0.98 / (1 - LABELS).sum())
    wanted = metrics.precision_score(LABELS, SCORES > 0.5, sample_weight=weights)
    report = evaluate(MODEL, POSTS, LABELS, prevalence=0.02)
    value, low, high = report.intervals.loc["live_precision"]
    assert low < value < high
    assert [value, report.thresholds.loc[0.5, "live_precision"]] == pytest.approx([wanted] * 2)


def test_duplicates_and_the_scores_without_them():
    posts = ["p900 seen it", "RT @a: P900 p900 seen it!", "p900 seen it", "p100 new", "p800 also"]
    found = evaluate(MODEL, posts, [1, 1, 0, 1, 1], train_texts=["p900 SEEN it"]).duplicates
    assert (found.n_repeats, found.n_disputed, found.n_in_training) == (2, 1, 3)
    assert found.largest.to_numpy().tolist() == [["p900 seen it", 3]]
    assert (found.scores_once.recall, found.scores_unseen.recall) == ((2, 3), (1, 2))
    assert "say nothing about new posts" in evaluate(
        MODEL, posts, [1, 1, 0, 1, 1], train_texts=posts
    ).to_html(n_mistakes=0)


@pytest.mark.parametrize(
    ("classes", "labels", "settings", "compared"),
    [
        ((0, 1), ["1", "1.0", " 1", "0"], {}, [0, 1]),
        ((0, 1), [True, True, True, False], {}, [0, 1]),
        (("0", "1"), [1, 1, 1, 0], {}, ["0", "1"]),
        ((False, True), ["yes", "YES", "yes", "no"], {}, [False, True]),
        (("ok", "abuse"), ["Abuse", "ABUSE ", "abuse", "OK"], {}, ["ok", "abuse"]),
        (("ok", "abuse"), [1, 1, 1, 0], {}, ["ok", "abuse"]),
        ((0, 1), ["hate", "offensive", "hate", "neither"], {}, [0, 1]),
        ((0, 1), ["A", "A", "C", "B"], {"threat_label": "a,c"}, [0, 1]),
        ((0, 1), [0, 0, 0, 1], {"threat_label": 0}, [0, 1]),
        (("x", "y"), ["Y", "y", "y", "X"], {"positive": "y"}, ["x", "y"]),
        (("ok", "spam", "hate"), ["hate", "spam", "hate", "ok"], {}, ["ok", "spam", "hate"]),
        (("ok", "spam", "hate"), [1, 1, 1, 0], {}, ["harmless", "threat"]),
        ((0, 1, 2), [1, 1, 1, 0], {"positive": [1, 2]}, ["harmless", "threat"]),
    ],
)
def test_labels_in_any_spelling_give_the_same_scores(classes, labels, settings, compared):
    report = evaluate(Reader(classes).fit(), FOUR, labels, **settings)
    assert (report.scores.recall, report.scores.false_alarms) == ((2, 3), (1, 1))
    assert report.confusion.index.tolist() == compared


@pytest.mark.parametrize(
    ("classes", "labels", "settings", "message"),
    [
        ((0, 1), ["A", "A", "B", "B"], {}, 'whether the label "A" is a threat.*--threat-label'),
        ((0, 1), [0, 1, 2, 2], {}, 'whether the label "2" is a threat'),
        ((0, 1, 2), [0, 1, 1, 0], {"positive": [0, 1]}, 'whether the label "0" is a threat'),
        ((1, 2), [0, 1, 1, 0], {"positive": 2}, 'whether the label "1" is a threat'),
        ((0, 1), ["A", "A", "B", "B"], {"threat_label": "C"}, 'No post has the label "c"'),
        ((0, 1), ["A", "A", "B", "B"], {"positive": "A"}, "file's own with --threat-label"),
        ((0, 1), [0, 1], {}, "a value for each of 4 posts"),
        ((0, 1), [0, 1, 1, 0], {"groups": ["en"]}, "a value for each of 4 posts"),
        ((0, 1), [0, 1, 1, 0], {"prevalence": 2}, "prevalence.* is a share"),
    ],
)
def test_what_is_not_plain_is_refused(classes, labels, settings, message):
    with pytest.raises(ValueError, match=message):
        evaluate(Reader(classes).fit(), FOUR, labels, **settings)


@pytest.mark.parametrize(("label", "rate"), [(1, "recall"), (0, "false_alarms")])
@pytest.mark.parametrize("posts", [FOUR, FOUR[:1]])
@pytest.mark.filterwarnings("error")
def test_one_class_measures_one_thing(label, rate, posts):
    report = evaluate(MODEL, posts, [label] * len(posts), prevalence=0.1)
    assert report.intervals.loc[rate, "value"] == (0.75 if len(posts) > 1 else 1)
    assert report.intervals.loc[["macro_f1", "mcc", "average_precision"]].isna().all(axis=None)
    page = report.to_html(n_mistakes=1)
    assert "and nothing else" in page
    assert not re.search(r"\bnan\b", page)


def test_a_model_that_flags_nothing_still_gets_its_page():
    page = evaluate(MODEL, ["p100 a", "p200 b"], [0, 1], prevalence=0.1).to_html()
    assert "0 of 1 threats are flagged" in page
    assert not re.search(r"\bnan\b", page)


def test_rows_without_a_verdict_are_left_out_and_the_rest_keep_their_numbers():
    posts = ["p900 a", "p900 b", " ", "p600 c", "p050 d", "p900 e"]
    labels = pd.Series([None, "Undecided", 1, 0, 1, 1], index=list("abcdef"))
    groups = pd.DataFrame({"lang": ["x", "x", "x", "de", "en", "en"]})
    with pytest.warns(UserWarning, match="left out of the scores: 1") as warned:
        report = evaluate(MODEL, posts, labels, groups=groups)
    assert len(warned) == 3
    assert report.mistakes["missed"].to_dict() == {4: True, 3: False}
    assert report.audits["lang"]["error_rate"].to_dict() == {"de": 1, "en": 0.5}
    with pytest.warns(UserWarning), pytest.raises(ValueError, match="No row has both"):
        evaluate(MODEL, ["a"], [None])


def test_a_multi_label_classifier_is_judged_by_side(tmp_path):
    kind = {"problem_type": "multi_label_classification"}
    model = load_model(f"hf:{write_checkpoint(tmp_path, labels=['toxic', 'insult'], **kind)}")
    report = evaluate(model, ["fool", "lunch"], ["toxic", "none"], threshold=0)
    assert report.confusion.to_numpy().tolist() == [[0, 1], [0, 1]]
    assert "False alarms: 1 of 1" in report.to_html()


def test_everything_from_a_file_stays_text_and_no_extra_is_needed(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    posts = [f"p900 {MARKUP} \ud83d", f"p900 {MARKUP}", "p100 fine"]
    report = evaluate(
        Reader(("ok", MARKUP)).fit(),
        posts,
        ["ok", "ok", MARKUP],
        positive=[MARKUP],
        groups={MARKUP: [MARKUP] * 3},
    )
    page = Page(report.to_html(title=MARKUP).encode().decode())
    page.check_inert()
    assert page.policy.startswith("default-src 'none'")
    assert rf"p900 {MARKUP} \ud83d" in page.text
    assert "False alarms: 1 of 2" in page.text
    assert "p900" not in report.to_html(n_mistakes=0)


def test_saving_replaces_nothing_unasked(tmp_path):
    report, path = evaluate(MODEL, FOUR, [1, 1, 0, 0]), tmp_path / "report.html"
    path.write_text("mine")
    with pytest.raises(FileExistsError):
        report.save(path)
    assert path.read_text() == "mine"
    report.save(path, overwrite=True)
    assert path.read_text("utf-8") == report.to_html()
