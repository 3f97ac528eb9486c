"""Tiny checkpoints with random weights, laid out as transformers saves them."""

import json
import string

import numpy as np
from safetensors.numpy import save_file

from tests.posts import FILLER, MARKERS

WIDTH, HEADS, LAYERS, POSITIONS = 16, 2, 2, 64
VOCABULARY = list(
    dict.fromkeys(
        [
            *["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"],
            *FILLER,
            *np.ravel(MARKERS).tolist(),
            *string.ascii_lowercase,
            *(f"##{letter}" for letter in string.ascii_lowercase),
        ]
    )
)


def write_checkpoint(folder, seed=0, labels=None, **config):
    """Write a BERT; with `labels`, one with a classification head."""
    rng = np.random.RandomState(seed)
    tensors = {}

    def add(name, *shape, bias=True):
        weight = rng.normal(0, 0.15, shape) if len(shape) == 2 else rng.normal(1, 0.1, shape)
        tensors[f"{name}.weight"] = weight.astype(np.float32)
        if bias:
            tensors[f"{name}.bias"] = rng.normal(0, 0.05, shape[0]).astype(np.float32)

    for name, rows in [("word", len(VOCABULARY)), ("position", POSITIONS), ("token_type", 2)]:
        add(f"bert.embeddings.{name}_embeddings", rows, WIDTH, bias=False)
    tensors["bert.embeddings.word_embeddings.weight"] *= 5
    add("bert.embeddings.LayerNorm", WIDTH)
    for layer in (f"bert.encoder.layer.{number}" for number in range(LAYERS)):
        for part in ["self.query", "self.key", "self.value", "output.dense"]:
            add(f"{layer}.attention.{part}", WIDTH, WIDTH)
        add(f"{layer}.attention.output.LayerNorm", WIDTH)
        add(f"{layer}.intermediate.dense", 2 * WIDTH, WIDTH)
        add(f"{layer}.output.dense", WIDTH, 2 * WIDTH)
        add(f"{layer}.output.LayerNorm", WIDTH)
    if labels:
        add("bert.pooler.dense", WIDTH, WIDTH)
        add("classifier", len(labels), WIDTH)
        config["architectures"] = ["BertForSequenceClassification"]
        config["id2label"] = dict(enumerate(labels))
    config = {
        "model_type": "bert",
        "hidden_size": WIDTH,
        "intermediate_size": 2 * WIDTH,
        "num_attention_heads": HEADS,
        "num_hidden_layers": LAYERS,
        "max_position_embeddings": POSITIONS,
        "vocab_size": len(VOCABULARY),
        **config,
    }
    folder.mkdir(exist_ok=True)
    save_file(tensors, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "vocab.txt").write_text("\n".join(VOCABULARY))
    return folder
