"""The vocabulary and the first word vectors of a network that learns its own."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain
from os import PathLike

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, models, pre_tokenizers

from .._neural import Tokens, lengths_of
from ._checkpoint import read_checkpoint
from ._encoder import tokenize, without_surrogates

WORD_WIDTH = 128
_MAX_WORDS = 50_000
_SPREAD = 0.3


@dataclass
class WordVectors:
    """A tokenizer, as JSON, and a row of `table` for each of its ids."""

    tokenizer: str
    table: NDArray[np.float32]

    @classmethod
    def start(
        cls,
        source: str | PathLike[str] | None,
        texts: Collection[str],
        rng: np.random.RandomState,
    ) -> "WordVectors":
        """Start from a checkpoint's tokens and table or, for None, at random on the words seen."""
        if source is not None:
            checkpoint = read_checkpoint(source)
            return cls(
                checkpoint.tokenizer, _principal_axes(checkpoint.weights["words"], WORD_WIDTH)
            )
        counts = Counter(word for text in texts for word in without_surrogates(text).split())
        # Words seen once share the vector of unknown words, which is thereby trained too.
        words = [" ", *(word for word, count in counts.most_common(_MAX_WORDS) if count > 1)]
        tokenizer = Tokenizer(models.WordLevel({word: i for i, word in enumerate(words)}, " "))
        tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
        table = rng.uniform(-0.05, 0.05, (len(words), WORD_WIDTH)).astype(np.float32)
        return cls(tokenizer.to_str(), table)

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
