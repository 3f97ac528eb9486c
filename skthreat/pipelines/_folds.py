"""A score for nearly every training post, each from a model that has not seen it."""

from typing import Any

import numpy as np
from imblearn.pipeline import Pipeline
from sklearn.base import clone

from ..decision import hold_out
from ..neighbours import near_duplicate_groups
from ..utils import Matrix, Rows, features_of, is_texts, take_rows
from ._moved_band import Scale, critical_odds
from ._steps import fit_rows

_N_FOLDS = 5
_NEVER = -1


def draw_folds(X: Any, codes: Rows, rng: np.random.RandomState) -> Rows:
    """Return each row's fold, stratified, with near copies together; -1 is always trained on."""
    groups = near_duplicate_groups(X) if is_texts(X) else np.arange(len(codes))
    sizes = np.bincount(groups)
    kinds = codes[np.unique(groups, return_index=True)[1]]
    folds = np.empty(len(sizes), dtype=np.intp)
    folds[np.lexsort((rng.permutation(len(sizes)), kinds))] = np.arange(len(sizes)) % _N_FOLDS
    folds[sizes > len(codes) / _N_FOLDS] = _NEVER
    # Every fold's model must know every class.
    for code in np.unique(codes):
        holders = groups[codes == code]
        if np.ptp(folds[holders]) == 0:
            folds[holders] = _NEVER
    return folds[groups]


def cross_validated_odds(
    pipeline: Pipeline,
    X: Any,
    labels: Any,
    scale: Scale,
    offered: dict[str, Any],
    params: dict[str, Any],
    rng: np.random.RandomState,
) -> Matrix:
    """Return `critical_odds` for each row, and NaN for those in no fold."""
    folds = draw_folds(X, np.unique(labels, return_inverse=True)[1], rng)
    odds = np.full(len(folds), np.nan)
    for fold in np.unique(folds[folds != _NEVER]):
        train, held = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        twin = clone(pipeline)
        fit_rows(twin, X, labels, train, offered, params)
        odds[held] = critical_odds(twin[-1], features_of(twin, take_rows(X, held)), scale)
    return odds


def hold_out_posts(
    X: Any, codes: Rows, fraction: float, rng: np.random.RandomState
) -> tuple[Rows, Rows]:
    """Like `hold_out`; if X is texts, near copies stay on one side, or they would flatter it."""
    if not fraction or not is_texts(X):
        return hold_out(codes, fraction, rng)
    train, held = hold_out(codes, fraction, rng, near_duplicate_groups(X))
    # Where nearly all posts are copies, a flattering calibration is still better than none.
    return (train, held) if len(held) else hold_out(codes, fraction, rng)
