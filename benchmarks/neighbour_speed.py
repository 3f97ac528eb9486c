"""The Jaccard search beside scikit-learn's, and on pools of the paper's size.

python -m benchmarks.neighbour_speed
"""

import resource

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.neighbors import NearestNeighbors

from benchmarks.common import best_rate, load, timed
from skthreat import JaccardNeighbourAugmenter, TweetCleaner

clean = TweetCleaner(lowercase=True, punctuation="drop").transform


def splice(first, second):
    return " ".join(first[: len(first) // 2] + second[len(second) // 2 :])


def spliced(n_posts, seed):
    """Distinct posts with real words at real rates: one tweet's first half, another's second."""
    sets = ["davidson", "offensive", "sexism", "racism"]
    words = [text.split() for name in sets for text in clean(load(name, "train")[0])]
    pairs = np.random.RandomState(seed).randint(len(words), size=(n_posts, 2)).tolist()
    return [splice(words[a], words[b]) for a, b in pairs]


def main():
    queries = spliced(2000, seed=1)
    for n_posts in (45_000, 450_000):
        augmenter = JaccardNeighbourAugmenter().fit(spliced(n_posts, seed=0))
        indexing = timed(augmenter.transform, ["a"])[0]
        rate = best_rate(augmenter.transform, queries, 1)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(
            f"pool of {n_posts}: index {indexing:.1f} s, {rate:.0f} queries/s, peak {peak:.2f} GB"
        )

    pool, queries = (clean(load("davidson", split)[0]) for split in ("train", "test"))
    ours = best_rate(JaccardNeighbourAugmenter().fit(pool).transform, queries)
    words = CountVectorizer(analyzer=str.split, dtype=bool, binary=True).fit(pool)
    peer = NearestNeighbors(n_neighbors=32, metric="jaccard").fit(words.transform(pool).toarray())
    theirs = best_rate(peer.kneighbors, words.transform(queries[:30]).toarray(), 1)
    print(f"davidson: {ours:.0f} queries/s; NearestNeighbors {theirs:.1f} ({ours / theirs:.0f}x)")


if __name__ == "__main__":
    main()
