"""The vocabulary and the first word vectors of a network that learns its own."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, models, pre_tokenizers

from .._neural import Examples, Tokens, lengths_of
from ..neighbours import post_sources
from ..utils import MIN_POSTS, Kept, of_posts
from ._checkpoint import read_checkpoint
from ._encoder import tokenize, without_surrogates

WORD_WIDTH = 128
_MAX_WORDS = 50_000
_SPREAD = 0.3


@dataclass
class WordVectors:
    """A tokenizer, as JSON, and a row of `table` for each of its ids.

    `min_posts` is how many posts a word had to be in; None for a checkpoint's own tokens.
    """

    tokenizer: str
    table: NDArray[np.float32]
    min_posts: int | None = None

    @classmethod
    def start(
        cls,
        source: str | PathLike[str] | None,
        examples: Examples,
        sources: Any,
        rng: np.random.RandomState,
    ) -> "WordVectors":
        """Start from a checkpoint's tokens and table or, for None, at random on the words seen."""
        if source is not None:
            checkpoint = read_checkpoint(source)
            return cls(
                checkpoint.tokenizer, _principal_axes(checkpoint.weights["words"], WORD_WIDTH)
            )
        texts = examples.inputs.reshape(len(examples.inputs), -1)[examples.train, 0]
        given = None if sources is None else np.asarray(sources)[examples.rows[examples.train]]
        pairs = zip(post_sources(texts, given).tolist(), texts, strict=True)
        seen = {(post, word) for post, text in pairs for word in without_surrogates(text).split()}
        counts = Counter(sorted(word for _, word in seen))
        # The others share the vector of unknown words, which is thereby trained too.
        words = [" ", *(word for word, n in counts.most_common(_MAX_WORDS) if n >= MIN_POSTS)]
        tokenizer = Tokenizer(models.WordLevel({word: i for i, word in enumerate(words)}, " "))
        tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
        table = rng.uniform(-0.05, 0.05, (len(words), WORD_WIDTH)).astype(np.float32)
        return cls(tokenizer.to_str(), table, MIN_POSTS)

    def training_data(self) -> list[Kept]:
        if self.min_posts is None:
            what = "a public vocabulary whose changed vectors show the tokens it was trained on"
            return [Kept("words", what)]
        return [Kept("words", f"the words {of_posts(self.min_posts)}")]

    def tokenize(self, texts: Collection[str]) -> list[Tokens]:
        return tokenize(self.tokenizer, texts)


def renumber(sequences: Sequence[Tokens]) -> tuple[NDArray[np.intp], list[Tokens]]:
    """Return the ids in use, and the sequences as indices into those.

    Training only these rows of the table spares the optimiser most of its work.
    """
    ids = np.fromiter(chain([0], *sequences), dtype=np.intp)
    used, indices = np.unique(ids, return_inverse=True)
    parts = np.split(indices[1:], np.cumsum(lengths_of(sequences))[:-1])
    return used, [part.tolist() for part in parts]


def _principal_axes(table: NDArray[np.float32], width: int) -> NDArray[np.float32]:
    centred = table - table.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred).eigenvectors[:, ::-1][:, :width]
    reduced = centred @ axes
    reduced *= _SPREAD / reduced.std()
    return np.pad(reduced, ((0, 0), (0, width - reduced.shape[1])))
