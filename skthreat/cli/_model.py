"""The MODEL that a command names."""

import argparse
from typing import Any


def load_named_model(arguments: argparse.Namespace) -> tuple[Any, Any]:
    """Return the model, and `--positive` unless loading has already applied it."""
    from ..scoring import is_published, load_model

    model = load_model(
        arguments.model,
        positive=arguments.positive,
        encoder_folders=arguments.encoder_folder,
        raw=arguments.raw,
    )
    return model, None if is_published(arguments.model) else arguments.positive
