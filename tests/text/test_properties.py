"""What holds for any input."""

import math
import random
import re
import string
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.hostile import HOSTILE_UNITS
from experiments.text_disguises import DISGUISES, disguise_posts
from skthreat import KeywordMatcher, TweetCleaner, find_indicators
from skthreat.text import RECIPES, _memo, _mojibake, _normaliser, _screening, _spacing, _tokens

# Random characters seldom form anything that the cleaner acts on, so these are mixed in.
FRAGMENTS = [
    *HOSTILE_UNITS,
    *"losei0134$!. ",
    "lt;",
    "b>",
    "\\n",
    "u0041",
    "t.co/",
    "hxxp://",
    "ooo",
]
CHARACTERS = st.characters(exclude_categories=())
POSTS = st.text(CHARACTERS) | st.lists(st.sampled_from(FRAGMENTS) | CHARACTERS).map("".join)


@settings(max_examples=600)
@given(POSTS)
def test_cleaning_twice_equals_cleaning_once(post):
    once = TweetCleaner().transform([post])
    assert TweetCleaner().transform(once).tolist() == once.tolist()


@settings(max_examples=150)
@given(st.lists(POSTS, max_size=4), st.sampled_from([{}, {"emoji": "keep"}, *RECIPES.values()]))
def test_each_post_gives_one_encodable_line_whatever_its_batch(posts, recipe):
    cleaner = TweetCleaner(**recipe)
    cleaned = cleaner.transform(posts).tolist()
    assert cleaned == [cleaner.transform([post])[0] for post in posts]
    assert all(text.encode().decode() == " ".join(text.split()) for text in cleaned)
    assert KeywordMatcher().transform(posts).shape == (len(posts), 6)


@settings(max_examples=300)
@given(POSTS)
def test_indicator_spans_are_in_order_and_inside_the_post(post):
    edges = [edge for found in find_indicators(post) for edge in found.span]
    assert [0, *edges, len(post)] == sorted([0, *edges, len(post)])


@pytest.mark.parametrize("way", DISGUISES)
def test_each_disguise_is_undone(way):
    posts = ["you worthless coward, nobody wants you here", "shut your stupid mouth, pathetic liar"]
    disguised = disguise_posts(posts, DISGUISES[way])
    assert disguised != posts
    assert TweetCleaner().transform(disguised).tolist() == posts


def test_the_end_of_a_megabyte_post_is_cleaned():
    filler = "an ordinary sentence " * 47_000
    assert TweetCleaner().transform([filler + "m0r0n"])[0] == filler + "moron"


def test_a_memo_is_bounded_in_entries_and_in_key_length(monkeypatch):
    monkeypatch.setattr(_memo, "MAX_CHARACTERS", 1000)
    memo = _memo.Memo(str.upper)
    keys = [f"key{number}" for number in range(95)] + ["long" * 100]
    assert [memo[key] for key in keys] == [key.upper() for key in keys]
    assert 0 < len(memo) < 40
    assert list(memo) == keys[95 - len(memo) : 95]


PROSE = st.lists(
    st.sampled_from(
        [*FRAGMENTS, "â€™", "Â ", "@sshole", '"@ann:', "l o s e r", "i . d . i . o . t"]
    )
    | st.sampled_from([" ", " and then, after all of that was said and done "])
).map("".join)


@settings(max_examples=300)
@given(PROSE)
def test_shortcuts_change_no_result(post):
    def clean():
        return _normaliser.Normaliser(_normaliser.Lexicon(), "host", "mask", "words")([post])

    quick, nothing = clean(), re.compile("((?!))")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_mojibake, "_AMID_ASCII", nothing)
        patch.setattr(_spacing, "_WHOLE_WORDS", nothing)
        patch.setattr(_tokens, "_PLAIN_MENTION", nothing)
        assert quick == clean()


@pytest.mark.parametrize("mentions", ["mask", "drop"])
def test_a_screened_batch_is_cleaned_as_each_post_is_alone(mentions, monkeypatch):
    spaces = [c for c in map(chr, range(0x3001)) if c.isspace()]
    pieces = [
        *FRAGMENTS,
        *string.punctuation,
        *"aAsI0é’“…€·\0",
        "aaA",
        "l0ser",
        "@ann",
        "idi",
        "ot",
    ]
    pieces += [*spaces, *" " * 60, *[" l o s e r", " i . d . i . o . t", " д у р а к"]]
    rng = random.Random(0)
    posts = ["".join(rng.choices(pieces, k=rng.randrange(12))) for _ in range(1500)]
    cleaner = TweetCleaner(mentions=mentions)
    monkeypatch.setattr(_screening, "_FEWEST_CHARACTERS", 0)
    monkeypatch.setattr(_screening, "_MOST_CHARACTERS", 5000)
    screened = cleaner.transform(posts).tolist()
    monkeypatch.setattr(_screening, "_FEWEST_CHARACTERS", math.inf)
    assert screened == [cleaner.transform([post])[0] for post in posts]


def test_the_screen_finds_every_suspect_token():
    signs = string.punctuation + "aA0é‘’“”…€·–\0"
    tokens = [*map("".join, product(signs, repeat=3)), "!?.!", "ab.cd", "ab-c-d", "seeEn"]
    found = {tokens[row] for row in _screening.rows_to_search(_tokens.TOKEN_SCREEN, tokens)}
    assert set(filter(_tokens._SUSPECT.search, tokens)) < found < set(tokens)


def test_a_large_batch_may_hold_half_a_surrogate_pair():
    assert list(_screening.rows_to_search("b", ["\ud83d", "a" * 100_000])) == [0, 1]
