"""What the manifest says about an estimator, and about the training data inside it."""

import json
import math
import platform
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from ..decision import targets_of
from ._encoders import LeftOutWeights

_LIBRARIES = (
    *("skthreat", "scikit-learn", "imbalanced-learn", "numpy", "scipy"),
    *("safetensors", "skops", "tokenizers", "openvino", "keras"),
)
_TEXT, _WORDS, _NUMBERS = "text", "words", "numbers"


def is_fitted(estimator: Any) -> bool:
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    return True


def describe(estimator: Any, objects: Sequence[Any]) -> dict[str, Any]:
    """`objects` holds every part of the estimator, as the file has it."""
    fitted = is_fitted(estimator)
    model = getattr(estimator, "best_estimator_", estimator)
    classes = getattr(model, "classes_", None) if fitted else None
    classes = classes if isinstance(classes, np.ndarray) else None
    # A bare classifier's `threat_` may be a guess, and a selector's `threshold_` is another thing.
    detector = model if hasattr(model, "threat_score") else None
    threat, threshold = getattr(detector, "threat_", None), getattr(detector, "threshold_", None)
    kept = [
        (level, f"{type(owner).__name__} holds {what}.")
        for owner in objects
        for level, what in _training_data(vars(owner))
    ]
    levels = {level for level, _ in kept}
    encoders = {
        (str(state["model"]), not isinstance(state["encoder_"].weights, LeftOutWeights)): None
        for state in map(vars, objects)
        if "encoder_" in state
    }
    return {
        "libraries": {"python": platform.python_version()} | {n: version(n) for n in _LIBRARIES},
        "estimator": type(estimator).__name__,
        "steps": {
            str(name): type(step).__name__ if hasattr(step, "fit") else "passthrough"
            for name, step in getattr(model, "steps", ())
        },
        "fitted": fitted,
        "classes": None if classes is None else _labels(classes),
        "threat": None if classes is None or threat is None else _labels(classes[threat]),
        "threshold": threshold,
        "targets": _targets(detector),
        "holds_training_text": _TEXT in levels,
        "holds_training_words": bool(levels & {_TEXT, _WORDS}),
        "training_data": list(dict.fromkeys(sentence for _, sentence in kept)),
        "encoders": [{"model": name, "weights_included": inside} for name, inside in encoders],
    }


def _targets(detector: Any) -> dict[str, float]:
    if not hasattr(detector, "min_precision"):
        return {}
    return {name: float(value) for name, value in targets_of(detector).items()}


def _training_data(state: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if "pool_" in state:
        yield _TEXT, f"the full text of {len(state['pool_']):,} training posts"
    if any(column.dtype.kind in "OUST" for column in state.get("categories_", ())):
        yield _TEXT, "every distinct text in its training columns"
    if "vocabulary_" in state and not state.get("fixed_vocabulary_"):
        yield _WORDS, f"{len(state['vocabulary_']):,} words or n-grams of its training posts"
    if "vocabularies_" in state:
        yield (
            _WORDS,
            (
                "hashes of the words, word pairs and character n-grams that occur in two or more "
                "training posts; they can be turned back into words"
            ),
        )
    if "words_" in state and json.loads(state["words_"].tokenizer)["model"]["type"] == "WordLevel":
        yield _WORDS, "the words that occur twice or more in its training posts"
    elif "words_" in state:
        yield _WORDS, "a public vocabulary whose changed vectors show the tokens it was trained on"
    if state.get("known_") is not None and len(state["known_"].keys):
        yield (
            _NUMBERS,
            (
                f"a hash and a vector of each of {len(state['known_'].keys):,} training posts; a "
                "guessed post can be confirmed"
            ),
        )
    if {"_fit_X", "support_vectors_", "X_fit_", "component_indices_"} & set(state):
        yield _NUMBERS, "the features of training posts, row by row"


def _labels(classes: Any) -> list[Any]:
    labels = [label.item() if isinstance(label, np.generic) else label for label in classes]
    return [label if _is_json(label) else str(label) for label in labels]


def _is_json(label: object) -> bool:
    return isinstance(label, int | str) or (isinstance(label, float) and math.isfinite(label))
