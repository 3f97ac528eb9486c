"""The classes that are stored as plain settings and arrays, under names that never change."""

from importlib import import_module
from typing import Any

from sklearn.base import BaseEstimator

import skthreat

from ..exceptions import ModelFileError
from ._errors import UPGRADE

# Files hold the keys. When a class moves or is renamed, change only its place on the right.
# Our public estimators need no line: each is "skthreat." and its public name.
_PLACES = {
    "skthreat.Calibrator": ("skthreat.decision._calibration", "Calibrator"),
    "skthreat.CopyCounts": ("skthreat.pipelines._training_rows", "CopyCounts"),
    "skthreat.DecisionRule": ("skthreat.decision._rule", "DecisionRule"),
    "skthreat.Encoder": ("skthreat.encoders._encoder", "Encoder"),
    "skthreat.HeldOutScores": ("skthreat.decision._operating_point", "HeldOutScores"),
    "skthreat.KnownVectors": ("skthreat.classifiers._known_vectors", "KnownVectors"),
    "skthreat.LabelMetric": ("skthreat.evaluation._scorer", "LabelMetric"),
    "skthreat.LeftOutWeights": ("skthreat.persistence._encoders", "LeftOutWeights"),
    "skthreat.Target": ("skthreat.decision._target", "Target"),
    "skthreat.ThreatScorer": ("skthreat.evaluation._scorer", "ThreatScorer"),
    "skthreat.Vocabulary": ("skthreat.classifiers._ngram_features", "Vocabulary"),
    "skthreat.WordVectors": ("skthreat.encoders._word_vectors", "WordVectors"),
    "sklearn.FeatureUnion": ("sklearn.pipeline", "FeatureUnion"),
    "sklearn.FrozenEstimator": ("sklearn.frozen", "FrozenEstimator"),
    "sklearn.Pipeline": ("sklearn.pipeline", "Pipeline"),
    "sklearn.StandardScaler": ("sklearn.preprocessing", "StandardScaler"),
    "imblearn.Pipeline": ("imblearn.pipeline", "Pipeline"),
}


def stable_name(kind: type) -> str | None:
    """Return the name under which `kind` is stored, or None if it has none."""
    names = [name for name, (_, attribute) in _PLACES.items() if attribute == kind.__name__]
    return next((name for name in [*names, f"skthreat.{kind.__name__}"] if _is(name, kind)), None)


def class_named(name: str) -> Any:
    """Import the class with this stable name, and nothing that is not on the list."""
    if (kind := _find(name)) is None:
        raise ModelFileError(f"it names the unknown class {name!r:.80}. {UPGRADE}")
    return kind


def is_ours(value: object) -> bool:
    return type(value).__module__.startswith("skthreat.")


def _is(name: str, kind: type) -> bool:
    same_package = name.partition(".")[0] == kind.__module__.partition(".")[0]
    return same_package and _find(name) is kind


def _find(name: str) -> type | None:
    if name in _PLACES:
        module, attribute = _PLACES[name]
        return getattr(import_module(module), attribute)
    package, _, attribute = name.partition(".")
    if package != "skthreat" or attribute not in skthreat.__dir__():
        return None
    found = getattr(skthreat, attribute)
    return found if isinstance(found, type) and issubclass(found, BaseEstimator) else None
