"""Reaching a fitted model, and its features, through the wrappers and steps around it."""

from collections.abc import Iterable
from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline


class OwnsItsSteps:
    """Marks a pipeline that fits and decides in its own way, and so is never taken apart."""

    rule_: Any


def is_plain_pipeline(model: Any) -> bool:
    return isinstance(model, Pipeline) and not isinstance(model, OwnsItsSteps)


def unwrapped(model: Any) -> Any:
    """Return the model that a search chose, or that was frozen."""
    if isinstance(model, FrozenEstimator):
        return unwrapped(model.estimator)
    return unwrapped(model.best_estimator_) if hasattr(model, "best_estimator_") else model


def split_pipeline(pipeline: Any) -> tuple[list[Any], Any]:
    """Return the transformers that a post passes, and the classifier behind nested pipelines."""
    *before, last = (step for _, step in pipeline.steps)
    used = (step for step in before if step not in (None, "passthrough"))
    steps, last = split_pipeline(last) if is_plain_pipeline(last) else ([], last)
    return [step for step in used if not hasattr(step, "fit_resample")] + steps, last


def pass_through(steps: Iterable[Any], X: Any) -> Any:
    for step in steps:
        X = step.transform(X)
    return X
