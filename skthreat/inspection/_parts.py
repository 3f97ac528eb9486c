"""Finding a stage inside a fitted model, however it is nested."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.pipeline import Pipeline

from ..utils import unwrapped


class Part(NamedTuple):
    """An estimator, and the steps that a post passes through on its way there."""

    estimator: Any
    before: tuple[Any, ...]


def parts_of(model: Any, before: tuple[Any, ...] = ()) -> Iterator[Part]:
    """Yield a model, then the fitted estimators in it. Of a search, only the best."""
    model = unwrapped(model)
    yield Part(model, before)
    if isinstance(model, Pipeline):
        for _, step in model.steps:
            if step not in (None, "passthrough"):
                yield from parts_of(step, before)
                before += (step,) if hasattr(step, "transform") else ()  # Samplers only train.
    else:
        held = vars(model)
        # A wrapper keeps fitted clones beside its templates; a FeatureUnion fits in place.
        fitted = _estimators_in([value for name, value in held.items() if name.endswith("_")])
        for inner in fitted or _estimators_in(list(held.values())):
            yield from parts_of(inner, before)


def networks_of(model: Any) -> list[Any]:
    """Return the parts that were trained in epochs."""
    found = (part.estimator for part in parts_of(model))
    return [part for part in found if isinstance(getattr(part, "history_", None), dict)]


def selector_of(model: Any) -> Part:
    """Return the last feature selector."""
    found = [part for part in parts_of(model) if isinstance(part.estimator, SelectorMixin)]
    if not found:
        raise ValueError(
            f"This {type(model).__name__} has no feature selector. Pass a fitted selector, such "
            "as BTGSelector, or a pipeline that holds one."
        )
    return found[-1]


def _estimators_in(value: Any) -> list[Any]:
    if isinstance(value, BaseEstimator):
        return [value]
    if isinstance(value, list | tuple):
        return [estimator for item in value for estimator in _estimators_in(item)]
    # CalibratedClassifierCV holds its folds in plain objects.
    return [value.estimator] if hasattr(value, "calibrators") else []
