"""Posts at and past the limit on their length, and those that once took quadratic time."""

import tracemalloc

import pandas as pd
import pytest

from skthreat import (
    JaccardNeighbourAugmenter,
    KeywordMatcher,
    NgramClassifier,
    TweetCleaner,
    find_indicators,
    make_detector,
)
from skthreat.utils._validation import check_neighbour_table
from tests.capped import run_capped

LIMIT = 1_000_000
TRAINING = ["you fool", "nice day"] * 5, [1, 0] * 5


@pytest.mark.parametrize(
    "use",
    [
        TweetCleaner().transform,
        KeywordMatcher().transform,
        JaccardNeighbourAugmenter().fit,
        lambda posts: NgramClassifier().fit(posts, [0, 1]),
        lambda posts: make_detector("fast").fit(*TRAINING).predict(posts),
        lambda posts: check_neighbour_table(pd.DataFrame({"post": "a", "neighbour_1": posts})),
    ],
)
def test_a_longer_post_is_refused(use):
    with pytest.raises(
        ValueError, match="1,000,001 characters in row 1, and the limit is 1,000,000"
    ):
        use(["a", "a" * (LIMIT + 1)])


def test_find_indicators_has_the_same_limit():
    assert find_indicators(" " * LIMIT) == []
    with pytest.raises(ValueError, match="the limit is 1,000,000"):
        find_indicators(" " * (LIMIT + 1))


def test_a_post_that_cleaning_lengthens_is_still_scored_with_its_last_words():
    post = "🤣👉" * 19_000 + " you f[.]com fool"
    assert TweetCleaner().transform([post])[0].endswith(" you f.com fool")
    assert make_detector("fast").fit(*TRAINING).predict([post]).tolist() == [1]


def test_memory_is_linear_up_to_the_limit():
    detector = make_detector("fast").fit(*TRAINING)
    peaks = []
    for length in (LIMIT // 4, LIMIT):
        post = ("a nice day for you " * length)[:length]
        tracemalloc.start()
        detector.predict([post])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < min(5 * peaks[0], 200 * LIMIT)


def test_no_step_hangs_on_a_hostile_string():
    code = r"""
from benchmarks.hostile import HOSTILE_UNITS
from skthreat import KeywordMatcher, TweetCleaner, find_indicators
from skthreat.text import RECIPES

posts = [unit * (20_000 // len(unit)) for unit in HOSTILE_UNITS]
posts += ["a." * 50_000, "@" * 100_000, "(" * 100_000]
print(len(TweetCleaner(**RECIPES["stemmed"]).transform(posts)) == len(posts))
print(KeywordMatcher().transform(posts).sum(), len(list(map(find_indicators, posts))) == len(posts))

# In quadratic time, each of these would take minutes.
print(find_indicators("a.It/" * 200_000))
print(len(TweetCleaner().transform(["Â" * 30_000 + "©", "Ã\x82" * 30_000 + "Â© 中"])))
print(len(TweetCleaner().transform(["\x7f Ð " + " " * 100_000, ("Â" * 60 + "© ") * 100])))
print(len(TweetCleaner(language="spanish", stemmer="snowball").transform(["áb" * 500_000])[0]))
print(len(TweetCleaner().transform(["ab" * 250_000 + " to" * 150_000])[0]))
"""
    assert run_capped(code) == ["True", "0 True", "[]", "2", "2", "1000000", "950000"]
