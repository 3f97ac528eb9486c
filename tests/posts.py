"""Posts whose class shows in one word, so that any working model learns them."""

import numpy as np

FILLER = "the a this that today again here there we they said saw about with from very".split()  # noqa: SIM905
MARKERS = [["nice", "thanks", "lunch"], ["fool", "idiot", "loser"], ["exploit", "malware", "flaw"]]


def make_posts(n_posts=120, n_classes=2, seed=0):
    rng = np.random.RandomState(seed)
    labels = np.arange(n_posts) % n_classes
    posts = [
        " ".join(rng.permutation([*rng.choice(FILLER, rng.randint(2, 8)), rng.choice(MARKERS[y])]))
        for y in labels
    ]
    return posts, labels
