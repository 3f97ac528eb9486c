"""Speed of the text steps on one core, against NLTK, and on hostile strings.

Run ``python -m benchmarks.text_speed``, or with ``--hostile`` for growth with length.
"""

import argparse
import multiprocessing
import string
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise

from benchmarks.common import load, timed
from skthreat import KeywordMatcher, TweetCleaner, find_indicators
from skthreat.text import RECIPES

TWEET_SETS = ["offensive", "davidson", "sexism", "german", "exchange"]
WARM_UP = ["l0ser 😂 donâ€™t stupіd"]  # Loads each word list and table.
HOSTILE_UNITS = [
    *"@(a1<&\\|#:[😂\u0301\u200b🇩é",
    *["a.", "a ", "1.", "a@", "a-", "a:", "a!", "a*", "ab", "aaab", "l0ser ", "[.]", "a[.]", "<a "],
    *[
        "<b>",
        "&amp;",
        "\\x",
        "\\xa0",
        "||a",
        ">!",
        "**a ",
        "http://",
        "a.com/",
        "Ã©",
        "aо",
        "a\u0336",
    ],
    *["\u0301\u0316", "👩\u200d", "@a", "a/", "@a.b", "q w e ", "http ", "#a ", "a=", "a_"],
    *["a.It/", "1.1.1.1/1/"],
    *["a . ", "a--", "1 - ", "a`", "a**b", "_a", "ᗩ", "нe a ", "ᒪOᔕEᖇ ", "A", "A1"],
]


def nltk_loop():
    """Return the usual hand-written form of the stemming recipe."""
    from nltk.stem import SnowballStemmer
    from nltk.tokenize import TweetTokenizer
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    tokenize, stem = TweetTokenizer(preserve_case=False).tokenize, SnowballStemmer("english").stem
    dropped = ENGLISH_STOP_WORDS | set(string.punctuation)
    return lambda posts: [
        " ".join(stem(word) for word in tokenize(post) if word not in dropped) for post in posts
    ]


def many_keywords(count=10_000):
    """Return distinct words and two-word phrases from another set's posts."""
    words = [word for post in load("hacker", "train")[0] for word in post.lower().split()]
    words = list(dict.fromkeys(word for word in words if word.isascii() and word.isalpha()))
    phrases = [f"{first} {second}" for first, second in pairwise(words)]
    return words[: count // 2] + phrases[: count // 2]


STEPS = {
    "default": lambda: TweetCleaner().transform,
    "stemmed": lambda: TweetCleaner(**RECIPES["stemmed"]).transform,
    "NLTK loop": nltk_loop,
    "6 keywords": lambda: KeywordMatcher().fit([]).transform,
    "10,000 keywords": lambda: (
        KeywordMatcher(keywords=many_keywords(), sparse_output=True).fit([]).transform
    ),
}


def first_sight(step, name):
    """Return the seconds to load the word lists, and then posts per second on unseen posts."""
    posts = load(name, "train")[0]
    function = STEPS[step]()
    loading, _ = timed(function, WARM_UP)
    return loading, len(posts) / timed(function, posts)[0]


def throughput():
    runs = [("default", name) for name in TWEET_SETS]
    runs += [(step, "offensive") for step in STEPS if step != "default"]
    rates = {}
    # A process for each run, so that no memo table has seen the posts.
    context = multiprocessing.get_context("spawn")
    for step, name in runs:
        with ProcessPoolExecutor(1, mp_context=context) as pool:
            loading, rates[step, name] = pool.submit(first_sight, step, name).result()
        print(f"{step:16} {name:10} {rates[step, name]:9,.0f} posts/s; loading {loading:.2f} s")
    ratio = rates["stemmed", "offensive"] / rates["NLTK loop", "offensive"]
    print(f"stemmed / NLTK loop: {ratio:.1f}×")


def growth(short=10_000, long=80_000):
    """Print the worst ratios of time per character; 1 is linear, and 8 is quadratic."""
    steps = {name: STEPS[name]() for name in ("default", "stemmed", "6 keywords")}
    steps["find_indicators"] = lambda posts: find_indicators(posts[0])
    for name, step in steps.items():
        rows = []
        for unit in HOSTILE_UNITS:
            _, small, large = (timed(step, [unit * (n // len(unit))])[0] for n in (9, short, long))
            # Below a millisecond, the clock's noise is all that a ratio would show.
            rows.append((large / max(small, 1e-3) * short / long, 1e6 * large / long, unit))
        ratio, _, unit = max(rows)
        _, cost, dearest = max(rows, key=lambda row: row[1])
        print(f"{name:16} ratio {ratio:.1f} on {unit!r}; {cost:.1f} µs a character on {dearest!r}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hostile", action="store_true")
    growth() if parser.parse_args().hostile else throughput()
