"""One file being read: its name, the user's options, and what they must be told about it."""

import warnings
from collections import Counter

from ..exceptions import ReadError, ReadWarning
from ..utils import flag
from ._options import Options


class Source:
    """Words errors with the file's name, and gathers repeated remarks into one warning each."""

    def __init__(self, name: str, options: Options) -> None:
        self.name = "standard input" if name == "-" else name
        self.options = options
        # For a form whose dates follow a phone's settings: the posts are of use without them.
        self.may_lack_times = False
        self._counts: Counter[str] = Counter()
        self._first: dict[str, str] = {}
        self._said: set[str] = set()

    def error(self, message: str) -> ReadError:
        """Return an error whose message continues a sentence that starts with the file's name."""
        return ReadError(f"{self.name} {message}")

    def warn(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            warnings.warn(f"{self.name}: {message}", ReadWarning, stacklevel=2)

    def count(self, remark: str, where: str, n: int = 1) -> None:
        """Add to a remark that `report` will make."""
        self._counts[remark] += n
        self._first.setdefault(remark, where)

    def broken(self, where: str, cause: str, n: int = 1) -> None:
        """Stop at lines that cannot be read, or count them if the user chose to go on."""
        if not self.options.skip_broken:
            raise self.error(
                f"is broken at {where}: {cause}. Mend it, or leave such lines out with "
                f"{flag('skip_broken')}."
            )
        self.count("broken lines left out", f"{where}, {cause}", n)

    def report(self) -> None:
        for remark, n in self._counts.items():
            self.warn(f"{remark}: {n:,} (first: {self._first[remark]}).")
        self._counts.clear()
