import numpy as np
import pytest

from skthreat.evaluation import has_near_copy

WORDS = [a + b + "x" for a in "bdfgk" for b in "aeiou"]


@pytest.mark.parametrize("threshold", [0.5, 0.7, 1])
@pytest.mark.parametrize("seed", range(3))
def test_near_copies_are_those_that_comparing_all_pairs_finds(seed, threshold):
    rng = np.random.RandomState(seed)
    posts = [rng.choice(WORDS[: 9 + 8 * seed], rng.randint(1, 12)) for _ in range(500)]
    test, train = [set(post) for post in posts[:150]], [set(post) for post in posts[150:]]
    expected = [any(len(a & b) / len(a | b) >= threshold for b in train) for a in test]
    texts = [" ".join(post) for post in posts]
    assert has_near_copy(texts[:150], texts[150:], threshold).tolist() == expected


def test_a_chain_does_not_count():
    first, middle, last = (" ".join(WORDS[start : start + 10]) for start in range(3))
    assert has_near_copy([middle, last], [first]).tolist() == [True, False]


def test_empty_sides_and_posts():
    assert has_near_copy([], ["a"]).tolist() == []
    assert has_near_copy(["a"], []).tolist() == [False]
    assert has_near_copy([None, "new"], ["", "old"]).tolist() == [True, False]
