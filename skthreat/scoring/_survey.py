"""Noticing that many posts of a file or a stream are in a language that the model lacks."""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from ..decision import Detector
from ..utils import Texts, listed, quoted
from ._languages import Languages

_SAMPLED_POSTS, _SAMPLED_CHARACTERS = 200, 1000
# As many make `make_detector` choose the multilingual encoder.
_TOO_MANY = 0.2
_FEW_POSTS = 20  # Among so few, wrong guesses do not even out.


class LanguageSurvey:
    """Counts the posts in unknown languages, from a sample of each batch. As for `Languages`."""

    def __init__(self, detector: Detector, given: Iterable[str] | None = None) -> None:
        self._detector, self._given = detector, given
        self._unknown = Counter[str]()
        self._suspects: list[str] = []
        self.n_posts = 0

    @cached_property
    def languages(self) -> Languages:
        """Found on first use, so that no first result waits for them."""
        return Languages(self._detector, self._given)

    def add(self, texts: Texts | Sequence[str], n_sampled: int = _SAMPLED_POSTS) -> None:
        step = len(texts) // n_sampled + 1
        for text in texts[::step]:
            reading = self.languages.read(start := text[:_SAMPLED_CHARACTERS], roughly=True)
            if not reading.is_known and self.n_posts < _FEW_POSTS:
                self._suspects.append(start)
            self._unknown[reading.language] += 0 if reading.is_known else step
            self.n_posts += step

    def finding(self) -> str | None:
        """Return what the user must be told, if anything."""
        share = self._unknown.total() / max(self.n_posts, 1)
        if share < _TOO_MANY or self.languages.are_assumed:
            return None
        if self.n_posts <= _FEW_POSTS and all(
            self.languages.read(t, sparingly=True).is_known for t in self._suspects
        ):
            return None
        ((commonest, _),) = self._unknown.most_common(1)
        return (
            f"{'Most' if share > 0.5 else 'Many'} posts seem to be in a language such as "
            f"{quoted(commonest)}, and this model knows only {listed(self.languages.codes)}. "
            "Their scores mean little. Train a model on labelled posts in that language."
        )

    def warn(self) -> None:
        if finding := self.finding():
            warnings.warn(finding, stacklevel=3)
