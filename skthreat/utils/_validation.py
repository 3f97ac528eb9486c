"""What counts as a column of texts, a neighbour table and a column of labels."""

from collections import defaultdict
from collections.abc import Collection
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags, column_or_1d, indexable
from sklearn.utils.multiclass import check_classification_targets

from ._post_length import overlong_post
from ._sklearn import StrOptions, num_samples, safe_indexing
from ._typing import Rows, Texts

NO_NEIGHBOUR = -1
CLASS_WEIGHT = [StrOptions({"balanced", "sqrt"}), dict, None]

_WHAT_TO_PASS = 'Pass one string per post: a list, an array or one column, such as df["text"].'


class TextInputMixin:
    """Tells scikit-learn that an estimator reads a column of texts."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.string = True
        tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.input_tags.allow_nan = True
        return tags


def check_texts(X: Any) -> Texts:
    """Return a new 1-D object array of str, with "" for each missing value."""
    cells = _as_cells(X)
    if cells.ndim == 2 and cells.shape[1] == 1:
        cells = cells[:, 0]
    if cells.ndim != 1:
        columns = f" with columns {list(X.columns)}" if hasattr(X, "columns") else ""
        raise ValueError(
            f"Expected one column of texts, got a table of shape {cells.shape}{columns}. "
            + _WHAT_TO_PASS
        )
    return _within_limit(_as_strings(cells))


def distinct(items: Collection[str]) -> tuple[Texts, NDArray[np.intp]]:
    """Return the distinct strings in order of appearance, and each item's index among them."""
    # A dict reuses the hash that each string keeps; pandas.factorize would read every one again.
    index: defaultdict[str, int] = defaultdict(count().__next__)
    indices = np.fromiter(map(index.__getitem__, items), dtype=np.intp, count=len(items))
    return np.array(list(index), dtype=object), indices


def neighbour_columns(n_neighbours: int) -> list[str]:
    """Return the column names of a neighbour table."""
    return ["post", *(f"neighbour_{rank}" for rank in range(1, n_neighbours + 1))]


def check_neighbour_table(X: Any, with_neighbours: bool | None = None) -> Texts:
    """Return shape (n, 1 + k): each post, then its neighbours. Plain texts give k = 0.

    `with_neighbours` says what a fitted estimator saw, and so what it expects now.
    """
    columns = list(getattr(X, "columns", ()))
    is_table = len(columns) > 1 and columns == neighbour_columns(len(columns) - 1)
    if with_neighbours not in (None, is_table):
        kinds = ["plain texts", "a neighbour table"]
        raise ValueError(
            f"This estimator was fitted on {kinds[not is_table]}, but got {kinds[is_table]}. "
            "Pass new posts through the same steps as the training posts."
        )
    if not is_table:
        return check_texts(X)[:, np.newaxis]
    cells = _as_cells(X)
    table = _as_strings(cells.ravel()).reshape(cells.shape)
    for column in table.T:
        _within_limit(column)
    return table


def check_labels(y: ArrayLike | None, n_rows: int) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Return the sorted classes, and each row's index into them."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    # As objects, or NumPy would turn a NaN among strings into the label "nan".
    missing = np.flatnonzero(pd.isna(np.asarray(y, dtype=object)))
    if missing.size:
        raise ValueError(
            f"{missing.size} labels are missing (NaN or None), the first in row {missing[0]}. "
            "Label those rows or leave them out."
        )
    labels = column_or_1d(y, warn=True)
    if len(labels) != n_rows:
        raise ValueError(f"Got {n_rows} rows but {len(labels)} labels; each row needs one label.")
    if labels.dtype == object:
        labels = np.asarray(pd.Series(labels, dtype=object).infer_objects())
        if labels.dtype == object and len(kinds := {type(x).__name__ for x in labels}) > 1:
            raise ValueError(f"The labels mix the types {sorted(kinds)}. Give them one type.")
    check_classification_targets(labels)
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(
            f"The labels hold only one class, {classes.tolist()}. "
            "Training needs posts of at least two classes."
        )
    return classes, codes


def _as_cells(X: Any) -> NDArray[np.object_]:
    if isinstance(X, str | bytes):
        raise TypeError(
            f"Got a bare {type(X).__name__}; for one post, pass [post]. {_WHAT_TO_PASS}"
        )
    cells = np.array(X, dtype=object)
    if cells.ndim == 0:
        raise TypeError(f"Expected texts, got {type(X).__name__}. {_WHAT_TO_PASS}")
    return cells


def _within_limit(texts: Texts) -> Texts:
    if post := overlong_post(texts, first_row=0):
        raise ValueError(f"Got {post}")
    return texts


def _as_strings(cells: NDArray[np.object_]) -> Texts:
    if set(map(type, cells)) <= {str}:
        return cells
    cells[pd.isna(cells)] = ""
    for row, cell in enumerate(cells):
        if not isinstance(cell, str):
            raise TypeError(
                f"Expected texts, but item {row} is of type {type(cell).__name__}. {_WHAT_TO_PASS}"
            )
        cells[row] = str(cell)
    return cells


def take_rows(X: Any, rows: Rows) -> Any:
    """Return some rows of anything that scikit-learn takes as X."""
    is_all = np.array_equal(rows, np.arange(num_samples(X)))
    return X if is_all else safe_indexing(indexable(X)[0], rows)


def count_rows(X: Any) -> int:
    if isinstance(X, str | bytes):
        check_texts(X)
    return num_samples(X)


def is_texts(X: Any) -> bool:
    # Before the conversion, which would make an object of every number in a matrix.
    if getattr(X, "shape", (0,))[1:] not in ((), (1,)):
        return False
    try:
        check_texts(X)
    except (TypeError, ValueError):
        return False
    return True
