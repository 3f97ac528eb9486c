"""Trains a copy of an encoder on labelled posts."""

import hashlib
from dataclasses import replace
from typing import Any

import numpy as np

from .._neural import (
    Examples,
    History,
    MappedFeed,
    PackedFeed,
    both_ends,
    index_table,
    max_over_neighbours,
    neighbour_rows,
    train,
)
from ..encoders import Arrays, Encoder, add_marks, renumber, resolve_precision, tokenize
from ._bert_network import FineTuning
from ._known_vectors import KnownVectors


def fine_tune(
    settings: Any,
    start: Encoder,
    head: Arrays | None,
    examples: Examples,
    rng: np.random.RandomState,
) -> tuple[Encoder, Arrays, KnownVectors | None, History]:
    """Return the trained encoder, its head, the neighbours' vectors if any, and the losses."""
    config = start.config
    texts, posts, neighbours = index_table(examples.inputs)
    length = min(settings.max_length, config["max_length"])
    ends = [both_ends(ids, length - 2) for ids in tokenize(start.tokenizer, texts[posts])]
    # Keras gets only the rows of the embedding table that these posts use.
    used, sequences = renumber(add_marks(start.tokenizer, ends))
    layers = {str(layer) for layer in range(settings.frozen_layers, config["layers"])}
    trained = {name for name in start.weights if name.partition(".")[0] in layers}
    context_width = config["width"] if neighbours.shape[1] else 0
    prior = examples.prior_logits()
    kernel = np.zeros((config["width"] + context_width, len(prior)))
    network = FineTuning(
        config,
        {**start.weights, "words": start.weights["words"][used]},
        trained,
        head or {"output.kernel": kernel, "output.bias": prior},
        settings.dropout,
        resolve_precision(settings.precision, to_train=True),
        rng,
    )

    def current() -> Encoder:
        changed = network.encoder_weights(trained)
        digest = hashlib.sha256(start.fingerprint.encode())
        for name in sorted(changed):
            digest.update(changed[name].data)
        return replace(start, weights=start.weights | changed, fingerprint=digest.hexdigest())

    pool = neighbour_rows(neighbours)
    vectors = np.zeros((len(texts), context_width), dtype=np.float32)

    def encode_pool() -> None:
        if len(pool):
            vectors[pool] = current().encode(texts[pool], length, settings.precision)

    def with_neighbours(packed: Any, rows: Any) -> Any:
        spare = PackedFeed.slots_of(packed[0].shape) - len(rows)
        return *packed, np.pad(max_over_neighbours(vectors, neighbours[rows]), ((0, spare), (0, 0)))

    encode_pool()
    feed = MappedFeed(PackedFeed.of_posts(sequences, settings.batch_size, length), with_neighbours)
    history = train(network, feed, examples, settings, rng, after_epoch=encode_pool, decay=True)
    known = KnownVectors.of(texts[pool], vectors[pool]) if context_width else None
    return current(), network.head_weights(), known, history
