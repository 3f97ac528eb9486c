"""Which score of a model is explained."""

from typing import Any, NamedTuple

import numpy as np

from ..decision import as_detector, chosen_keys, label_key
from ..scoring import PostScorer
from ..utils import Matrix, flag, listed, quoted


class Answers(NamedTuple):
    """The first text's class, the classes whose score is explained, and each text's score."""

    prediction: Any
    labels: list[Any]
    scores: Matrix


def ask(model: Any, texts: Any, label: Any) -> Answers:
    """Score texts in one batch: for `label`, else the threat, else the first text's class."""
    detector = as_detector(model)
    labels, several = detector.rule.target.threats, detector.rule.target.multilabel
    scorer = PostScorer(detector, positive=None if labels else detector.rule.classes[-1:].tolist())
    if label is not None:
        labels = _named(label, scorer.classes.tolist(), several)

    results = scorer(texts)
    prediction = results["prediction"][:1].tolist()[0]
    labels = labels or [prediction]
    if labels == scorer.threats:
        scores = results["score"]
    elif f"score_{labels[0]}" in results:
        columns = np.array([results[f"score_{name}"] for name in labels])
        scores = columns.max(axis=0) if several else columns.sum(axis=0)
    else:
        scores = 1 - results["score"]
    return Answers(prediction, labels, np.clip(scores, 0, 1))


def _named(label: Any, classes: list[Any], several: bool) -> list[Any]:
    keys = [label_key(name) or str(name) for name in classes]
    wanted = chosen_keys(label, set(keys))
    cure = f"The model's classes are {listed(classes)}; name one with {flag('label')}."
    if unknown := sorted(wanted - set(keys)):
        raise ValueError(f"There is no class {quoted(unknown[0])}. {cure}")
    if not wanted or (len(wanted) == len(classes) and not several):
        raise ValueError(f"No word can move the score of all classes together, or of none. {cure}")
    return [name for name, key in zip(classes, keys, strict=True) if key in wanted]
