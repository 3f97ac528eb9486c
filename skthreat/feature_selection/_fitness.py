"""How good a subset of the features is, for every selector."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import sgemm

Masks = NDArray[np.bool_]

_HELD_SHARE = 0.2


class KnnFitness:
    """`beta * error + (1 - beta) * share of features kept`; lower is better.

    The error is the balanced error of a nearest-neighbour vote on a fixed stratified fifth of the
    rows. At most `max_samples` rows are voted on, and at most as many vote.
    """

    def __init__(
        self,
        X: NDArray[np.float32],
        codes: NDArray[np.intp],
        *,
        n_neighbors: int,
        beta: float,
        max_samples: int | None,
        rng: np.random.RandomState,
    ) -> None:
        self.voters, self.held = _split(codes, max_samples, rng)
        self.n_features = X.shape[1]
        self.n_evaluations = 0
        self.best = np.inf
        self.best_mask = np.ones(self.n_features, dtype=bool)
        # Centred, since float32 loses small distances beside large norms. A feature is a row.
        centre = X[self.voters].mean(axis=0)
        self._voters = np.ascontiguousarray((X[self.voters] - centre).T)
        self._held = np.ascontiguousarray((X[self.held] - centre).T)
        self._voter_codes, self._held_codes = codes[self.voters], codes[self.held]
        counts = np.bincount(self._held_codes)
        self._row_weights = 1 / (counts[self._held_codes] * np.count_nonzero(counts))
        self._n_neighbors = min(n_neighbors, len(self.voters))
        self._beta = beta

    def __call__(self, masks: Masks) -> NDArray[np.float64]:
        """Return each mask's fitness, and remember the best so far. An empty mask never wins."""
        fitness = np.full(len(masks), np.inf)
        # Squared distance is a sum over features. So masks that resemble each other share the
        # product of their majority, and each pays only for the features in which it differs.
        majority = masks.mean(axis=0) > 0.5
        savings = masks.sum(axis=1) - (masks != majority).sum(axis=1)
        if savings[savings > 0].sum() <= majority.sum():
            savings[:] = 0
        shared = self._nearness(majority.astype(np.float32)) if (savings > 0).any() else None
        for index in np.flatnonzero(masks.any(axis=1)):
            mask = masks[index].astype(np.float32)
            nearness = (
                self._nearness(mask - majority, shared)
                if savings[index] > 0
                else self._nearness(mask)
            )
            fitness[index] = self._beta * self._error(nearness) + (1 - self._beta) * mask.mean()
        self.n_evaluations += len(masks)
        if fitness.min() < self.best:
            self.best, self.best_mask = fitness.min(), masks[fitness.argmin()].copy()
        return fitness

    def _nearness(
        self, signs: NDArray[np.float32], start: NDArray[np.float32] | None = None
    ) -> NDArray[np.float32]:
        """Return `start` plus `x·v - v·v / 2` over signed features: highest for the nearest."""
        features = np.flatnonzero(signs)
        voters = self._voters[features]
        signed = voters * signs[features, np.newaxis]
        # The voters' norms ride along as one more feature, which saves a pass over the result.
        right = np.vstack([signed, -0.5 * np.einsum("ij,ij->j", signed, voters)])
        left = np.vstack([self._held[features], np.ones((1, len(self.held)), dtype=np.float32)])
        if start is None:
            return sgemm(1.0, right.T, left.T, trans_b=True).T
        return sgemm(1.0, right.T, left.T, trans_b=True, beta=1.0, c=start.T).T

    def _error(self, nearness: NDArray[np.float32]) -> float:
        rows = np.arange(len(nearness))
        votes = np.zeros((len(rows), self._voter_codes.max() + 1), dtype=np.intp)
        # For so few neighbours, repeated argmax is several times faster than a partition.
        for _ in range(self._n_neighbors):
            nearest = nearness.argmax(axis=1)
            votes[rows, self._voter_codes[nearest]] += 1
            nearness[rows, nearest] = -np.inf
        return float(self._row_weights @ (votes.argmax(axis=1) != self._held_codes))


def _split(
    codes: NDArray[np.intp], max_samples: int | None, rng: np.random.RandomState
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    cap = (max_samples or np.inf) / len(codes)
    voters, held = [], []
    for code in np.unique(codes):
        rows = rng.permutation(np.flatnonzero(codes == code))
        n_held = max(round(min(_HELD_SHARE, cap) * len(rows)), 1)
        held.append(rows[:n_held])
        # A class of one row votes on itself, which is as good as any mask can do.
        voters.append(rows[min(n_held, len(rows) - 1) :][: max(round(min(1, cap) * len(rows)), 1)])
    return np.concatenate(voters), np.concatenate(held)
