"""Reaching a fitted model, and its features, through the wrappers and steps around it."""

from collections.abc import Iterable
from typing import Any

from sklearn.frozen import FrozenEstimator


def unwrapped(model: Any) -> Any:
    """Return the model that a search chose, or that was frozen."""
    if isinstance(model, FrozenEstimator):
        return unwrapped(model.estimator)
    return getattr(model, "best_estimator_", model)


def pass_through(steps: Iterable[Any], X: Any) -> Any:
    for step in steps:
        X = step.transform(X)
    return X


def features_of(pipeline: Any, X: Any) -> Any:
    """Return X as the last step sees it."""
    return pass_through(transformers_of(pipeline), X)


def transformers_of(pipeline: Any) -> list[Any]:
    """Return the steps before the last that take part in predicting, as samplers do not."""
    steps = (step for _, step in pipeline.steps[:-1] if step not in (None, "passthrough"))
    return [step for step in steps if not hasattr(step, "fit_resample")]
