"""The posts in a table that also has other columns."""

from typing import Any

import numpy as np
import pandas as pd

from ._typing import Texts
from ._validation import check_texts, is_texts

_USUAL_NAMES = ("text", "post", "tweet", "comment", "comment_text", "message", "body", "content")


def find_text_column(X: Any, chosen: Any = None) -> Any:
    """Return the name of the posts' column; None if X is no table of several, or has no posts.

    It is the one with a usual name, or else the one with the most different texts of several words.
    """
    names = list(getattr(X, "columns", ()))
    if len(names) < 2:
        return None
    if chosen is not None:
        if chosen not in names:
            raise ValueError(f"text_column is {chosen!r}, but the columns are {names}.")
        return chosen
    columns = {name: X[name] for name in names if np.asarray(X[name][:1]).dtype.kind in "OU"}
    texts = {name: check_texts(cells) for name, cells in columns.items() if is_texts(cells)}
    by_usual_name = {str(name).lower(): name for name in texts}
    if usual := [by_usual_name[name] for name in _USUAL_NAMES if name in by_usual_name]:
        return usual[0]
    variety = {name: sum(" " in text for text in set(cells)) for name, cells in texts.items()}
    # Not a category such as a channel's name, whose rows would all look like copies.
    varied = [name for name, count in variety.items() if count > len(X) / 20]
    return max(varied, key=variety.__getitem__, default=None)


def texts_of(X: Any, column: Any) -> Texts | None:
    """Return the posts in `column`, or X itself if it is posts."""
    if column is not None:
        return check_texts(X[column])
    return check_texts(X) if is_texts(X) else None


def with_texts(X: Any, column: Any, texts: Texts) -> Any:
    """Return X, in its own form, with other posts."""
    if not hasattr(X, "columns"):
        return texts.reshape(-1, *getattr(X, "shape", (0,))[1:])
    column = X.columns[0] if column is None else column
    if not isinstance(X, pd.DataFrame):
        return X.with_columns(type(X[column])(column, texts.tolist()))
    X = X.reset_index(drop=True)
    X[column] = pd.Series(texts, dtype=object)
    return X
