"""Which posts are flagged, and which words made them so."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.pipeline import Pipeline

from ..classifiers import CascadeClassifier, NgramClassifier, word_weights
from ..io import Post
from ..neighbours import comparable_words
from ..scoring import PostScorer
from ..utils import listed, pass_through, split_pipeline, unwrapped
from ._allow_list import AllowList
from ._message import Message

_MAX_WORDS = 5
_LEAST_SHARE = 0.1  # Of the first word's weight. Below it come "the" and "a".
_WARM_UP = "Warming up: CVE-2099-0001 hits files.example"


class Finding(NamedTuple):
    """A post that is flagged."""

    message: Message
    post: Post
    score: float
    labels: list[str]
    keywords: list[str]
    indicators: list[dict[str, str]]
    comparable: str


class Judge:
    """Any model that `PostScorer` takes."""

    def __init__(self, model: Any, positive: Any, threshold: Any, allow: AllowList) -> None:
        self._scorer = PostScorer(model, positive=positive, threshold=threshold)
        if others := self._scorer.inputs.others:
            raise ValueError(
                f"This model reads the columns {listed(others)} beside the text, and a stream's "
                "posts have none. Score files with `skthreat predict`, or watch with a model that "
                "reads only text."
            )
        self._allow = allow
        self._steps = list(self._scorer.detector.steps)  # Those before the fast tier.
        self._cascades: list[tuple[list[Any], CascadeClassifier]] = []
        self._fast = self._find_fast_tier(self._scorer.detector.classifier)

    def warm_up(self) -> None:
        """Compile networks and load word lists now, so that no post waits for it."""
        self._scorer([_WARM_UP])
        for steps, cascade in self._cascades:
            cascade.tier_logits(pass_through(steps, self._scorer.inputs.checked([_WARM_UP])))
        self._allow.indicators_in(_WARM_UP)
        comparable_words([_WARM_UP])

    def threats(self, messages: list[Message], keywords: list[list[str]]) -> list[Finding]:
        """Score messages that each hold a post."""
        posts = [message.post for message in messages if message.post]
        if not posts:
            return []
        results = self._scorer([post.text for post in posts])
        scores, predicted = results["score"].tolist(), self._scorer.predicted(results)
        rows = np.flatnonzero(self._scorer.flagged(results)).tolist()
        comparable = comparable_words([posts[row].text for row in rows]) if rows else []
        return [
            Finding(
                messages[row],
                posts[row],
                scores[row],
                self._labels(results, row, predicted[row]),
                keywords[row],
                self._allow.indicators_in(posts[row].text),
                words,
            )
            for row, words in zip(rows, comparable, strict=True)
        ]

    def reasons(self, findings: list[Finding]) -> list[dict[str, Any]]:
        """Return the fields of each finding's alert that say why it is flagged."""
        if not findings:
            return []
        texts, scores = zip(*((item.post.text, item.score) for item in findings), strict=True)
        worst = self._scorer.worst_sentences(texts, scores=np.array(scores))["text"]
        return [
            {"words": words, "worst_sentence": None if sentence == text.strip() else sentence}
            for words, sentence, text in zip(self._words(findings), worst, texts, strict=True)
        ]

    def _words(self, findings: list[Finding]) -> list[dict[str, float]]:
        """Return the words that add most to each post's score in the fast tier."""
        found: list[dict[str, float]] = [{} for _ in findings]
        if self._fast is None:
            return found
        # The highest score need not be of a label that flags the post, as thresholds differ.
        by_threat: dict[tuple[str, ...], list[int]] = {}
        for row, finding in enumerate(findings):
            names = finding.labels[:1] if self._scorer.multilabel else self._scorer.threats
            by_threat.setdefault(tuple(map(str, names)), []).append(row)
        for threats, rows in by_threat.items():
            posts = self._scorer.inputs.checked([findings[row].post.text for row in rows])
            threat = np.isin(self._fast.target_.classes.astype(str), threats)
            weights = word_weights(self._fast, pass_through(self._steps, posts), threat=threat)
            for row, words in zip(rows, weights, strict=True):
                found[row] = _strongest(words)
        return found

    def _labels(self, results: Any, row: int, predicted: Any) -> list[str]:
        """Return the labels that flag a post, the likeliest first."""
        names = list(map(str, self._scorer.classes[predicted & self._scorer.detector.rule.threat]))
        if len(names) > 1:
            names.sort(key=lambda name: -results[f"score_{name}"][row])
        return names

    def _find_fast_tier(self, model: Any) -> NgramClassifier | None:
        model = unwrapped(model)
        if isinstance(model, Pipeline):
            steps, last = split_pipeline(model)
            self._steps += steps
            return self._find_fast_tier(last)
        if isinstance(model, CascadeClassifier):
            self._cascades.append((self._steps.copy(), model))
            return self._find_fast_tier(model.fast_)
        return model if isinstance(model, NgramClassifier) else None


def _strongest(weights: dict[str, float]) -> dict[str, float]:
    strongest: dict[str, float] = {}
    least = 0.005
    for word, weight in weights.items():
        if weight < least or len(strongest) == _MAX_WORDS:
            break
        if word[0].isalnum():
            strongest[word] = round(weight, 2)
            least = max(least, _LEAST_SHARE * weight)
    return strongest
