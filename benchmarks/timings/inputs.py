"""Writes the posts and the models that the timings read, once.

python -m benchmarks.timings.inputs KIND [MODEL ...]
"""

import pickle
import sys
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

import skthreat
from benchmarks import quality
from benchmarks.common import in_peers_environment, load, tfidf_baseline
from benchmarks.neighbour_speed import splice

from .estimators import quick_system
from .subject import (
    BETWEEN,
    N_SINGLE_POSTS,
    NUMBERS,
    PAPER_SIZE,
    SIZES,
    batch_stem,
    model_path,
    read_batch,
)

# The detector is that of the first set.
SETS = {
    "tweets": ["sexism", "racism", "offensive", "davidson"],
    "forum": ["hacker"],
    "german": ["german"],
}
LONGEST_TWEET = 280


def distinct_posts(kind):
    """Yield the test splits' posts with their labels, then spliced halves of two of one class."""
    texts, labels = map(np.concatenate, zip(*(load(n, "test") for n in SETS[kind]), strict=True))
    posts = {
        text: int(label not in (0, "neither"))
        for text, label in zip(texts, labels, strict=True)
        if kind != "forum" or len(text) > LONGEST_TWEET
    }
    rng = np.random.RandomState(0)
    texts, labels = list(posts), list(posts.values())
    yield from ((texts[row], labels[row]) for row in rng.permutation(len(texts)))
    words = [text.split() for text in texts]
    by_class = [np.flatnonzero(np.equal(labels, label)) for label in (0, 1)]
    while True:
        for first, draw in rng.randint(len(texts), size=(10_000, 2)).tolist():
            mates = by_class[labels[first]]
            text = splice(words[first], words[mates[draw % len(mates)]])
            if text not in posts:
                posts[text] = labels[first]
                yield text, labels[first]


def write_posts(kind):
    """No post is in two batches, so that no cache could answer for it."""
    sizes = sorted({*SIZES[1:], BETWEEN}) + [PAPER_SIZE] * (kind == "tweets")
    batches = [(1, turn) for turn in range(N_SINGLE_POSTS)] + [(size, 0) for size in sizes]
    if Path(f"{batch_stem(kind, *batches[-1])}.pickle").exists():
        return
    posts = distinct_posts(kind)
    for size, turn in batches:
        stem = batch_stem(kind, size, turn)
        Path(stem).parent.mkdir(parents=True, exist_ok=True)
        texts, labels = map(list, zip(*islice(posts, size), strict=True))
        if size != PAPER_SIZE:
            rows = pd.DataFrame({"id": range(size), "text": texts, "label": labels})
            rows.to_csv(f"{stem}.csv", index=False)
            rows.to_json(f"{stem}.jsonl", orient="records", lines=True)
        Path(f"{stem}.pickle").write_bytes(pickle.dumps((texts, labels)))


def fitted(name, kind):
    """Return a detector or a part of one, or a network after an epoch: its speed is the same."""
    if name in ("fast", "balanced", "accurate", "ngram", "bert"):
        path = quality.path_of(SETS[kind][0])
        if not path.exists():
            path.write_bytes(pickle.dumps(quality.fit_profiles(SETS[kind][0], quality.MINILM)[0]))
        detectors = pickle.loads(path.read_bytes())
        cascade = detectors["balanced"]["classify"]
        return (detectors | {"ngram": cascade.fast_, "bert": cascade.accurate_})[name]
    texts, labels = (column[:300] for column in load("sexism", "train"))
    if name == "bitcn":
        return skthreat.BiTCNClassifier(epochs=1).fit(*read_batch("numbers", 100)[:2])
    if name == "selector":
        return skthreat.BTGSelector(n_rounds=10).fit(*read_batch("numbers", 1000)[:2])
    if name == "rnn":
        return skthreat.HybridRNNClassifier(epochs=1).fit(texts, labels)
    if name == "idcnn":
        return skthreat.IDCNNEncoder(epochs=1).fit(texts, labels)
    if name == "neighbour-rnn":
        return quick_system(name).fit(*(column[:2000] for column in load("sexism", "train")))
    return quick_system(name).fit(texts, labels)


def write_model(name, kind):
    path = model_path(name, kind)
    if path.exists():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    if name == "tfidf":
        path.write_bytes(pickle.dumps(tfidf_baseline().fit(*load(SETS[kind][0], "train"))))
    elif name == "fasttext":
        in_peers_environment("fast_text:store", *load(SETS[kind][0], "train"), str(path))
    else:
        skthreat.save(fitted(name, kind), path)


def main(kind, *models):
    if kind not in NUMBERS:
        write_posts(kind)
    for name in models:
        write_model(name, kind)


if __name__ == "__main__":
    main(*sys.argv[1:])
