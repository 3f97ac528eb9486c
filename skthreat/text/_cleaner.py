"""TweetCleaner, and the papers' recipes for it."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from ..utils import (
    MAX_POST_LENGTH,
    StrOptions,
    Texts,
    check_params,
    check_texts,
    output_container,
    set_output_container,
)
from ._base import LANGUAGES, StatelessTextTransformer, check_words
from ._normaliser import shared_normaliser
from ._stemmers import STEMMERS, check_stemmer
from ._words import shared_reducer

_WORDS_ONLY = {"lowercase": True, "links": "drop", "emoji": "drop", "punctuation": "drop"}
RECIPES: dict[str, dict[str, Any]] = {
    "stemmed": {**_WORDS_ONLY, "stop_words": "all", "stemmer": "snowball"},
    "technical": {**_WORDS_ONLY, "keep_punctuation": ".-_:"},
    "porter": {**_WORDS_ONLY, "stop_words": "all", "stemmer": "porter"},
}


class TweetCleaner(StatelessTextTransformer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Repair posts, undo evasion, and make links, mentions and emoji uniform.

    Encoding damage, HTML and disguised spelling are always repaired. The defaults keep every
    word, which suits a transformer; ``TweetCleaner(**skthreat.text.RECIPES[name])`` gives the
    papers' recipes "stemmed", "technical" and "porter". It learns nothing, and works unfitted.

    Parameters
    ----------
    lowercase : bool, default=False
        Whether to lower-case the text. A stemmer always does.
    links : {"host", "keep", "drop"}, default="host"
        "host" gives ``http``, then the host unless it is a link shortener, then any CVE id, hash
        or address in the path.
    mentions : {"mask", "keep", "drop"}, default="mask"
        "mask" gives ``@user`` for every account.
    emoji : {"words", "keep", "drop"}, default="words"
        "words" gives each emoji's English name in Unicode.
    punctuation : {"keep", "drop"}, default="keep"
        "drop" replaces punctuation and symbols with spaces.
    keep_punctuation : str, default=""
        The characters that ``punctuation="drop"`` spares.
    stop_words : {"safe", "all"} or None, default=None
        "all" drops the stop words of ``language``. "safe" spares negations and forms of "you".
    stemmer : {"snowball", "porter", "lancaster", "cistem", "isri"} or None, default=None
        "snowball" stems ``language``. The others need theirs: English for "porter" and
        "lancaster", German for "cistem", and Arabic for "isri".
    language : str, default="english"
        Any language that Snowball stems, by its English name in lower case. It chooses the stop
        words, the stemmer and a second word list against evasion.
    extra_words : list of str, default=None
        Words to recognise in disguise that the word lists lack, such as slang and brand names.

    See Also
    --------
    KeywordMatcher : Finds keywords through the same disguises.
    find_indicators : Lists the indicators of compromise that the cleaner spares.

    Examples
    --------
    >>> from skthreat import TweetCleaner
    >>> TweetCleaner().transform(["@ann ur a l0ser 🔪 https://t.co/x1", "Patch log4j &amp; w3m"])
    array(['@user ur a loser kitchen knife http', 'Patch log4j & w3m'],
          dtype=object)
    >>> from skthreat.text import RECIPES
    >>> TweetCleaner(**RECIPES["stemmed"]).transform(["The hackers are exploiting it!"])
    array(['hacker exploit'], dtype=object)
    """

    _parameter_constraints = {
        "lowercase": ["boolean"],
        "links": [StrOptions({"host", "keep", "drop"})],
        "mentions": [StrOptions({"mask", "keep", "drop"})],
        "emoji": [StrOptions({"words", "keep", "drop"})],
        "punctuation": [StrOptions({"keep", "drop"})],
        "keep_punctuation": [str],
        "stop_words": [StrOptions({"safe", "all"}), None],
        "stemmer": [StrOptions(STEMMERS), None],
        "language": [StrOptions(LANGUAGES)],
        "extra_words": ["array-like", set, frozenset, None],
    }

    def __init__(
        self,
        *,
        lowercase: bool = False,
        links: str = "host",
        mentions: str = "mask",
        emoji: str = "words",
        punctuation: str = "keep",
        keep_punctuation: str = "",
        stop_words: str | None = None,
        stemmer: str | None = None,
        language: str = "english",
        extra_words: Sequence[str] | None = None,
    ) -> None:
        self.lowercase = lowercase
        self.links = links
        self.mentions = mentions
        self.emoji = emoji
        self.punctuation = punctuation
        self.keep_punctuation = keep_punctuation
        self.stop_words = stop_words
        self.stemmer = stemmer
        self.language = language
        self.extra_words = extra_words

    def transform(self, X: Any) -> Texts | pd.Series:
        """Clean each post.

        Parameters
        ----------
        X : texts of shape (n_posts,)
            A missing value counts as an empty post.

        Returns
        -------
        cleaned : ndarray of str objects, of shape (n_posts,)
            Each post on one line, with single spaces. Under pandas output, posts that have an
            index come back as a Series with that index.
        """
        self._check_settings()
        texts = check_texts(X)
        normalise = shared_normaliser(
            self.language, self._extra_words(), self.links, self.mentions, self.emoji
        )
        cleaned: Iterable[str] = normalise(texts)
        kept = self.keep_punctuation if self.punctuation == "drop" else None
        if self.lowercase or kept is not None or self.stop_words or self.stemmer:
            reduce = shared_reducer(
                self.language, self.lowercase, kept, self.stop_words, self.stemmer
            )
            cleaned = map(reduce, cleaned)
        fitting = (post if len(post) <= MAX_POST_LENGTH else _shortened(post) for post in cleaned)
        posts = np.fromiter(fitting, dtype=object, count=len(texts))
        if output_container(self) == "pandas" and isinstance(X, pd.Series | pd.DataFrame):
            return pd.Series(posts, X.index, dtype=object, name="text")
        return posts

    def get_feature_names_out(self, input_features: Any = None) -> Texts:
        """Return the name of the one output column: that of the input, or "text".

        Parameters
        ----------
        input_features : array-like of str or None, default=None
            The name of the input's column.

        Returns
        -------
        ndarray of str objects, of shape (1,)
        """
        given = input_features is not None and len(input_features) == 1
        return np.array(input_features if given else ["text"], dtype=object)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose whether the output keeps the index of the posts, as "pandas" does.

        The output is 1-D under every setting: a vectoriser that is given a DataFrame would read
        its column names as the posts.

        Parameters
        ----------
        transform : {"default", "pandas", "polars"} or None, default=None
            None leaves the setting as it is.

        Returns
        -------
        self : TweetCleaner
        """
        if transform is not None:
            set_output_container(self, transform)
        return self

    def _check_settings(self) -> None:
        check_params(self)
        self._extra_words()
        check_stemmer(self.stemmer, self.language)

    def _extra_words(self) -> tuple[str, ...]:
        return () if self.extra_words is None else check_words(self.extra_words, "extra_words")


def _shortened(cleaned: str) -> str:
    """Keep the next step from refusing a post that emoji's names have made too long."""
    # Cutting alone would let a flood of emoji hide the words after it.
    return " ".join(dict.fromkeys(cleaned.split()))[:MAX_POST_LENGTH].rstrip()
