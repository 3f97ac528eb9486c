"""The one module that touches scikit-learn's private names, which any release may change."""

from contextlib import AbstractContextManager
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.base import _fit_context as fit_context
from sklearn.utils import _safe_indexing as safe_indexing
from sklearn.utils._param_validation import HasMethods, Interval, StrOptions, validate_params
from sklearn.utils._set_output import _get_output_config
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


class ScorerInternals:
    """What searches and `TunedThresholdClassifierCV` expect of a scorer, from its `on_labels`."""

    _sign = 1

    @property
    def _score_func(self) -> Any:
        return self.on_labels()  # type: ignore[attr-defined]

    @property
    def _kwargs(self) -> dict[str, Any]:
        """The threshold is tuned on the score of `pos_label`, if that is one class."""
        named = self.pos_label  # type: ignore[attr-defined]
        named = named[0] if isinstance(named, list | tuple) and len(named) == 1 else named
        return {} if named is None else {"pos_label": named}

    def _get_metadata_request(self) -> Any:
        return self.get_metadata_routing()  # type: ignore[attr-defined]

    def _accept_sample_weight(self) -> bool:
        return True


def positive_and_threshold(classifier: Any) -> tuple[Any, Any]:
    """Return the class whose score a threshold classifier cuts, and where."""
    if hasattr(classifier, "best_threshold_"):
        return classifier._curve_scorer._get_pos_label(), classifier.best_threshold_
    return classifier.pos_label, classifier.threshold


def check_params(estimator: Any) -> None:
    """Refuse the settings that `fit` would refuse, as far as the estimator declares them."""
    if hasattr(estimator, "_parameter_constraints"):
        estimator._validate_params()


def output_container(transformer: Any) -> str:
    """Return "default", "pandas" or "polars": the transformer's setting, or the global one."""
    return _get_output_config("transform", transformer)["dense"]


def set_output_container(transformer: Any, container: str) -> None:
    """Store the setting where `clone` looks for it."""
    transformer._sklearn_output_config = {"transform": container}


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
