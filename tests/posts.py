"""Posts whose class shows in one word, so that any working model learns them."""

import numpy as np
import pandas as pd
from scipy.special import expit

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


def make_labelled_posts(n_posts, seed=0):
    """Return posts, a table of three labels, and each cell's true probability."""
    rng = np.random.RandomState(seed)
    markers = np.array([["idiot", "fool"], ["kill", "hurt"], ["prize", "click"]])
    present = rng.rand(n_posts, 3, 2) < np.array([[0.25], [0.1], [0.15]])
    filler = ["".join(letters) for letters in rng.choice(list("bdfgmnpaeou"), (n_posts * 5, 2))]
    posts = [
        " ".join(rng.permutation([*filler[5 * row : 5 * row + 5], *markers[marked]]))
        for row, marked in enumerate(present)
    ]
    chances = expit(present @ np.array([6.0, 4.0]) - 3.5)
    labels = (rng.rand(n_posts, 3) < chances).astype(int)
    return posts, pd.DataFrame(labels, columns=["insult", "threat", "spam"]), chances
