"""What the labels of a post's neighbours say of it."""

import numpy as np

from .._neural import Examples, index_table
from ..decision import Target
from ..neighbours import NEAR_COPY, WordSets, comparable_words
from ..utils import NO_NEIGHBOUR, Mask, Matrix, Rows, Texts, distinct
from ._known_vectors import KnownVectors

# The vote of the classes' overall shares, where the nearest neighbour has 1.
_PRIOR_WEIGHT = 0.5


def known_labels(examples: Examples) -> KnownVectors:
    """Return the weighted labels of the posts in X; a repeated post has its mean."""
    texts, rows = distinct(examples.inputs[: len(examples.rows), 0])
    weighted = examples.weighted[: len(rows)].reshape(len(rows), -1)
    sums = np.zeros((len(texts), weighted.shape[1]))
    np.add.at(sums, rows, weighted)
    return KnownVectors.of(texts, (sums / np.bincount(rows)[:, np.newaxis]).astype(np.float32))


def vote(table: Texts, labels: KnownVectors, target: Target) -> Matrix:
    """Return how far each post's neighbours move the logits from those of all training posts.

    The neighbour of rank r weighs 1 / sqrt(r). A near copy of the post has no vote.
    """
    texts, posts, neighbours = index_table(table)
    is_known, known = labels.find(texts)
    votes = (neighbours != NO_NEIGHBOUR) & is_known[neighbours] & ~_copies(texts, posts, neighbours)
    weights = votes / np.sqrt(np.maximum(votes.cumsum(axis=1), 1))
    prior = labels.vectors.mean(axis=0, dtype=np.float64)
    totals = _PRIOR_WEIGHT * prior + np.einsum("ij,ijk->ik", weights, known[neighbours])
    return target.logits(totals.reshape(-1, *target.shape)) - target.logits(
        prior.reshape(target.shape)
    )


def _copies(texts: Texts, posts: Rows, neighbours: Rows) -> Mask:
    sets = WordSets(set(text.split()) for text in comparable_words(texts))
    copies = np.empty(neighbours.shape, dtype=bool)
    for rank, others in enumerate(neighbours.T):
        copies[:, rank] = sets.jaccard(posts, others) >= NEAR_COPY
    return copies
