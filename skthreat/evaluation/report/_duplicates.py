"""How far near copies flatter the scores."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...utils import Mask, Rows, Texts
from .._scores import Scores
from ._outcomes import Outcomes

_SHOWN = 3


@dataclass(frozen=True)
class Duplicates:
    """Near copies among the labelled posts, and between them and the training posts.

    Attributes
    ----------
    n_repeats : int
        Posts that are a near copy of an earlier one.
    n_disputed : int
        Groups of near copies that do not all have the same label.
    largest : DataFrame
        The `text` of the first post in each of the largest groups, and their number of `posts`.
    scores_once : Scores or None
        On the first post of each group; None if no post is repeated.
    n_in_training : int or None
        Posts with a near copy among the training posts; None if those were not given.
    scores_unseen : Scores or None
        On the other posts; None if that is all of them, or none.
    """

    n_repeats: int
    n_disputed: int
    largest: pd.DataFrame
    scores_once: Scores | None
    n_in_training: int | None
    scores_unseen: Scores | None


def find_duplicates(
    texts: Texts, outcomes: Outcomes, groups: Rows, in_training: Mask | None
) -> Duplicates:
    _, firsts, sizes = np.unique(groups, return_index=True, return_counts=True)
    disputed = groups[outcomes.truth != outcomes.truth[firsts][groups]]
    largest = np.argsort(-sizes, kind="stable")[: min(_SHOWN, np.count_nonzero(sizes > 1))]
    shown = {"text": pd.Series(texts[firsts[largest]], dtype=object), "posts": sizes[largest]}
    seen = np.zeros(len(texts), dtype=bool) if in_training is None else in_training
    return Duplicates(
        n_repeats=len(texts) - len(sizes),
        n_disputed=len(np.unique(disputed)),
        largest=pd.DataFrame(shown),
        scores_once=outcomes[firsts].scores() if len(largest) else None,
        n_in_training=None if in_training is None else int(seen.sum()),
        scores_unseen=outcomes[~seen].scores() if seen.any() and not seen.all() else None,
    )
