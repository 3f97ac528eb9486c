"""Fits an estimator, handing held-out rows to each part of it that can use them."""

from typing import Any

from sklearn.base import clone
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils.validation import check_memory, has_fit_parameter

from ..utils import check_steps, step_timer

_SKIPPED = (None, "passthrough", "drop")


def fit_with(estimator: Any, X: Any, y: Any, offered: dict[str, Any], **params: Any) -> Any:
    """Fit with `params`, and with those of `offered` that each part's `fit` takes.

    `offered` may hold `X_val`, `y_val` and `pos_label`. `X_val` goes through the same steps as X,
    but for samplers. In a pipeline, `sample_weight` is for the last step.
    """
    # A pipeline that holds out rows of its own is fitted as a whole.
    if isinstance(estimator, Pipeline) and not hasattr(estimator, "validation_fraction"):
        fit_steps(estimator, X, y, offered, params)
    elif isinstance(estimator, FeatureUnion) and not params:
        for _, branch in estimator.transformer_list:
            if branch not in _SKIPPED:
                fit_with(branch, X, y, offered)
    else:
        estimator.fit(X, y, **_taken(estimator, offered), **params)
    return estimator


def fit_steps(
    pipeline: Pipeline, X: Any, y: Any, offered: dict[str, Any], params: dict[str, Any]
) -> Any:
    """Fit a pipeline's steps in place, and return `X_val` as the last step sees it."""
    pipeline.steps = list(pipeline.steps)
    check_steps(pipeline)
    routed = _route(pipeline, params)
    fit_step = check_memory(pipeline.memory).cache(_fit_step)
    for index, (name, step) in enumerate(pipeline.steps):
        if step in _SKIPPED:
            continue
        with step_timer(pipeline, index):
            if index == len(pipeline.steps) - 1:
                fit_with(step, X, y, offered, **routed[name])
            else:
                step = step if pipeline.memory is None else clone(step)
                step, X, y, offered = fit_step(step, X, y, offered, routed[name])
                pipeline.steps[index] = (name, step)
    return offered.get("X_val")


def _fit_step(
    step: Any, X: Any, y: Any, offered: dict[str, Any], params: dict[str, Any]
) -> tuple[Any, Any, Any, dict[str, Any]]:
    if hasattr(step, "fit_resample"):
        X, y = step.fit_resample(X, y, **params)
        return step, X, y, offered
    if _takes_any(step, offered) or not hasattr(step, "fit_transform"):
        X = fit_with(step, X, y, offered, **params).transform(X)
    else:
        X = step.fit_transform(X, y, **params)
    if "X_val" in offered:
        offered = {**offered, "X_val": step.transform(offered["X_val"])}
    return step, X, y, offered


def _taken(estimator: Any, offered: dict[str, Any]) -> dict[str, Any]:
    # scikit-learn's boosting takes X_val, but refuses it unless it is stopping early.
    if getattr(estimator, "early_stopping", True) is not True:
        return {}
    return {name: value for name, value in offered.items() if has_fit_parameter(estimator, name)}


def _takes_any(step: Any, offered: dict[str, Any]) -> bool:
    parts = [step, *step.get_params().values()] if hasattr(step, "get_params") else [step]
    return any(_taken(part, offered) for part in parts if hasattr(part, "fit"))


def _route(pipeline: Pipeline, params: dict[str, Any]) -> dict[str, dict[str, Any]]:
    routed: dict[str, dict[str, Any]] = {name: {} for name, _ in pipeline.steps}
    for key, value in params.items():
        step, _, name = key.partition("__")
        if key == "sample_weight":
            step, name = pipeline.steps[-1][0], key
        if step not in routed or not name:
            raise ValueError(
                f"fit got the parameter {key!r}. Name its step as in step__{key}; the steps are "
                f"{list(routed)}."
            )
        routed[step][name] = value
    sampler = None
    for step, estimator in pipeline.steps:
        if sampler and "sample_weight" in routed[step]:
            raise ValueError(
                f"sample_weight cannot reach the step {step!r}: the sampler {sampler!r} before it "
                f'adds and removes rows. Set {sampler}="passthrough", or use class_weight.'
            )
        sampler = step if hasattr(estimator, "fit_resample") else sampler
    return routed
