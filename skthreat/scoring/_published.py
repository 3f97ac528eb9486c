"""A published classifier, and which of its labels are the threat."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

from sklearn.pipeline import Pipeline

from ..classifiers import BertClassifier
from ..text import TweetCleaner
from ..utils import flag, listed


def load_published(name: str, positive: Any, raw: bool) -> Any:
    """Load "NAME" or "NAME@REVISION"; see `load_model`."""
    if not name:
        raise ValueError("hf: needs a classifier's name after it, as in hf:unitary/toxic-bert.")
    revision = None
    if "@" in name and not Path(name).is_dir():
        name, revision = name.rsplit("@", 1)
    model = BertClassifier.from_pretrained(name, revision=revision, pos_label=positive)
    if model.target_.threat is None:
        model.target_ = replace(model.target_, threat=model.threat_)
        warnings.warn(
            f"{name} does not say which of {listed(model.classes_)} is the threat. Taking "
            f"{listed(model.classes_[model.threat_])}; choose with {flag('positive')}.",
            stacklevel=3,
        )
    if raw:
        return model.set_params(precision="auto")  # For the publisher's own numbers.
    # As published, it is blind to disguised letters, and loses a threat among harmless sentences.
    return Pipeline([("clean", TweetCleaner()), ("classify", model.set_params(passages=True))])
