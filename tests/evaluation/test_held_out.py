import numpy as np
import pytest
from sklearn import metrics
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from skthreat import TweetCleaner, make_detector
from skthreat.datasets import load_sample
from skthreat.evaluation import Rate, fit_and_test, measure, split_by_group
from tests.posts import make_posts


def test_no_step_is_fitted_on_a_test_post(monkeypatch):
    sample, seen, transform = load_sample(), [], TweetCleaner.transform

    def record(self, X):
        if not self.lowercase:  # Not the cleaner that finds copies.
            seen.append(set(X))
        return transform(self, X)

    monkeypatch.setattr(TweetCleaner, "transform", record)
    trial = fit_and_test(make_detector("fast", pos_label="threat"), sample["text"], sample["label"])
    *fitting, testing = seen
    assert testing == set(sample["text"][trial.test])
    # The detector also makes copies, of the posts that it is given.
    assert set().union(*fitting) & set(sample["text"]) == set(sample["text"]) - testing


def test_copies_do_not_inflate_the_score():
    rng = np.random.RandomState(0)
    posts = [" ".join(f"word{n}" for n in rng.randint(500, size=6)) for _ in range(300)]
    posts += [f"RT @ann: {post.upper()}! https://t.co/x1" for post in posts]
    labels = np.tile(rng.randint(2, size=300), 2)
    memory = make_pipeline(TfidfVectorizer(token_pattern=r"word\d+"), KNeighborsClassifier(1))
    assert cross_val_score(memory, posts, labels, cv=2).mean() > 0.9
    trial = fit_and_test(memory, posts, labels, test_fraction=0.5, random_state=0)
    assert len(trial.test) == len(set(trial.test % 300)) == 150
    assert not set(trial.test % 300) & set(trial.split.train % 300)
    assert trial.scores.accuracy.value == pytest.approx(0.5, abs=0.12)  # The labels are random.


@pytest.mark.parametrize("seed", range(10))
def test_a_split_keeps_groups_whole_and_every_class_in_training(seed):
    rng = np.random.RandomState(seed)
    labels = np.array([0] * 300 + [1] * 100 + [2, 2, 3])
    groups = np.concatenate([[-1] * 100, rng.randint(500, size=303)])
    train, test = split_by_group(labels, groups, 0.2, seed)
    assert sorted([*train, *test]) == list(range(403))
    assert not set(groups[train]) & set(groups[test])
    assert set(labels[train]) == {0, 1, 2, 3}
    assert -1 not in groups[test]
    assert np.bincount(labels[test])[:2] == pytest.approx([60, 20], rel=0.25)


def test_the_scores_are_scikit_learns():
    model = make_detector("fast", pos_label=[1, 2], random_state=0).fit(*make_posts(200, 3))
    posts, labels = make_posts(90, 3, seed=1)
    labels[:25] = np.random.RandomState(0).randint(3, size=25)
    scores, predicted = measure(model, posts, labels), model.predict(posts)
    assert scores.precision.value == metrics.precision_score(labels > 0, predicted > 0)
    assert scores.recall.value == metrics.recall_score(labels > 0, predicted > 0)
    assert 1 - scores.false_alarms.value == pytest.approx(
        metrics.recall_score(labels == 0, predicted == 0)
    )
    assert scores.macro_f1 == pytest.approx(metrics.f1_score(labels, predicted, average="macro"))
    assert scores.average_precision == pytest.approx(
        metrics.average_precision_score(labels > 0, model.threat_score(posts))
    )


def test_an_interval_is_wilsons():
    # For n out of n, the lower end is n / (n + z squared).
    assert Rate(10, 10).interval == pytest.approx((10 / (10 + 1.96**2), 1), abs=1e-4)
    assert Rate(0, 0).interval == (0, 1)


def test_too_few_threats_give_a_model_and_no_scores():
    posts = [*make_posts(40)[0][::2], "you fool"]
    with pytest.warns(UserWarning, match="not tested"):
        trial = fit_and_test(make_detector("fast"), posts, [0] * 20 + [1])
    assert (trial.scores, len(trial.test)) == (None, 0)
    assert trial.model.classes_.tolist() == [0, 1]
