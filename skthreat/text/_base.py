"""What the text transformers share."""

from collections.abc import Iterable
from typing import Any, Self

import Stemmer
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from ..utils import TextInputMixin, check_texts

# Snowball lists two older algorithms among its languages.
LANGUAGES = set(Stemmer.algorithms()) - {"porter", "dutch_porter"}


class StatelessTextTransformer(TextInputMixin, TransformerMixin, BaseEstimator):
    """A transformer of texts that learns nothing from them."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the settings and the input.

        Parameters
        ----------
        X : texts of shape (n_posts,)
            The posts.
        y : ignored
            Present for pipelines.

        Returns
        -------
        self : object
            The transformer, unchanged.
        """
        self._check_settings()
        check_texts(X)
        return self

    def _check_settings(self) -> None:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.transformer_tags.preserves_dtype = []
        return tags


def check_words(words: Iterable[Any], parameter: str) -> tuple[str, ...]:
    """Return a list of words as a tuple of str. A set is sorted, since it has no order."""
    for word in words:
        if not isinstance(word, str):
            raise TypeError(f"{parameter} must hold only strings, but it holds {word!r}.")
    return tuple(map(str, sorted(words) if isinstance(words, set | frozenset) else words))
