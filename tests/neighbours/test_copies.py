import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from skthreat import near_duplicate_groups
from skthreat.neighbours import _similarity_join
from skthreat.pipelines._folds import hold_out_posts


def edited_posts(rng, n_posts, n_words=300):
    """Many are an earlier post with a few words dropped or added."""
    chances = 1 / np.arange(1, n_words + 1)
    posts = []
    for _ in range(n_posts):
        new = rng.choice(n_words, rng.randint(1, 25), p=chances / chances.sum()).tolist()
        if posts and rng.rand() < 0.5:
            new = posts[rng.randint(len(posts))][rng.randint(3) :] + new[: rng.randint(1, 4)]
        posts.append(new)
    return [" ".join(f"w{word}" for word in post) for post in posts]


@pytest.mark.parametrize("threshold", [0.2, 0.5, 0.7, 0.8, 1])
@pytest.mark.parametrize("seed", range(3))
def test_groups_are_those_of_comparing_every_pair(threshold, seed, monkeypatch):
    monkeypatch.setattr(_similarity_join, "_PAIRS_AT_ONCE", 500)
    monkeypatch.setattr(_similarity_join, "_WORDS_AT_ONCE", 900)
    monkeypatch.setattr(_similarity_join, "_FLOOD", [2, 4, 16][seed])
    posts = np.array(edited_posts(np.random.RandomState(seed), 250), dtype=object)
    sets = [set(post.split()) for post in posts]
    similar = np.array([[len(a & b) / len(a | b) >= threshold for a in sets] for b in sets])
    expected = connected_components(similar)[1]
    groups = _similarity_join.connected_sets(posts, threshold)
    assert_array_equal(groups[:, None] == groups, expected[:, None] == expected)


def test_what_copies_may_differ_in():
    posts = ["Patch now!", "RT @ann: patch NOW https://t.co/x1", "https://a.org", "https://b.org"]
    assert near_duplicate_groups([*posts, None, "", "https://a.org"]).tolist() == [
        *(0, 0, 1, 2),
        *(3, 3, 1),
    ]
    assert near_duplicate_groups([]).tolist() == []
    with pytest.raises(ValueError, match="threshold"):
        near_duplicate_groups(posts, 0)


def test_a_flood_from_one_template_is_not_compared_pair_by_pair(monkeypatch):
    formed, pairs = [], _similarity_join._pairs
    monkeypatch.setattr(
        _similarity_join, "_pairs", lambda a, b: formed.append((b - a).sum()) or pairs(a, b)
    )
    posts = [f"win a free phone today just send the code {n} to claim it" for n in range(3000)]
    assert set(near_duplicate_groups(posts)) == {0}
    assert formed == [0]


def test_the_hold_out_keeps_copies_on_one_side():
    posts = np.array(edited_posts(np.random.RandomState(0), 600), dtype=object)
    codes, groups = np.arange(600) % 2, near_duplicate_groups(posts)
    train, held = hold_out_posts(posts, codes, 0.2, np.random.RandomState(0))
    assert 110 <= len(held) <= 135
    assert not set(groups[train]) & set(groups[held])


@pytest.mark.parametrize("seed", range(5))
def test_a_much_copied_story_stays_in_training(seed):
    posts = [f"story{n // 40}" for n in range(800)] + [f"post{n}" for n in range(400)]
    codes = np.arange(1200) // 40 % 2
    held = hold_out_posts(posts, codes, 0.1, np.random.RandomState(seed))[1]
    assert (len(held), held.min() >= 800) == (120, True)


@pytest.mark.parametrize(
    "X", [["a fool", "a day"] * 200, np.zeros((400, 1)), sparse.eye(400, 1), [{"a": 1}] * 400]
)
def test_rows_that_cannot_be_kept_apart_are_still_held_out(X):
    assert len(hold_out_posts(X, np.arange(400) % 2, 0.1, np.random.RandomState(0))[1]) == 40
