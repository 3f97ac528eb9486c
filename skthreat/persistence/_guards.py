"""Keeps the attributes in a file from turning a trusted class against the one who loads it."""

from inspect import getattr_static
from typing import Any

from sklearn.base import BaseEstimator

from ..exceptions import ModelFileError
from ..utils import check_params
from ._classes import is_ours
from ._encoders import check_encoder
from ._trees import check_nodes

_MAX_JOBS = 256
_RESPONSES = {"auto", "drop", "predict", "predict_proba", "predict_log_proba", "decision_function"}
# scikit-learn calls the methods that these name. One could be `fit`, which reads a checkpoint.
_METHOD_NAMES = ("response_method", "_response_method", "stack_method", "stack_method_")


def check_attribute_names(value: Any) -> None:
    """Refuse an attribute that would hide a method, or the rules that check the settings."""
    for name in vars(value):
        hidden = getattr_static(type(value), name, None)
        if name.startswith("__") or not isinstance(hidden, int | float | str | None):
            raise ModelFileError(
                f"the attribute {name!r:.80} of its {type(value).__name__} replaces a part of the "
                "class. A model file holds only settings and fitted values."
            )


def guard(value: Any) -> None:
    """Refuse the object, or make it safe to use."""
    state, name = vars(value), type(value).__name__
    # A pipeline unpickles what it finds in this folder, and writes there.
    if "memory" in state:
        state["memory"] = None
    if (state.get("n_jobs") or 1) > _MAX_JOBS:
        state["n_jobs"] = -1
    if state.get("input", "content") != "content":
        raise ModelFileError(
            f"its {name} has input={state['input']!r:.40}, so it would open the files that posts "
            'name. Only input="content" is allowed.'
        )
    for key in _METHOD_NAMES:
        methods = state.get(key) or []
        if not _RESPONSES.issuperset([methods] if isinstance(methods, str) else methods):
            raise ModelFileError(
                f"its {name} would call {methods!r:.80}. Only methods that predict are allowed."
            )
    if is_ours(value) and isinstance(value, BaseEstimator):
        check_params(value)
    _check_trees(state)
    _rebuild_search_tree(state)
    if "encoder_" in state:
        check_encoder(state["encoder_"])


def _check_trees(state: dict[str, Any]) -> None:
    if "tree_" in state and state["tree_"].n_features != state["n_features_in_"]:
        raise ValueError("a tree expects other features than its estimator")
    for predictors in state.get("_predictors", ()):
        for nodes in (predictor.nodes for predictor in predictors):
            links = nodes["is_leaf"], nodes["left"], nodes["right"], nodes["feature_idx"]
            check_nodes(*links, state["n_features_in_"])
            if nodes["is_categorical"].any():
                raise ValueError("boosting on categorical features is not supported")


def _rebuild_search_tree(state: dict[str, Any]) -> None:
    """A k-d or ball tree is all unchecked indices, so it is built again as `fit` built it."""
    if state.get("_fit_method") in ("kd_tree", "ball_tree"):
        from sklearn.neighbors import BallTree, KDTree

        kind = KDTree if state["_fit_method"] == "kd_tree" else BallTree
        metric = {"metric": state["effective_metric_"], **state["effective_metric_params_"]}
        state["_tree"] = kind(state["_fit_X"], state["leaf_size"], **metric)
