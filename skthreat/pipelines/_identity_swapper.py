"""Copies of training posts that name other identities, so that naming one is no evidence."""

from itertools import islice
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from ..decision import Target
from ..text import count_mentions, is_unkind, names_a_person, swap_identity
from ..utils import (
    Interval,
    Rows,
    TextInputMixin,
    Texts,
    check_texts,
    fit_context,
    own_generator,
)

_COPIES_PER_MENTION = 5
_COPIES_PER_POST = 3


class IdentitySwapper(TextInputMixin, BaseEstimator):
    """Add copies of posts in which a word for a person is swapped for an identity.

    In labelled data, a post that says "gay" or "Muslim" is nearly always abusive, so a model learns
    to flag the word. Here "they won again" gets the copy "gay people won again", and an insult to
    one group becomes an insult to another, each under its old label. Half of the copies or more
    are of harmless posts with no negative word. The words are English; slurs are never swapped.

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

    @fit_context(prefer_skip_nested_validation=True)
    def fit_resample(self, X: Any, y: Any, *, pos_label: Any = None) -> tuple[Texts, Any]:
        """Return the posts and then the copies, with their labels.

        `pos_label` names the threat. Where that is unknown, the copies keep the classes' shares.
        """
        texts = check_texts(X)
        target, truth = Target.read(y, len(texts), pos_label)
        codes, rng = target.strata(truth), own_generator(self.random_state)
        threat = np.zeros(len(target.classes), bool) if target.threat is None else target.threat
        if target.multilabel:
            codes = np.where((truth[:, threat, 1] >= 0.5).any(axis=1), 1, 0)
            threat = np.array([False, True])
        mentions = count_mentions(texts)
        n_copies = min(self.share * len(texts), _COPIES_PER_MENTION * mentions.sum())
        drawn = []
        for code, share in enumerate(_shares(np.bincount(codes, minlength=len(threat)), threat)):
            members: list[int] = rng.permutation(np.flatnonzero(codes == code)).tolist()
            # "They are useless" may be harmless, but it would not stay so with an identity in it.
            usable = (
                row
                for row in members
                if names_a_person(texts[row]) and (threat[code] or not is_unkind(texts[row]))
            )
            wanted = round(share * n_copies)
            found = np.fromiter(islice(usable, wanted), dtype=np.intp)
            drawn.append(np.tile(found, _COPIES_PER_POST)[:wanted])
        rows = np.concatenate(drawn)

        # Half are spread evenly: an encoder carries a bias over to identities that no post names.
        chances = mentions + max(mentions.mean(), 1e-9)
        identities = rng.choice(len(chances), len(rows), p=chances / chances.sum())
        copies = [
            swap_identity(text, new, rng) for text, new in zip(texts[rows], identities, strict=True)
        ]
        self.sample_indices_ = np.append(np.arange(len(texts)), rows)
        return np.append(texts, np.array(copies, object)), target.decode(
            truth[self.sample_indices_]
        )


def _shares(counts: Rows, threat: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Return each class's share of the copies: half or more are harmless.

    The threat's classes share the rest equally. Hate is often the rarest of them, and without its
    copies, naming an identity would make any post look harmless.
    """
    harmless = max(counts[~threat].sum() / counts.sum(), 0.5)
    each_threat = (1 - harmless) / max(threat.sum(), 1)
    return np.where(threat, each_threat, harmless * counts / max(counts[~threat].sum(), 1))
