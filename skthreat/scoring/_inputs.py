"""What a fitted model reads: posts, or a table in which they stand beside other columns."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags

from ..decision import Detector
from ..utils import (
    Texts,
    cell_text,
    check_texts,
    find_text_column,
    is_texts,
    listed,
    quoted,
    safe_indexing,
    texts_of,
    unwrapped,
)

_NO_VALUE = ("", "nan", "null", "na", "n/a", "#n/a")
_AS_NUMBER = {"true": "1", "false": "0"}


class Column(NamedTuple):
    """What a step expects of a column, and what stood for a missing cell when it was fitted."""

    kind: Literal["text", "category", "number", "unknown"]
    blank: Any = np.nan


@dataclass(frozen=True)
class Inputs:
    """The columns that a model uses, in the order of fitting; none if it takes plain posts.

    With a `text_column` and no columns, the model does not say which it uses, and gets them all.
    """

    text_column: Any = None
    columns: dict[Any, Column] = field(default_factory=dict)

    @classmethod
    def of(cls, detector: Detector) -> "Inputs":
        first = [*detector.steps, detector.classifier][0]
        chosen, readers = getattr(first, "text_column_", None), list(_readers(first))
        columns = {name: kind for reader in readers for name, kind in _columns_of(reader).items()}
        if not columns and not any(map(_takes_numbers, readers)):
            return cls(chosen)
        texts = [name for name, column in columns.items() if column.kind == "text"]
        names = texts or [name for name, column in columns.items() if column.kind == "unknown"]
        if chosen not in names:
            # Several words make a column pass for posts whatever its name.
            example = pd.DataFrame({name: ["a post" if texts else ""] for name in names})
            chosen = names[0] if len(names) == 1 else find_text_column(example)
        if chosen is None:
            raise ValueError(
                f"This {type(first).__name__} takes a table of features, and not posts. Fit it in "
                "a pipeline behind the steps that make those features from text, or name the "
                'column of posts "text".'
            )
        return cls(chosen, columns)

    @property
    def others(self) -> list[Any]:
        """The columns beside the posts."""
        return [name for name in self.columns if name != self.text_column]

    def checked(self, X: Any, first_row: int = 0) -> Any:
        """Return X as the model takes it. An error counts rows from `first_row`."""
        if self.text_column is None:
            return check_texts(X)
        names = list(getattr(X, "columns", ()))
        if self.text_column not in names and is_texts(X):
            X, names = {self.text_column: check_texts(X)}, [self.text_column]
        if missing := [name for name in [self.text_column, *self.others] if name not in names]:
            raise ValueError(
                f"The column {quoted(missing[0])} is missing. This model was fitted on a table, "
                f"and needs the columns {listed(self.columns or missing)}."
            )
        columns = self.columns or dict.fromkeys(names, Column("unknown"))
        columns = columns | {self.text_column: Column("text")}
        return pd.DataFrame(
            {name: _typed(X[name], name, column, first_row) for name, column in columns.items()}
        )

    def texts(self, X: Any) -> Texts:
        """Return the posts of a table, or X if it is posts."""
        is_table = self.text_column in list(getattr(X, "columns", ()))
        found = texts_of(X, self.text_column if is_table else None)
        return check_texts(X) if found is None else found

    @contextmanager
    def naming_gaps(self, X: Any) -> Iterator[None]:
        """Say which column is at fault when a model refuses a missing number."""
        try:
            yield
        except ValueError as error:
            gaps = [name for name in self.others if X[name].isna().any()]
            if not gaps or "NaN" not in str(error):
                raise
            raise ValueError(
                f"Cells of {listed(gaps)} are blank, and this model takes no missing values. Fill "
                "them in, or fit it with a SimpleImputer."
            ) from error


def _readers(step: Any) -> Iterator[Any]:
    """Yield the fitted estimators that get X as it is."""
    step = unwrapped(step)
    if isinstance(step, Pipeline):
        used = (part for _, part in step.steps if not hasattr(part, "fit_resample"))
        inner = [part for part in used if hasattr(part, "fit")][:1]
    elif isinstance(step, FeatureUnion):
        inner = [part for _, part in step.transformer_list if hasattr(part, "fit")]
    else:
        held = [getattr(step, name, None) for name in ("fast_", "accurate_", "estimator_")]
        held += [fold.estimator for fold in getattr(step, "calibrated_classifiers_", ())]
        held += list(getattr(step, "estimators_", ()))
        inner = [part for part in held if isinstance(unwrapped(part), Pipeline)]
    if not inner:
        yield step
    for part in inner:
        yield from _readers(part)


def _columns_of(reader: Any, names: Any = None) -> dict[Any, Column]:
    """Return what a step makes of the columns that it was fitted on, but for those it drops."""
    if names is None:
        names = () if _takes_posts(reader) else getattr(reader, "feature_names_in_", ())
    if not len(names):
        return {}
    if isinstance(reader, ColumnTransformer):
        found: dict[Any, Column] = {}
        for _, branch, chosen in reader.transformers_:
            taken = safe_indexing(pd.DataFrame(columns=names), chosen, axis=1)
            own = [taken.name] if taken.ndim == 1 else list(taken)
            for part in () if branch == "drop" else _readers(branch):
                for name, column in _columns_of(part, own).items():
                    if name not in found or column.kind != "unknown":
                        found[name] = column
        return {name: found[name] for name in names if name in found}
    if hasattr(reader, "categories_"):
        return dict(zip(names, map(_like, reader.categories_), strict=True))
    if hasattr(reader, "statistics_"):
        return {name: _like([fill]) for name, fill in zip(names, reader.statistics_, strict=True)}
    if _takes_posts(reader):
        return dict.fromkeys(names, Column("text"))
    return dict.fromkeys(names, Column("number" if _takes_numbers(reader) else "unknown"))


def _takes_posts(reader: Any) -> bool:
    tags = get_tags(reader).input_tags if hasattr(reader, "__sklearn_tags__") else None
    return tags is not None and tags.string and not tags.two_d_array


def _takes_numbers(reader: Any) -> bool:
    if isinstance(reader, FunctionTransformer) or not hasattr(reader, "n_features_in_"):
        return False
    return not get_tags(reader).input_tags.string


def _like(values: Any) -> Column:
    """Return the kind of column that has these values."""
    if not any(isinstance(value, str) for value in values):
        return Column("number")
    return Column("category", next((value for value in values if not cell_text(value)), np.nan))


def _typed(cells: Any, name: Any, column: Column, first_row: int) -> pd.Series:
    """Return a column in the type that it was fitted with, though a file gives all as text."""
    values = pd.Series(np.asarray(cells), dtype=object if column.kind == "text" else None)
    is_written = pd.api.types.infer_dtype(values) in ("string", "empty")
    if column.kind == "unknown" and not is_written:
        return values.infer_objects()
    if column.kind == "number" and values.dtype.kind in "biuf":
        return values
    written = [cell_text(value) or "" for value in values.tolist()]
    if column.kind == "text":
        return pd.Series(written, dtype=object)
    if column.kind != "category":
        keys = pd.Series([text.strip().lower() for text in written], dtype=object)
        keys = keys.mask(keys.isin(_NO_VALUE)).replace(_AS_NUMBER)
        numbers = pd.to_numeric(keys, errors="coerce")
        if not len(wrong := np.flatnonzero(keys.notna() & ~np.isfinite(numbers))):
            return numbers
        if column.kind == "number":
            raise ValueError(
                f"The column {quoted(name)} is {quoted(written[wrong[0]])} in row "
                f"{first_row + wrong[0]}, but the model was fitted on numbers there. Write it as "
                "one, such as 1234.5."
            )
    return pd.Series([text or column.blank for text in written], dtype=object)
