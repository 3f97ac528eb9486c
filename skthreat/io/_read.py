"""A whole file as one table of posts."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pandas as pd

from ..exceptions import ReadError
from ..utils import quoted
from ._cells import trimmed
from ._chunks import CHUNK_SIZE, batches_with_texts, count_empty
from ._columns import column_values, find_columns
from ._formats import MAY_GAIN_COLUMNS
from ._label_tables import blank_totals, label_columns, parse_labels
from ._options import Options
from ._source import Source
from ._times import parse_times


def read_posts(
    path: str | os.PathLike[str],
    *,
    text_column: str | int | None = None,
    label_column: str | int | Sequence[str | int] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Read the posts in a table, a list of lines or a service's export.

    Takes CSV, TSV, JSON, JSON Lines, Parquet, Excel and plain lines, compressed or not, and
    the exports of social networks, chats and labelling tools. Nothing but a blank row or a title
    is left out without a `ReadWarning`.

    Parameters
    ----------
    path : str or path
        The file, or "-" for standard input.
    text_column, label_column : str, int or None, default=None
        A column's name, or its number counting from 1. In JSON, "record.text" names a nested
        field, and "tags.0" an item of a list. With None, the column is found by its usual names.
        `label_column` may be a list, with a column for each of several labels.
    **options
        For what the file does not show by itself:

        id_column, time_column, author_column : str or int
            As `text_column`.
        format : {"csv", "json", "parquet", "excel", "lines"}
            "csv" includes TSV, and "json" includes JSON Lines and the exports.
        separator : str
            One character, or "tab".
        header : bool
            Whether the table has a row of column names.
        encoding : str, default="utf-8"
            Of a file that starts with no byte-order mark.
        sheet : str
            The name of a workbook's sheet.
        day_first : bool
            Whether 01/02/2026 is in February.
        skip_broken : bool, default=False
            Leave out lines that cannot be parsed, with a warning, instead of stopping.

    Returns
    -------
    DataFrame
        `text`, then `label`, `id`, `time` and `author` where the file has them. Texts are as
        the file has them, and "" where missing. Ids are strings, times are in UTC, and labels
        are as `tidy_labels` gives them. Several labels for a post, also as lists or cells such as
        "insult#threat", give a column `label_NAME` for each; see `labels_of`.

    Raises
    ------
    ReadError
        If the file is broken, ambiguous or past a limit.

    See Also
    --------
    skthreat.io.read_training_posts : Only the rows that a model can learn from.
    skthreat.io.read_chunks : A file too large for memory.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "posts.csv"
    >>> _ = path.write_text("ID;Tweet;Class\\n007;Patch now;YES\\n008;Hello;no\\n009;RCE;yes \\n")
    >>> read_posts(path)
            text label   id
    0  Patch now   YES  007
    1      Hello    no  008
    2        RCE   YES  009
    """
    settings = Options(text_column=text_column, label_column=label_column, **options)
    source = Source(os.fspath(path), settings)
    posts, _ = read_roles(path, source, ["label", "id", "time", "author"])
    count_empty(posts["text"], 0, source)
    source.report()
    return posts


def read_roles(
    path: str | os.PathLike[str],
    source: Source,
    roles: Sequence[str],
    obstacles: dict[str, str] | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the posts, and the file's first row to show in an error.

    With `obstacles`, a role but the label that cannot be read is left out, and the cause put there.
    """

    @contextmanager
    def unless_needless(role: str) -> Iterator[None]:
        try:
            yield
        except ReadError as error:
            if obstacles is None or role == "label":
                raise
            obstacles[role] = str(error)

    texts: list[str] = []
    fields: dict[str, dict[str, list[Any]]] = {role: {} for role in roles}
    choices = {role: _Choice(role, source) for role in roles}
    first_row = None
    for batch, batch_texts in batches_with_texts(path, source, CHUNK_SIZE):
        first_row = batch.rows.head(1) if first_row is None else first_row
        for role in roles:
            found: dict[str, list[Any]] = {}
            if batch.posts is not None and role != "label" and not choices[role].is_named:
                values = [getattr(post, role) for post in batch.posts]
                if fields[role] or any(value is not None for value in values):
                    found = {role: values}
            elif role not in (obstacles or ()):
                with unless_needless(role):
                    names = choices[role].columns(batch.rows)
                    found = {name: column_values(batch.rows, name) for name in names}
            # A field of JSON that comes late was null until then, and may displace another.
            fields[role] = {name: fields[role].get(name) or [None] * len(texts) for name in found}
            for name, values in found.items():
                fields[role][name] += values
        texts.extend(batch_texts)
    posts = pd.DataFrame({"text": pd.Series(texts, dtype="str")})
    for role in roles:
        with unless_needless(role):
            choices[role].check_named()
            if fields[role] and role == "label":
                blank_totals(fields[role], texts)
                posts = posts.assign(**label_columns(parse_labels(fields[role], source)))
            elif fields[role]:
                posts[role] = _CONVERTERS[role](next(iter(fields[role].values())), source)
    return posts, first_row


class _Choice:
    """The columns of one role. In JSON, any batch may bring a better one, or one that was named."""

    def __init__(self, role: str, source: Source) -> None:
        self._role, self._source = role, source
        self.is_named = getattr(source.options, f"{role}_column") is not None
        self._names: list[str] = []
        self._evidence: pd.DataFrame | None = None  # The batches that led to these names.

    def columns(self, rows: pd.DataFrame) -> list[str]:
        """Return the best columns of all batches up to this one."""
        is_json = MAY_GAIN_COLUMNS in rows.attrs
        if self._names and not is_json:
            return self._names
        if is_json and self._evidence is not None:
            rows = pd.concat([self._evidence, rows])
        names = find_columns(self._role, rows, self._source, so_far=is_json)
        if is_json and self._evidence is not None:
            for name in set(names).intersection(self._evidence).difference(self._names):
                raise self._source.error(
                    f"has the {self._role} in {quoted(name)} only from some row on, where its "
                    "layout changes. Save each part as a file of its own."
                )
        if self._evidence is None or names != self._names:
            self._names, self._evidence = names, rows
        return names

    def check_named(self) -> None:
        """Raise if a column that the user named never came."""
        if self.is_named and self._evidence is not None:
            find_columns(self._role, self._evidence, self._source)


def _ids(values: list[Any], source: Source) -> pd.Series:
    ids = trimmed(values)
    # pandas writes whole numbers with ".0" once one of them is missing.
    if ids.dropna().str.fullmatch(r"\d+\.0").all():
        ids = ids.str.removesuffix(".0")
    if len(rounded := ids[ids.str.fullmatch(r"\d(\.\d+)?[eE]\+\d+")]):
        source.count(
            "ids that were stored as rounded numbers (export them as text to keep every digit)",
            f"row {rounded.index[0] + 1}, {quoted(rounded.iloc[0])}",
            len(rounded),
        )
    return ids


def _authors(values: list[Any], source: Source) -> pd.Series:
    def name(account: dict[str, Any]) -> Any:
        keys = ("username", "screen_name", "acct", "handle", "name", "id")
        return next((account[key] for key in keys if account.get(key)), None)

    return trimmed(name(value) if isinstance(value, dict) else value for value in values)


_CONVERTERS = {
    "id": _ids,
    "time": parse_times,
    "author": _authors,
}
