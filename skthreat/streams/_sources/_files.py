"""Users' files, replayed in the order of their times."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from ...io import MAY_GAIN_COLUMNS, column_named, column_values, make_post, read_chunks, read_posts
from .._message import Message, optional_text
from .._session import Session
from ._base import Messages, Source, plain_field


class PostFiles(Source):
    """The posts of files that `read_posts` reads, oldest first. It reads them at once.

    A column `link`, `permalink` or `url` gives each post's own address. A post without an id is
    named by its file and row.

    Parameters
    ----------
    *paths : str or path
        The files, or "-" for standard input.
    **options
        As for `read_posts`.

    See Also
    --------
    JsonLines : Takes posts as they come, from a pipe.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "posts.csv"
    >>> _ = path.write_text("text,date\\nPatch now,2026-09-21\\nHello,2026-09-20\\n")
    >>> [(post.id, post.text) for post in PostFiles(path)]
    [('posts.csv:2', 'Hello'), ('posts.csv:1', 'Patch now')]
    """

    name, is_stored = "file", True

    def __init__(self, *paths: str | os.PathLike[str], **options: Any) -> None:
        posts = pd.concat([_read(path, options) for path in paths], ignore_index=True)
        self._posts = posts.sort_values("time", kind="stable")

    def messages(self, session: Session) -> Messages:
        for row in self._posts.itertuples(index=False, name=None):
            text, id, time, author, link = map(plain_field, row)
            post = make_post(text or "", id, time, author)
            # Two files may each count their ids from 1.
            yield Message(post, key=f"{id} {time} {author}", link=link)
            if session.stopping.is_set():
                return


def _read(path: str | os.PathLike[str], options: dict[str, Any]) -> pd.DataFrame:
    posts = read_posts(path, **options).reindex(columns=["text", "id", "time", "author"])
    rows = pd.Series([f"{Path(path).name}:{n}" for n in range(1, len(posts) + 1)], dtype=object)
    return posts.assign(
        id=posts["id"].astype(object).fillna(rows),
        time=pd.to_datetime(posts["time"], utc=True),
        link=pd.Series(_links(path, options) if Path(path).is_file() else [], dtype=object),
    )


def _links(path: str | os.PathLike[str], options: dict[str, Any]) -> list[str | None]:
    """`read_posts` has no column for them, so a file that has one is read twice."""
    links: list[str | None] = []
    for rows, _ in read_chunks(path, **options):
        names = (column_named(name, rows) for name in ("link", "permalink", "url"))
        if column := next(filter(None, names), None):
            links += map(optional_text, column_values(rows, column))
        elif MAY_GAIN_COLUMNS in rows.attrs:  # In JSON, a field can be absent from whole chunks.
            links += [None] * len(rows)
        else:
            break
    return links
