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


def scorer_of(model: Any) -> PostScorer:
    """Return a scorer, also for a model that does not know its threat."""
    detector = as_detector(model)
    is_known = detector.rule.threat is not None
    return PostScorer(detector, positive=None if is_known else detector.rule.classes[-1:].tolist())


def ask(model: Any, posts: Any, label: Any, *, each: bool = False) -> list[Answers]:
    """Score posts in one batch: for `label`, else the threat, else the first post's class.

    With `each`, there is an answer for each label: by default those that flag the first post.
    """
    scorer = scorer_of(model)
    classes = scorer.classes.tolist()
    labels = as_detector(model).rule.target.threats
    if label is not None:
        labels = _named(label, classes, scorer.multilabel or each)

    results = scorer(posts)
    prediction = results["prediction"][:1].tolist()[0]
    labels = labels or [prediction]

    def answer(labels: list[Any]) -> Answers:
        if labels == scorer.threats:
            scores = results["score"]
        elif f"score_{labels[0]}" in results:
            columns = np.array([results[f"score_{name}"] for name in labels])
            scores = columns.max(axis=0) if scorer.multilabel else columns.sum(axis=0)
        else:
            scores = 1 - results["score"]
        return Answers(prediction, labels, np.clip(scores, 0, 1))

    if not each:
        return [answer(labels)]
    answers = sorted((answer([name]) for name in labels), key=lambda found: -found.scores[0])
    if label is not None:
        return answers
    given = scorer.classes[scorer.predicted(results)[0]].tolist()
    return [found for found in answers if found.labels[0] in given] or answers[:1]


def _named(label: Any, classes: list[Any], several: bool) -> list[Any]:
    keys = [label_key(name) or str(name) for name in classes]
    wanted = chosen_keys(label, set(keys))
    cure = f"The model's classes are {listed(classes)}; name one with {flag('label')}."
    if unknown := sorted(wanted - set(keys)):
        raise ValueError(f"There is no class {quoted(unknown[0])}. {cure}")
    if not wanted or (len(wanted) == len(classes) and not several):
        raise ValueError(f"No word can move the score of all classes together, or of none. {cure}")
    return [name for name, key in zip(classes, keys, strict=True) if key in wanted]
