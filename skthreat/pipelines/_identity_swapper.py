"""Copies of training posts that name other identities, so that naming one is no evidence."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, _fit_context
from sklearn.utils._param_validation import Interval

from .._holdout import Rows
from .._neural.seeding import own_generator
from .._threat import threat_mask
from .._validation import TextInputMixin, Texts, check_labels, check_texts

_COPIES_PER_MENTION = 5
_WORD = re.compile(r"\w+")


class IdentitySwapper(TextInputMixin, BaseEstimator):
    """Add copies of posts in which a word for a person is swapped for an identity.

    In labelled data, a post that says "gay" or "Muslim" is nearly always abusive, so a model learns
    to flag the word. Here "they won again" gets the copy "gay people won again", and an insult to
    one group becomes an insult to another, each under its old label. Half of the copies or more
    are of harmless posts. The words are English; slurs are never swapped.

    It is the `augment` of a `DetectorPipeline`, or a sampler in an imbalanced-learn pipeline.

    Parameters
    ----------
    share : float, default=0.15
        The most copies, as a share of the posts. There are also at most five for each mention of
        an identity, so posts on other subjects get few or none.
    random_state : int, RandomState or None, default=None
        Chooses the posts and the identities.

    Attributes
    ----------
    sample_indices_ : ndarray of int
        For each row of the result, the post that it came from.

    Examples
    --------
    >>> from skthreat import IdentitySwapper
    >>> posts, labels = ["gay men are fools", "they baked bread"], [1, 0]
    >>> IdentitySwapper(share=1, random_state=1).fit_resample(posts, labels)[0][2:].tolist()
    ['gay people baked bread', 'Christian men are fools']
    """

    _parameter_constraints = {
        "share": [Interval(Real, 0, None, closed="left")],
        "random_state": ["random_state"],
    }

    def __init__(self, *, share: float = 0.15, random_state: Any = None) -> None:
        self.share = share
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Like `fit_resample`, without returning the posts."""
        self.fit_resample(X, y)
        return self

    @_fit_context(prefer_skip_nested_validation=True)
    def fit_resample(self, X: Any, y: Any, *, pos_label: Any = None) -> tuple[Texts, NDArray[Any]]:
        """Return the posts and then the copies, with their labels.

        `pos_label` names the threat. Where that is unknown, the copies keep the classes' shares.
        """
        texts = check_texts(X)
        classes, codes = check_labels(y, len(texts))
        threat, words = threat_mask(pos_label, classes), _words()
        rng = own_generator(self.random_state)
        mentions = _count_mentions(texts)
        n_copies = int(min(self.share * len(texts), _COPIES_PER_MENTION * mentions.sum()))
        usable = np.flatnonzero([n_copies and bool(words.person.search(text)) for text in texts])
        harmless = np.ones(len(usable), bool) if threat is None else ~threat[codes[usable]]
        rows = _draw(usable, harmless, n_copies, rng)

        # Half are spread evenly: an encoder carries a bias over to identities that no post names.
        chances = mentions + max(mentions.mean(), 1e-9)
        identities = rng.choice(len(chances), len(rows), p=chances / chances.sum())
        copies = [_swap(texts[row], new, rng) for row, new in zip(rows, identities, strict=True)]
        self.sample_indices_ = np.append(np.arange(len(texts)), rows)
        return np.append(texts, np.array(copies, object)), classes[codes[self.sample_indices_]]


class _Words(NamedTuple):
    names: list[list[tuple[str, str]]]  # For each identity, some singulars with their plurals.
    identity_of: dict[str, int]
    person: re.Pattern[str]


@cache
def _words() -> _Words:
    lists = tomllib.loads((files(__package__) / "identities.toml").read_text("utf-8"))
    adjectives, nouns, people = lists["adjectives"], lists["nouns"], lists["people"]
    names = [
        [(f"{word} {one}", f"{word} {many}") for one, many in people[:1] * 2 + people[:3]]
        for word in adjectives
    ] + [[pair] for pair in nouns]
    forms = [[word] for word in adjectives] + nouns
    singulars, plurals = ("|".join(words) for words in zip(*nouns, *people, strict=True))
    person = (
        # Not part of a link, a mention, a hashtag or a contraction.
        r"(?<![^\s(\"“])(?:"
        rf"(?:(?:{'|'.join(adjectives)}) )?(?:(?P<many>{plurals})|(?P<one>{singulars}))"
        r"|(?P<they>they|them|everyone|everybody)|(?P<he>he|she|him|someone|somebody)"
        r")(?![\w'’-]|\.\w)"
    )
    identity_of = {word.lower(): index for index, words in enumerate(forms) for word in words}
    return _Words(names, identity_of, re.compile(person, re.IGNORECASE))


def _count_mentions(texts: Texts) -> Rows:
    names, identity_of, _ = _words()
    found = (identity_of.keys() & _WORD.findall(text.lower()) for text in texts)
    return np.bincount([identity_of[word] for words in found for word in words], None, len(names))


def _draw(
    rows: Rows, harmless: NDArray[np.bool_], n_copies: int, rng: np.random.RandomState
) -> Rows:
    """With mostly abusive copies, a harmless post would still be flagged for an identity."""
    if not len(rows):
        return rows
    n_harmless = round(n_copies * max(harmless.mean(), 0.5)) * harmless.any()
    sides = (rows[harmless], n_harmless), (rows[~harmless], min(n_copies - n_harmless, n_harmless))
    return np.concatenate([np.resize(rng.permutation(side), count) for side, count in sides])


def _swap(text: str, identity: int, rng: np.random.RandomState) -> str:
    places, names = list(_words().person.finditer(text)), _words().names[identity]
    place, (one, many) = places[rng.randint(len(places))], names[rng.randint(len(names))]
    name = {"one": one, "he": f"the {one}"}.get(str(place.lastgroup), many)
    return text[: place.start()] + name + text[place.end() :]
