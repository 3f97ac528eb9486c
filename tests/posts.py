"""Posts whose class shows in one word, so that any working model learns them."""

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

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


def make_table(n_posts, seed=0):
    """Return posts beside other columns. An insult is abuse only from a new account."""
    rng = np.random.RandomState(seed)
    posts, labels, _ = make_labelled_posts(n_posts, seed)
    table = pd.DataFrame(
        {
            "id": range(n_posts),
            "parent": rng.permutation(posts),
            "message": posts,
            "age": rng.randint(0, 100, n_posts),
            "channel": rng.choice(["007", "news"], n_posts),
            "room": rng.choice([7, 8], n_posts),
            "verified": rng.rand(n_posts) < 0.5,
        }
    )
    return table, (labels["insult"] & (table["age"] < 70)).astype(int)


def make_table_model(kind=Pipeline):
    columns = make_column_transformer(
        (TfidfVectorizer(), "parent"),
        (TfidfVectorizer(), "message"),
        (StandardScaler(), ["age"]),
        (OneHotEncoder(), ["channel", "room", "verified"]),
    )
    return kind([("columns", columns), ("classify", LogisticRegression(C=10))])
