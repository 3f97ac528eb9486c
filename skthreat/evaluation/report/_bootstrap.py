"""Intervals from resampling whole groups of near copies."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ...utils import Matrix, Rows
from .._rates import Rate
from .._scores import Scores
from ._outcomes import Outcomes

N_RESAMPLES = 1000
_MOST_LEVELS = 500
_DRAWS_AT_ONCE = 2**22


class _ResampledRate(Rate):
    """Wilson's interval takes every post for independent, and copies are not."""

    interval: tuple[float, float] = (0.0, 1.0)


def with_intervals(scores: Scores, intervals: pd.DataFrame) -> Scores:
    """Return the scores with these intervals on their rates."""
    rates: dict[str, Any] = {}
    for name, _, low, high in intervals.dropna().itertuples():
        if isinstance(rate := getattr(scores, name), Rate):
            rates[name] = _ResampledRate(*rate)
            rates[name].interval = float(low), float(high)
    return replace(scores, **rates)


def bootstrap(
    outcomes: Outcomes, scores: Scores, groups: Rows, rng: np.random.RandomState
) -> pd.DataFrame:
    """Return each score's `value`, and the `low` and `high` end of its 95 % interval.

    Every score is a function of counts that add up over groups. So a resample is one row of a
    matrix product, and groups with the same counts are drawn as one kind.
    """
    n_groups = groups.max() + 1
    blocks = [_counts(outcomes, groups, n_groups)]
    if (cells := outcomes.cells) is not None:
        right = (cells.real == cells.predicted).all(axis=1).astype(np.intp)
        blocks.append(_tallied(groups, n_groups, right, 2))
        blocks += [_counts(own, groups[rows], n_groups) for _, rows, own in outcomes.each_label()]
    counts, cuts = sparse.hstack(blocks, format="csr"), np.cumsum([b.shape[1] for b in blocks])
    fingerprints = counts @ rng.randint(2**62, size=counts.shape[1], dtype=np.int64)
    _, firsts, sizes = np.unique(fingerprints, return_index=True, return_counts=True)
    kinds, draw = counts[firsts], np.random.default_rng(rng.randint(2**31)).multinomial
    batches = np.array_split(range(N_RESAMPLES), -(-N_RESAMPLES * len(sizes) // _DRAWS_AT_ONCE))
    totals = [draw(sizes.sum(), sizes / sizes.sum(), len(batch)) @ kinds for batch in batches]
    resampled, whole = (
        _with_means(np.split(sums, cuts[:-1], axis=1), len(outcomes.classes))
        for sums in (np.vstack(totals), counts.sum(axis=0)[np.newaxis])
    )

    rows = {}
    for name, values in resampled.items():
        score, values = getattr(scores, name), values[~np.isnan(values)]
        value = score.value if isinstance(score, Rate) else score
        # Moved onto the exact value, from which the levels take average precision a little.
        ends = np.quantile(values, [0.025, 0.975]) if len(values) else np.full(2, np.nan)
        low, high = np.minimum(ends + value - whole[name][0], 1)
        if isinstance(score, Rate):
            # No resample of a file with no mistakes has any, which does not make them impossible.
            low, high = np.minimum(low, score.interval[0]), np.maximum(high, score.interval[1])
        rows[name] = (value, low, high) if low < high else (value, np.nan, np.nan)
    return pd.DataFrame.from_dict(rows, orient="index", columns=["value", "low", "high"])


def _counts(outcomes: Outcomes, groups: Rows, n_groups: int) -> sparse.csr_array:
    """Return a row for each group, in the blocks that `_statistics` takes apart."""
    n_classes, real = len(outcomes.classes), outcomes.real
    # Average precision changes only at the threats' scores, so nothing between them is needed.
    ranked = np.sort(outcomes.score[real])
    edges = np.unique(ranked[:: len(ranked) // _MOST_LEVELS + 1])
    levels = len(edges) - np.searchsorted(edges, outcomes.score, side="right")
    right = outcomes.truth == outcomes.predicted
    blocks = [
        (2 * real + outcomes.flagged, 4),
        (2 * outcomes.truth + right, 2 * n_classes),
        (outcomes.predicted, n_classes),
        (2 * levels + real, 2 * len(edges) + 2),
    ]
    return sparse.hstack([_tallied(groups, n_groups, *block) for block in blocks], format="csr")


def _tallied(groups: Rows, n_groups: int, cells: Rows, n_cells: int) -> sparse.csr_array:
    ones = np.ones(len(groups), dtype=np.int64)
    return sparse.csr_array((ones, (groups, cells)), (n_groups, n_cells))


def _with_means(blocks: list[Matrix], n_classes: int) -> dict[str, Matrix]:
    """Return the scores of the posts and, given each label's counts too, the means over those."""
    found = _statistics(blocks[0], n_classes)
    if labels := [_statistics(block, 2) for block in blocks[2:]]:
        found["accuracy"] = blocks[1][:, 1] / blocks[1].sum(axis=1)
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # Of NaN alone.
            for name in ("macro_f1", "mcc", "average_precision"):
                found[name] = np.nanmean([own[name.removeprefix("macro_")] for own in labels], 0)
    return found


def _statistics(totals: Matrix, n_classes: int) -> dict[str, Matrix]:
    cuts = np.cumsum([4, 2 * n_classes, n_classes])
    sides, by_truth, given, by_level = np.split(totals.astype(np.float64), cuts, axis=1)
    passed, alarms, missed, hits = sides.T
    right, wanted = by_truth[:, 1::2], by_truth[:, ::2] + by_truth[:, 1::2]
    threats, posts = by_level[:, 1::2], by_level[:, ::2] + by_level[:, 1::2]
    n = wanted.sum(axis=1)
    covariance = right.sum(axis=1) * n - (wanted * given).sum(axis=1)
    spread = (n**2 - (wanted**2).sum(axis=1)) * (n**2 - (given**2).sum(axis=1))
    precisions = threats.cumsum(axis=1) / np.maximum(posts.cumsum(axis=1), 1)
    # A resample may hold no post that is judged for a label.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return {
            "precision": hits / (hits + alarms),
            "recall": hits / (hits + missed),
            "false_alarms": alarms / (alarms + passed),
            "f1": 2 * hits / (2 * hits + alarms + missed),
            "accuracy": right.sum(axis=1) / n,
            "macro_f1": np.nanmean(2 * right / (wanted + given), axis=1),
            "mcc": covariance / np.sqrt(np.maximum(spread, 1)),
            "average_precision": (threats * precisions).sum(axis=1) / threats.sum(axis=1),
        }
