"""A BERT encoder held as plain values, and how it turns texts into vectors."""

import hashlib
import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, models

from .._neural import Tokens, both_ends, lengths_of, split_into_windows
from ..utils import Rows, cached_bytes, own_cores, progress_bar
from ._adapter import BASE_MODEL, Arrays
from ._checkpoint import Checkpoint
from ._forks import in_forked_children
from ._graph import graph_for
from ._runtime import (
    RUNTIME_LOCK,
    KerasRuntime,
    OpenVinoRuntime,
    abandon_runtimes,
    keras_is_chosen,
    resolve_precision,
)

DEFAULT_MODEL = BASE_MODEL
_TEXTS_AT_ONCE = 8192
# Rounding may add this share to the variance between the vectors of these posts.
_MOST_INT8_ERROR = 0.02
_TRIAL_POSTS = (
    "What a lovely morning for a walk by the river!",
    "Nobody asked you, so shut up and go away.",
    "A flaw in the mail server lets attackers run code. Patch today.",
    "lol that match was awful, we should have won 3-1",
    "You are a worthless idiot and everyone knows it",
    "Does anyone know why the 7:40 train is late again?",
    "Selling 20,000 stolen logins, message me for a sample",
    "People like them should not be allowed to live here.",
)


@dataclass(frozen=True)
class Encoder:
    """Two encoders are equal, and share a runtime, if their weights and pooling are."""

    fingerprint: str
    pooling: str
    config: dict[str, Any] = field(compare=False)
    tokenizer: str = field(compare=False, repr=False)
    weights: Arrays = field(compare=False, repr=False)
    graph: bytes = field(compare=False, repr=False)

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint, pooling: str) -> "Encoder":
        config, weights = checkpoint.config, checkpoint.weights
        if checkpoint.adapter is not None and pooling == "mean":
            graph = checkpoint.adapter.graph
        else:
            graph = b"" if keras_is_chosen() else graph_for(config, weights, pooling)
        return cls(checkpoint.fingerprint, pooling, config, checkpoint.tokenizer, weights, graph)

    def encode(
        self, texts: Collection[str], max_length: int, precision: str
    ) -> NDArray[np.float32]:
        """Return one vector for each text, pooled over all its windows."""
        pooled, lengths, firsts = self._run(texts, max_length, precision)
        if self.pooling == "max":
            return np.maximum.reduceat(pooled, firsts)
        counts = lengths if self.pooling == "mean" else np.ones_like(lengths)
        totals = np.add.reduceat(counts, firsts)[:, np.newaxis]
        return np.divide(np.add.reduceat(pooled, firsts), totals, dtype=np.float32)

    def encode_windows(
        self, texts: Collection[str], max_length: int, precision: str
    ) -> tuple[NDArray[np.float32], Rows]:
        """Return one vector for each window, and the index of each text's first window."""
        pooled, lengths, firsts = self._run(texts, max_length, precision)
        if self.pooling == "mean":
            pooled /= lengths[:, np.newaxis]
        return pooled, firsts

    def _run(
        self, texts: Collection[str], max_length: int, precision: str
    ) -> tuple[NDArray[np.float32], Rows, Rows]:
        width = min(max_length, self.config["max_length"])
        windows, firsts = split_into_windows(tokenize(self.tokenizer, texts), width - 2)
        windows = add_marks(self.tokenizer, windows)
        pooled = np.empty((len(windows), self.config["width"]), dtype=np.float32)
        precision = resolve_precision(precision)
        if precision == "int8" and not _holds_in_int8(self):
            precision = resolve_precision("auto")
        with RUNTIME_LOCK:
            _runtime(self, precision, keras_is_chosen()).run(windows, pooled)
        return pooled, lengths_of(windows), firsts


def chunks_with_progress(n_texts: int) -> Iterator[slice]:
    """Yield slices that bound the tokens held at once."""
    with progress_bar("Encoding", n_texts, "post") as bar:
        for start in range(0, n_texts, _TEXTS_AT_ONCE):
            yield slice(start, start + _TEXTS_AT_ONCE)
            bar.update(min(_TEXTS_AT_ONCE, n_texts - start))


def tokenize(tokenizer: str, texts: Collection[str]) -> list[Tokens]:
    """Return each text's token ids, without the marks of start and end."""
    _start_tokenizing_threads()
    valid = [without_surrogates(text) for text in texts]
    encodings = load_tokenizer(tokenizer).encode_batch_fast(valid, add_special_tokens=False)
    return [encoding.ids for encoding in encodings]


@cache
def _start_tokenizing_threads() -> None:
    """Their number is read once, from a variable that joblib does not set for its workers."""
    # A child that is told to use these threads would wait for them for ever.
    in_forked_children(lambda: os.environ.update(TOKENIZERS_PARALLELISM="false"))
    if "RAYON_NUM_THREADS" in os.environ:
        return
    os.environ["RAYON_NUM_THREADS"] = str(own_cores())
    try:
        Tokenizer(models.BPE()).encode_batch_fast(["", ""])
    finally:
        os.environ.pop("RAYON_NUM_THREADS", None)


def without_surrogates(text: str) -> str:
    """Tokenizers refuse the lone surrogates that a cut emoji leaves."""
    return text.encode(errors="replace").decode()


def add_marks(tokenizer: str, sequences: Sequence[Tokens]) -> list[Tokens]:
    start, end = load_tokenizer(tokenizer).encode("").ids
    return [[start, *tokens, end] for tokens in sequences]


@lru_cache(maxsize=4)
def load_tokenizer(tokenizer: str) -> Tokenizer:
    return Tokenizer.from_str(tokenizer)


# Shared by a search's clones of one estimator; bounded, since each holds a copy of the weights.
@lru_cache(maxsize=2)
def _runtime(encoder: Encoder, precision: str, on_keras: bool) -> OpenVinoRuntime | KerasRuntime:
    if on_keras:
        return KerasRuntime(encoder.config, encoder.weights, encoder.pooling)
    graph = encoder.graph or graph_for(encoder.config, encoder.weights, encoder.pooling)
    return OpenVinoRuntime(graph, encoder.weights, precision)


@lru_cache(maxsize=2)
def _holds_in_int8(encoder: Encoder) -> bool:
    """Some encoders, such as RoBERTa, have a few huge states that leave the rest too few bits."""

    def compare() -> bytes:
        windows = add_marks(encoder.tokenizer, tokenize(encoder.tokenizer, _TRIAL_POSTS))
        windows = [both_ends(window, encoder.config["max_length"]) for window in windows]
        exact, rounded = np.empty((2, len(windows), encoder.config["width"]), dtype=np.float32)
        with RUNTIME_LOCK:
            _runtime.__wrapped__(encoder, "fp32", False).run(windows, exact)
            _runtime(encoder, "int8", False).run(windows, rounded)
        if encoder.pooling == "mean":
            exact, rounded = np.stack([exact, rounded]) / lengths_of(windows)[:, np.newaxis]
        error, spread = np.var(rounded - exact, axis=0).sum(), np.var(exact, axis=0).sum()
        return b"yes" if error <= _MOST_INT8_ERROR * spread else b"no"

    key = hashlib.sha256(f"{encoder.fingerprint} {encoder.pooling}".encode()).hexdigest()
    return cached_bytes("int8", key, compare) == b"yes"


def _start_runtimes_anew() -> None:
    abandon_runtimes()
    _runtime.cache_clear()


in_forked_children(_start_runtimes_anew)
