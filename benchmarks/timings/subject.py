"""What a subject of the timings is, and where its inputs lie."""

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

FOLDER = Path(__file__).parents[1] / "results" / "timings"
KINDS = ("tweets", "forum", "german")
TWEETS, NUMBERS = ("tweets",), ("numbers",)
SIZES = (1, 100, 10_000, 100_000)
FIT_SIZES = SIZES[1:]
# Shown only where 10,000 would take too long.
BETWEEN = 1000
# The pool of the neighbour paper; only tweets are written at this size.
PAPER_SIZE = 450_000
N_SINGLE_POSTS = 16
N_FEATURES = 512


class Subject(NamedTuple):
    """`prepare(kind)` imports and loads; what it returns is timed on a `Batch` of each size."""

    name: str
    prepare: Callable[[str], Callable[["Batch"], Any]]
    peers: tuple[str, ...] = ()
    kinds: tuple[str, ...] = KINDS
    sizes: tuple[int, ...] = SIZES
    # The stored model that it loads.
    model: str | None = None
    # It compares every row with every other, which a prediction of its time must know.
    quadratic: bool = False
    # It starts a process for each call, so there is nothing to warm up.
    command: bool = False
    in_peers_environment: bool = False


class Batch(NamedTuple):
    """Posts or rows of numbers, their labels, and the stem of the files that hold the posts."""

    X: Any
    y: Any
    stem: str


def batch_stem(kind, size, turn=0):
    return str(FOLDER / "posts" / f"{kind}.{size}.{turn}")


def read_batch(kind, size, turn=0):
    import numpy as np

    if kind in NUMBERS:
        rng = np.random.default_rng([size, turn])
        X, y = rng.standard_normal((size, N_FEATURES), np.float32), np.arange(size) % 5 == 0
        X[y, :32] += 0.5
        return Batch(X, y.astype(int), "")
    stem = batch_stem(kind, size, turn)
    texts, labels = pickle.loads(Path(f"{stem}.pickle").read_bytes())
    return Batch(texts, np.array(labels), stem)


def model_path(name, kind):
    """The networks that are fitted only to be timed are the same for every kind of post."""
    is_shared = name not in ("fast", "balanced", "accurate", "ngram", "bert", "tfidf", "fasttext")
    return FOLDER / "models" / (name if is_shared else f"{name}.{kind}")


def stored(name, kind):
    import skthreat

    return skthreat.load(model_path(name, kind))


def on_posts(function):
    return lambda batch: function(batch.X)


def on_labelled(function):
    return lambda batch: function(batch.X, batch.y)
