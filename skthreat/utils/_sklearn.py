"""The one module that touches scikit-learn's private names, which any release may change."""

from contextlib import AbstractContextManager
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.base import _fit_context as fit_context
from sklearn.utils import _safe_indexing as safe_indexing
from sklearn.utils._param_validation import HasMethods, Interval, StrOptions, validate_params
from sklearn.utils._user_interface import _print_elapsed_time
from sklearn.utils.validation import _check_method_params as check_method_params
from sklearn.utils.validation import _check_sample_weight as check_sample_weight
from sklearn.utils.validation import _num_samples as num_samples

__all__ = [
    "HasMethods",
    "Interval",
    "StrOptions",
    "check_method_params",
    "check_sample_weight",
    "fit_context",
    "num_samples",
    "safe_indexing",
    "validate_params",
]


class ParamsFromSignature:
    """Restores scikit-learn's way to find an estimator's parameters, ahead of a base's own."""

    _get_param_names: Any = classmethod(BaseEstimator._get_param_names.__func__)


def check_params(estimator: Any) -> None:
    """Refuse the settings that `fit` would refuse, as far as the estimator declares them."""
    if hasattr(estimator, "_parameter_constraints"):
        estimator._validate_params()


def constraints_of(kind: Any) -> dict[str, Any]:
    return kind._parameter_constraints


def check_steps(pipeline: Any) -> None:
    pipeline._validate_steps()


def step_timer(pipeline: Any, index: int) -> AbstractContextManager[None]:
    """Print a step's time as a verbose pipeline does."""
    return _print_elapsed_time("Pipeline", pipeline._log_message(index))


def tree_class() -> Any:
    from sklearn.tree._tree import Tree

    return Tree
