"""Why a model gave a post its score, in the post's own words."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from ..utils import distinct, flag, own_generator, pass_through
from ._explanation import Explanation
from ._lime import fit_surrogate
from ._parts import networks_of, parts_of
from ._samples import draw_samples
from ._target import ask
from ._words import Words

# Tokens that two cores read in under a second: with a small encoder, and with no network.
_NETWORK_BUDGET, _PLAIN_BUDGET = 16_000, 150_000
LONGEST_POST = 100_000
_N_NEIGHBOURS = 3


def explain(
    model: Any, text: str, *, label: Any = None, budget: int | None = None, random_state: Any = 0
) -> Explanation:
    """Weigh each word of a post by what it adds to the model's score, with LIME.

    The model scores copies of the post with words deleted, in one batch, and a linear model is
    fitted to the log-odds of those scores. The words are those of the post as it was written,
    whatever the model's own steps make of them.

    Parameters
    ----------
    model : estimator
        Any fitted classifier of raw posts with `predict_proba` or `decision_function`, or a
        fitted search over one.
    text : str
        One post, of up to 100,000 characters.
    label : label, list of labels or None, default=None
        The classes whose score to explain. None means the threat or, where it is not plain which
        class that is, the predicted one.
    budget : int or None, default=None
        About how many tokens the model reads. Time grows with it, and the weights get steadier.
        None is 16,000 for a model with a network, and 150,000 for others. A post that is too
        long for its budget is sampled in passages.
    random_state : int, RandomState or None, default=0
        Chooses the words to delete.

    Returns
    -------
    Explanation

    See Also
    --------
    explain_features : The same over a selector's features.

    Examples
    --------
    >>> from skthreat import make_detector
    >>> from skthreat.datasets import load_sample
    >>> from skthreat.inspection import explain
    >>> posts = load_sample()
    >>> detector = make_detector("fast", pos_label="threat", random_state=0)
    >>> detector = detector.fit(posts["text"], posts["label"])
    >>> explanation = explain(detector, "Heads up: RANSOMWARE again")
    >>> explanation.prediction, explanation.weights.idxmax()
    ('threat', 'ransomware')
    """
    words = Words(check_post(text))
    if budget is None:
        budget = _NETWORK_BUDGET if _has_network(model) else _PLAIN_BUDGET
    if not isinstance(budget, Integral) or budget < 1:
        raise ValueError(f"{flag('budget')} is a number of tokens, such as 50000; not {budget!r}.")
    if not len(words):
        raise ValueError("The post is empty, so it has no words to weigh. Give a post with text.")
    samples = draw_samples(words, budget, own_generator(random_state))
    texts, rows = distinct([text, *samples.texts])
    prediction, labels, scores = ask(model, texts, label)
    weights, fidelity = fit_surrogate(samples.holds, samples.kept, scores[rows[1:]])
    return Explanation(
        text=text,
        prediction=prediction,
        labels=labels,
        score=float(scores[0]),
        weights=ranked(weights, words.vocabulary, "word"),
        fidelity=fidelity,
        n_samples=len(texts),
        n_passages=samples.n_passages,
        neighbours=_nearest(model, text),
    )


def check_post(text: Any) -> str:
    if not isinstance(text, str):
        raise TypeError(f"Expected one post as a string, got {type(text).__name__}.")
    if len(text) > LONGEST_POST:
        raise ValueError(
            f"The post has {len(text):,} characters, and the limit for an explanation is "
            f"{LONGEST_POST:,}. Explain a part of it."
        )
    return text


def ranked(weights: Any, names: Any, kind: str) -> pd.Series:
    # As objects, since Arrow's strings refuse the lone surrogate that a cut emoji leaves.
    index = pd.Index(names, dtype=object, name=kind)
    return pd.Series(weights, index, name="weight").sort_values(ascending=False, kind="stable")


def _has_network(model: Any) -> bool:
    return bool(networks_of(model)) or any(
        hasattr(part.estimator, "encoder_") for part in parts_of(model)
    )


def _nearest(model: Any, text: str) -> list[tuple[str, float]]:
    for step, before in parts_of(model):
        if hasattr(step, "pool_"):
            query = pass_through(before, np.array([text], dtype=object))
            (rows,), (similarities,) = step.kneighbors(query, _N_NEIGHBOURS)
            pairs = zip(rows, similarities, strict=True)
            return [(step.pool_[row], float(similarity)) for row, similarity in pairs if row >= 0]
    return []
