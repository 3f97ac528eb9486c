"""Finds a checkpoint's folder, asking the Hugging Face hub only for what is not on this machine."""

import json
import re
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any
from unittest.mock import patch

_TOKENIZER_FILES = ["tokenizer.json", "vocab.txt", "vocab.json", "sentencepiece.bpe.model"]
_TOKENIZER_SETTINGS = [
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "merges.txt",
]
_WEIGHT_FILES = ["model.safetensors", "model-*.safetensors", "model.safetensors.index.json"]
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_TIMEOUT_SECONDS = 10


def locate(
    model: str | PathLike[str], revision: str | None, check_config: Callable[[dict[str, Any]], Any]
) -> Path:
    """Return the folder of `model`. `check_config` may refuse it before any large download."""
    folder = Path(model).expanduser()
    if not folder.is_dir():
        # A mistyped path is not sent to the hub.
        if not isinstance(model, str) or not _HUB_NAME.fullmatch(model):
            raise FileNotFoundError(
                f"model={str(model)!r} is neither a folder nor a name on the hub."
            )
        folder = _from_hub(model, revision, check_config)
    if not (folder / "config.json").is_file():
        raise FileNotFoundError(f"{model} holds no config.json, so it is no checkpoint folder.")
    check_config(json.loads((folder / "config.json").read_bytes()))
    if not _has_weights(folder):
        raise FileNotFoundError(
            f"{model} has no model.safetensors. Weights in a pickle (pytorch_model.bin) can run "
            "code and are not read: save the model again with transformers' save_pretrained, and "
            "pass that folder as model=."
        )
    return folder


def _has_weights(folder: Path) -> bool:
    index = folder / "model.safetensors.index.json"
    shards = json.loads(index.read_bytes())["weight_map"].values() if index.exists() else ()
    return all((folder / name).exists() for name in set(shards) or ["model.safetensors"])


def _from_hub(
    name: str, revision: str | None, check_config: Callable[[dict[str, Any]], Any]
) -> Path:
    import huggingface_hub as hub

    def download(patterns: list[str]) -> Path:
        return Path(hub.snapshot_download(name, revision=revision, allow_patterns=patterns))

    config = hub.try_to_load_from_cache(name, "config.json", revision=revision)
    if isinstance(config, str):
        folder = Path(config).parent
        if _has_weights(folder) and any((folder / file).exists() for file in _TOKENIZER_FILES):
            return folder

    with patch.object(hub.constants, "HF_HUB_DISABLE_TELEMETRY", True):
        try:
            # Downloads retry for minutes; this call fails at once when there is no network.
            hub.model_info(name, revision=revision, timeout=_TIMEOUT_SECONDS)
        except Exception as error:  # The hub's errors and its HTTP client's share no other base.
            raise OSError(
                f"The model {name!r} is not a folder, is not downloaded yet, and the Hugging Face "
                f"hub did not give it ({type(error).__name__}). Check the name, the revision and "
                "the network, or copy the checkpoint here and pass its folder as model=."
            ) from error
        folder = download(["config.json", *_TOKENIZER_FILES, *_TOKENIZER_SETTINGS])
        if (folder / "config.json").exists():
            check_config(json.loads((folder / "config.json").read_bytes()))
        return download(_WEIGHT_FILES)
