"""What a user can say about a file when the reader cannot tell by itself."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass

from ..exceptions import ReadError
from ..utils import flag, listed, quoted

FORMATS = ("csv", "json", "parquet", "excel", "lines")


@dataclass(kw_only=True)
class Options:
    """The keyword arguments of `read_posts`, which documents them."""

    text_column: str | int | None = None
    label_column: str | int | Sequence[str | int] | None = None
    id_column: str | int | None = None
    time_column: str | int | None = None
    author_column: str | int | None = None
    format: str | None = None
    separator: str | None = None
    header: bool | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    day_first: bool | None = None
    skip_broken: bool = False
    # Not the user's: a model's own name for the text, which goes before the usual ones.
    model_text_column: str | None = None
    # Nor this: whether JSON is searched for fields that its first rows lack.
    read_ahead: bool = True

    def __post_init__(self) -> None:
        if self.format not in (None, *FORMATS):
            raise ReadError(f"{flag('format')} is one of {listed(FORMATS)}, not {self.format!r}.")
        if self.separator in ("tab", "\\t"):  # A tab is hard to type in a shell.
            self.separator = "\t"
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise ReadError(f'{flag("separator")} is one character, such as ";", or "tab".')
        try:
            codecs.encode("", self.encoding).decode(self.encoding)
        except (LookupError, TypeError, AttributeError):
            raise ReadError(
                f"{quoted(self.encoding)} is not an encoding. Give {flag('encoding')} "
                'a name such as "cp1252" or "shift_jis".'
            ) from None
