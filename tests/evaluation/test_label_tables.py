"""A table of labels, through the scores, the report, explanations, review and alerts."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from skthreat import make_detector
from skthreat.evaluation import audit_model, fit_and_test, measure, pick_for_review
from skthreat.evaluation.report import evaluate
from skthreat.inspection import explain, explain_labels
from skthreat.scoring import PostScorer
from skthreat.streams import Feed, Watcher
from tests.inspection.pages import MARKUP, Page
from tests.posts import make_labelled_posts

POSTS, Y, SHARES = make_labelled_posts(900)
NEW, NEW_Y, NEW_SHARES = make_labelled_posts(500, seed=1)
HIDDEN = NEW_Y.mask(np.random.RandomState(0).rand(*NEW_Y.shape) < 0.3)


def fast():
    return make_detector("fast", random_state=0)


@pytest.fixture(scope="module")
def model():
    return fast().fit(POSTS, Y)


def test_the_scores_are_scikit_learns(model):
    scores, given = measure(model, NEW, NEW_Y), model.predict(NEW)
    assert scores.macro_f1 == pytest.approx(metrics.f1_score(NEW_Y, given, average="macro"))
    assert scores.accuracy.value == pytest.approx(metrics.accuracy_score(NEW_Y, given))
    assert scores.average_precision == pytest.approx(
        metrics.average_precision_score(NEW_Y, model.predict_proba(NEW))
    )
    assert scores.recall.value == metrics.recall_score(NEW_Y.any(axis=1), given.any(axis=1))
    np.testing.assert_allclose(
        scores.by_class.T, metrics.precision_recall_fscore_support(NEW_Y, given)
    )
    reordered = NEW_Y.iloc[:, ::-1].rename(columns=str.upper)
    for form in (reordered, NEW_Y.to_numpy().tolist(), NEW_Y * 0.6 + 0.2):
        assert measure(model, NEW, form).by_class.equals(scores.by_class)


def test_missing_cells_count_in_no_score(model):
    scores, given = measure(model, NEW, HIDDEN), model.predict(NEW)
    for column, (label, cells) in enumerate(HIDDEN.items()):
        judged, own = cells.notna(), scores.by_label[label]
        assert own.accuracy.total == judged.sum()
        assert own.f1 == pytest.approx(metrics.f1_score(cells[judged], given[judged, column]))
    assert scores.accuracy.total == HIDDEN.notna().any(axis=1).sum()
    harmless = HIDDEN.max(axis=1) == 0
    alarms = harmless & (HIDDEN.notna() & (given > 0)).any(axis=1)
    assert scores.false_alarms == (alarms.sum(), harmless.sum())

    groups = pd.Series(np.arange(len(NEW)) % 2, name="half")
    table = audit_model(model, NEW, HIDDEN, groups)
    assert table.index.name == "half"
    assert table["false_alarms"].tolist() == alarms.groupby(groups).sum().tolist()
    one = audit_model(model, NEW, HIDDEN[["spam"]], groups)
    assert one["threats"].sum() == HIDDEN["spam"].sum()


def test_labels_that_only_one_side_has(model):
    with pytest.warns(UserWarning, match='no labels "rude"'):
        report = evaluate(model, NEW, NEW_Y.rename(columns={"spam": "rude"}))
    assert list(report.by_label) == ["insult", "threat"]
    assert report.remarks == ['No post is judged for the model\'s labels "spam".']
    with pytest.raises(ValueError, match="Give the labels the model's names"):
        measure(model, NEW, NEW_Y.add_prefix("x"))


def test_one_column_against_several_labels_and_the_reverse(model):
    real = NEW_Y.any(axis=1).astype(int)
    wanted = metrics.precision_score(real, model.predict(NEW).any(axis=1))
    assert measure(model, NEW, real).precision.value == wanted
    assert evaluate(model, NEW, real).scores.precision.value == wanted
    assert evaluate(model, NEW, real, threshold={"spam": 0}).scores.recall.value == 1

    single = fast().fit(POSTS, Y.any(axis=1).astype(int))
    wanted = metrics.recall_score(real, single.predict(NEW))
    assert measure(single, NEW, NEW_Y).recall.value == wanted
    assert evaluate(single, NEW, NEW_Y).scores.recall.value == wanted


def test_a_test_holds_a_share_of_the_rarest_label():
    labels = Y.assign(threat=Y["threat"].where(Y["threat"].cumsum() <= 40, 0)).astype(float)
    labels.loc[::4, "spam"] = np.nan
    trial = fit_and_test(fast(), POSTS, labels, random_state=0)
    assert trial.scores.by_label["threat"].recall.total == 8
    assert trial.scores.by_label["spam"].accuracy.total == labels["spam"][trial.test].count()


def test_a_single_column_of_shares_is_learned_as_shares_and_judged_by_majority():
    trial = fit_and_test(fast(), POSTS, SHARES[:, 0], random_state=0)
    train = trial.split.train
    alone = fast().fit([POSTS[row] for row in train], SHARES[train, 0])
    np.testing.assert_allclose(trial.model.predict_proba(NEW), alone.predict_proba(NEW))
    assert trial.scores.recall.total == (SHARES[trial.test, 0] >= 0.5).sum()
    report = evaluate(alone, NEW, NEW_SHARES[:, 0])
    assert report.scores.f1 == metrics.f1_score(NEW_SHARES[:, 0] >= 0.5, alone.predict(NEW) > 0)


def test_each_label_has_a_whole_report(model):
    with pytest.warns(UserWarning, match="Rows with no label left out"):
        report = evaluate(model, NEW, HIDDEN, threshold={"spam": 0.2}, prevalence={"threat": 0.01})
    spam, scores = report.by_label["spam"], model.predict_proba(NEW)[:, 2]
    judged = HIDDEN["spam"].notna()
    real, flagged = HIDDEN["spam"][judged] > 0, scores[judged] >= 0.2
    assert spam.threshold == 0.2
    assert spam.confusion.to_numpy().tolist() == metrics.confusion_matrix(real, flagged).tolist()
    assert spam.thresholds["recall"][0.5] == metrics.recall_score(real, scores[judged] >= 0.5)
    assert spam.calibration["threats"].sum() == real.sum()
    assert sorted(spam.mistakes.index) == real.index[real != flagged].tolist()
    assert [own.prevalence for own in report.by_label.values()] == [None, 0.01, None]


def test_the_range_of_the_mean_f1_is_a_plain_bootstraps(model):
    rng, given, real = np.random.RandomState(0), model.predict(NEW), NEW_Y.to_numpy()
    draws = rng.randint(len(NEW), size=(1000, len(NEW)))
    means = (2 * (given & real)[draws].sum(axis=1) / (given + real)[draws].sum(axis=1)).mean(axis=1)
    found = evaluate(model, NEW, NEW_Y).intervals.loc["macro_f1", ["low", "high"]]
    assert found.tolist() == pytest.approx(np.quantile(means, [0.025, 0.975]), abs=0.01)


def test_a_labels_name_stays_text_and_a_label_may_have_no_posts():
    names = {"spam": MARKUP}
    model = fast().fit(POSTS[:300], Y[:300].rename(columns=names))
    labels = NEW_Y.assign(threat=0).rename(columns=names)
    report = evaluate(model, NEW, labels, groups={"all": ["a"] * len(NEW)}, train_texts=NEW[:9])
    page = Page(report.to_html(n_mistakes=1))
    page.check_inert()
    assert f"not {MARKUP}" in page.text
    assert "nan" not in page.text.split()
    assert "Worst mistakes" not in report.to_html(n_mistakes=0)


def test_each_flagged_label_is_explained_by_its_own_words(model):
    post = "idiot fool bad prize click"
    found = explain_labels(model, post)
    assert set(found) == {"insult", "spam"}
    assert found["insult"].weights.idxmax() in ("idiot", "fool")
    assert found["spam"].weights.idxmax() in ("prize", "click")
    assert found["spam"].weights.equals(explain(model, post, label="spam").weights)
    likeliest = model.classes_[model.predict_proba(["bad day"]).argmax()]
    assert list(explain_labels(model, "bad day")) == [likeliest]


def test_a_post_in_doubt_for_one_label_is_picked_though_another_is_sure(model):
    posts = ["idiot fool hurt", *NEW[:50]]
    scorer = PostScorer(model, threshold={"threat": model.predict_proba(posts)[0, 1]})
    assert scorer(posts)["score"][0] > 0.9
    assert pick_for_review(scorer, posts, 3)[0] == 0


def test_an_alert_has_every_flagged_label_and_the_words_of_its_own(model, capsys):
    posts = ["idiot fool prize click", "bad day"]
    (alert,) = Watcher(model, posts, outputs=[Feed()])
    order = model.classes_[model.predict_proba(posts)[0].argsort()[::-1]].tolist()
    assert (alert.label, alert.labels) == (order[0], order[:2])
    assert ", ".join(order[:2]) in capsys.readouterr().out
    (alert,) = Watcher(model, ["idiot fool prize"], threshold={"insult": 1})
    assert (alert.labels, next(iter(alert.words))) == (["spam"], "prize")


def test_a_label_may_be_called_none():
    model = fast().set_params(pos_label=["none", "spam"])
    model.fit(POSTS, Y.rename(columns={"insult": "none"}))
    scorer = PostScorer(model)
    wanted = model.predict(NEW)[:, [0, 2]].any(axis=1)
    assert scorer.flagged(scorer(NEW)).tolist() == wanted.tolist()
