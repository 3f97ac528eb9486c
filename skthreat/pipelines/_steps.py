"""Takes some of a detector's rows through its steps."""

from typing import Any

from sklearn.base import clone

from ..decision import fit_steps
from ..utils import Rows, check_method_params, is_texts, take_rows

Params = dict[str, Any]


def fit_rows(pipeline: Any, X: Any, y: Any, rows: Rows, offered: Params, params: Params) -> Any:
    """Fit the steps on `rows` and their copies; return `X_val` as the last step sees it."""
    params = check_method_params(X, params, rows)
    X, y, params = augmented(pipeline.augment, take_rows(X, rows), y[rows], offered, params)
    return fit_steps(pipeline, X, y, offered, params)


def augmented(
    augment: Any, X: Any, y: Any, offered: Params, params: Params
) -> tuple[Any, Any, Params]:
    """Add the copies to the rows, to their labels and to what `params` holds for each row."""
    if augment is None or not is_texts(X):
        return X, y, params
    sampler = clone(augment)
    more_X, more_y = sampler.fit_resample(X, y, pos_label=offered.get("pos_label"))
    return more_X, more_y, check_method_params(X, params, sampler.sample_indices_)
