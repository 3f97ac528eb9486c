import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin

from skthreat.evaluation import _review, pick_for_review
from skthreat.scoring import PostScorer
from tests.evaluation.test_splits import random_posts


class Lookup(ClassifierMixin, BaseEstimator):
    def fit(self, posts, scores):
        self.scores_, self.classes_ = dict(zip(posts, scores, strict=True)), np.array([0, 1])
        return self

    def predict_proba(self, posts):
        return np.array([[1 - self.scores_[post], self.scores_[post]] for post in posts])


POSTS, SCORES = random_posts(1000), np.random.RandomState(0).rand(1000)


@pytest.mark.parametrize("threshold", [0.5, 0.9])
def test_the_picks_are_near_the_threshold_whatever_the_batches(threshold, monkeypatch):
    scorer = PostScorer(Lookup().fit(POSTS, SCORES), threshold=threshold)
    picks = pick_for_review(scorer, POSTS, 20)
    assert len(set(picks)) == 20
    assert np.abs(SCORES[picks] - threshold).max() < 0.03
    monkeypatch.setattr(_review, "BATCH_SIZE", 70)
    assert pick_for_review(scorer, POSTS, 20).tolist() == picks.tolist()


def test_a_flood_of_copies_gives_one_pick_and_hides_no_other():
    posts = [f"{POSTS[0]} {n}" for n in range(500)] + ["", " "] + POSTS[1:30]
    model = Lookup().fit(posts, [0.5] * 502 + [0.9] * 29)
    picks = pick_for_review(model, posts, 100)
    assert sorted(picks) == [0, *range(502, 531)]
    assert pick_for_review(model, posts, 5, labelled=[POSTS[0].upper()]).min() >= 502


def test_posts_that_are_merely_alike_give_way_to_different_ones():
    story = " ".join(POSTS[0].split()[:9])
    posts = [f"{story} {post[:20]}" for post in POSTS[1:11]] + POSTS[11:21]
    picks = pick_for_review(Lookup().fit(posts, np.linspace(0.5, 0.6, 20)), posts, 10)
    assert 1 <= (picks < 10).sum() <= 3


def test_nothing_to_pick_from():
    model = Lookup().fit(["a", ""], [0.5, 0.5])
    assert pick_for_review(model, []).tolist() == []
    assert pick_for_review(model, ["a", None], labelled=["a"]).tolist() == []
