"""The unlabelled posts from which a model would learn the most."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer

from ..decision import score_odds
from ..neighbours import comparable_words, near_duplicate_groups
from ..scoring import BATCH_SIZE, PostScorer, as_scorer
from ..utils import Interval, Matrix, Rows, Texts, validate_params
from ._near_copies import has_near_copy

# Comparing the picks takes the square of their number, and no person labels more in one round.
MAX_PICKS = 10_000
# Trading more doubt than this for variety taught a model less.
_CANDIDATES_PER_PICK = 2
_LEAST_WORTH = 0.5


@validate_params(
    {"n": [Interval(Integral, 1, MAX_PICKS, closed="both")]}, prefer_skip_nested_validation=True
)
def pick_for_review(model: Any, texts: Any, n: int = 200, *, labelled: Any = ()) -> Rows:
    """Choose the posts that are most worth labelling.

    They are near the model's threshold, or that of any label, and unlike each other. No two are
    near copies, and none is empty or a near copy of a labelled post. They are harder than most, so
    train on them but do not test on them.

    Parameters
    ----------
    model : estimator or PostScorer
        Anything that `PostScorer` takes.
    texts : texts of shape (n_posts,), or a table
        The posts to choose from, with any other columns that the model was fitted on.
    n : int, default=200
        How many, up to 10,000.
    labelled : texts, default=()
        The posts that have a label already.

    Returns
    -------
    ndarray of int
        Row numbers, the most useful first; fewer than `n` if too few posts differ.

    Examples
    --------
    >>> from skthreat import make_detector
    >>> from skthreat.datasets import load_sample
    >>> posts, first = load_sample(), load_sample()[:100]
    >>> detector = make_detector("fast", pos_label="threat").fit(first["text"], first["label"])
    >>> rows = pick_for_review(detector, posts["text"], 20, labelled=first["text"])
    >>> len(rows), bool(rows.min() >= 100)
    (20, True)
    """
    scorer = as_scorer(model)
    posts, labelled = scorer.inputs.checked(texts), scorer.inputs.texts(labelled)
    batches = (posts[start : start + BATCH_SIZE] for start in range(0, len(posts), BATCH_SIZE))
    return pick_from_batches(scorer, batches, n, labelled).index.to_numpy(np.intp)


def pick_from_batches(
    scorer: PostScorer, batches: Iterable[Any], n: int, labelled: Texts
) -> pd.DataFrame:
    """Return the picks by their place among all. Memory does not grow with the batches.

    They have `text`, and in `others` a list of the cells that the model reads beside it.
    """
    size, target = _CANDIDATES_PER_PICK * n, scorer.detector.rule.target
    kept = pd.DataFrame({"text": [], "others": []}, dtype=object).assign(distance=0.0)
    start, furthest = 0, np.inf
    for posts in batches:
        texts, scores = scorer.inputs.texts(posts), target.scores(scorer.predict(posts)[0])
        distances = np.abs(score_odds(scores) - score_odds(scorer.threshold)).min(axis=1)
        near = np.flatnonzero(distances < furthest)
        rows = np.array([row for row in near if texts[row].strip()], dtype=np.intp)
        names = scorer.inputs.others
        others = posts[names].to_numpy(object)[rows].tolist() if names else [()] * len(rows)
        new = pd.DataFrame({"text": texts[rows], "others": others}, start + rows, dtype=object)
        kept = pd.concat([kept, new.assign(distance=distances[rows])])
        start += len(texts)
        if len(kept) >= max(2 * size, len(labelled)):
            kept = _nearest_distinct(kept, size, labelled)
            furthest = kept["distance"].iloc[-1] if len(kept) == size else np.inf
    kept = _nearest_distinct(kept, size, labelled)
    return kept.iloc[_spread_out(kept["text"], n)]


def _nearest_distinct(posts: pd.DataFrame, size: int, labelled: Texts) -> pd.DataFrame:
    """Return the posts nearest the threshold, in order, with one for each group of near copies."""
    posts, reach = posts.sort_values("distance", kind="stable"), 2 * size
    while True:
        some = posts[:reach]
        some = some[~has_near_copy(some["text"], labelled)]
        some = some[~pd.Index(near_duplicate_groups(some["text"])).duplicated()]
        if len(some) >= size or reach >= len(posts):
            return some[:size]
        reach *= 8


def _spread_out(texts: pd.Series, n: int) -> list[int]:
    """Take texts, most uncertain first, but put off each by its likeness to those taken."""
    if not len(texts):
        return []
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(4, 4), sublinear_tf=True)
    # The stop keeps the vocabulary from being empty.
    vectors = vectorizer.fit_transform(words.strip() or "." for words in comparable_words(texts))
    by_feature = vectors.T.tocsr()
    worth: Matrix = np.linspace(1, _LEAST_WORTH, len(texts))
    likeness, taken = np.zeros(len(texts)), []
    for _ in range(min(n, len(texts))):
        taken.append(int((worth - likeness).argmax()))
        likeness = np.maximum(likeness, (vectors[taken[-1]] @ by_feature).toarray()[0])
        worth[taken[-1]] = -np.inf
    return taken
