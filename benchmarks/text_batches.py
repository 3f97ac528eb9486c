"""The fast detector beside TF-IDF, by the size of the batch and the kind of post.

python -m benchmarks.text_batches
"""

import numpy as np
import pandas as pd

from benchmarks.common import SETS, load, tfidf_baseline, timed
from benchmarks.text_speed import WARM_UP
from skthreat import make_detector
from skthreat.text._normaliser import shared_normaliser


def seconds(model, posts, batch_size):
    """Time the posts in batches, with no memory of words from an earlier run."""
    shared_normaliser.cache_clear()
    batches = [posts[start : start + batch_size] for start in range(0, len(posts), batch_size)]
    return timed(lambda: list(map(model.predict_proba, batches)))[0]


def main():
    rows = {}
    for name in SETS:
        train, posts = load(name, "train"), load(name, "test")[0]
        # The baseline's speed hardly depends on the size of its training set.
        models = {
            "fast": make_detector("fast", random_state=0).fit(*train),
            "TF-IDF": tfidf_baseline().fit(*(column[:2000] for column in train)),
        }
        models["fast"].predict(WARM_UP)
        runs = {name: (posts, len(posts))}
        if name == "offensive":
            runs |= {"offensive, 100 a call": (posts, 100), "offensive, 1 a call": (posts[:300], 1)}
        for label, run in runs.items():
            times = {system: seconds(model, *run) for system, model in models.items()}
            rows[label] = {"posts": len(run[0]), **times}
    table = pd.DataFrame(rows).T
    table.loc["the eight test sets"] = table.loc[SETS].sum()
    every = np.concatenate([load(name, split)[0] for name in SETS for split in ("train", "test")])
    table.loc["every post"] = len(every), seconds(models["fast"], every, len(every)), np.nan
    table["ratio"] = table["TF-IDF"] / table["fast"]
    for system in models:
        table[system] = (table["posts"] / table[system]).round(-1)
    print("posts a second", table.round(1).to_string(), sep="\n")


if __name__ == "__main__":
    main()
