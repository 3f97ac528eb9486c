"""KeywordMatcher."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray
from scipy import sparse

from ..utils import StrOptions, Texts, check_params, check_texts
from ._base import LANGUAGES, StatelessTextTransformer, check_words
from ._lexicon import PAPER_KEYWORDS, Lexicon, stemmer_for
from ._memo import Memo
from ._normaliser import Normaliser
from ._words import lower

# Scripts without spaces, and Korean with its attached particles, are matched by character.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]"
_SPACED = rf"[[\p{{L}}\p{{M}}\p{{N}}\u200c\u200d]--{_UNSPACED}]"
# An account name is one term, and so are "C++" and "C#". A sentence's end breaks a phrase.
_TERM = regex.compile(
    rf"(?<!\w)@\w++|{_UNSPACED}|{_SPACED}++(?:(?:\+\+|\#)(?!\w))?|[.!?;]$", regex.VERSION1
)
_HASHTAG = regex.compile(r"#(\w++)")
_HUMP = regex.compile(r"\p{Lu}++(?!\p{Ll})|\p{Lu}\p{Ll}++|\p{Lu}+(?=\p{Lu})|\p{Ll}++|\p{N}++")
_LONGEST_HASHTAG = 60

# Each node maps a stem to the next node, and None to the columns whose phrase ends there.
Trie = dict[str | None, Any]


class _Index:
    """Finds keywords in time that does not grow with their number."""

    def __init__(self, keywords: tuple[str, ...], language: str) -> None:
        self._language = language
        self._stem = stemmer_for(language)
        self._lexicon = Lexicon(language, _TERM.findall(" ".join(keywords)))
        self._normalise = Normaliser(self._lexicon, links="host", mentions="keep", emoji="words")
        self._token_stems = Memo(self._stems)
        self._hashtag_stems = Memo(self._split_hashtag)
        self._trie: Trie = {}
        for column, keyword in enumerate(keywords):
            stems = self._read(self._normalise(keyword).rstrip(".!?;"))
            if not stems:
                raise ValueError(f"The keyword {keyword!r} holds no word. Remove it.")
            node = self._trie
            for stem in stems:
                node = node.setdefault(stem, {})
            node.setdefault(None, []).append(column)

    def columns(self, text: str) -> list[int]:
        """Return the columns of the keywords that a post holds, in order."""
        text = self._normalise(text)
        found = set(self._walk(self._read(text)))
        for hashtag in _HASHTAG.findall(text) if "#" in text else ():
            found.update(self._walk(self._hashtag_stems[hashtag]))
        return sorted(found)

    def _walk(self, stems: list[str]) -> Iterator[int]:
        if self._trie.keys().isdisjoint(stems):
            return
        for start in [i for i, stem in enumerate(stems) if stem in self._trie]:
            node = self._trie
            for position in range(start, len(stems)):
                if stems[position] not in node:
                    break
                node = node[stems[position]]
                yield from node.get(None, ())

    def _read(self, text: str) -> list[str]:
        return list(chain.from_iterable(map(self._token_stems.__getitem__, text.split())))

    def _stems(self, token: str) -> tuple[str, ...]:
        token = lower(token, self._language)
        # A tuple, which the garbage collector need not visit again and again in the memo.
        if token.isascii() and token.isalpha():
            return (self._stem(token),)
        return tuple(map(self._stem, _TERM.findall(token)))

    def _split_hashtag(self, hashtag: str) -> list[str]:
        """Read "#StopRansomware" by its capitals, and "#stopransomware" by the word list."""
        words: list[str] = []
        for part in _HUMP.findall(hashtag[:_LONGEST_HASHTAG]):
            pieces = [] if self._lexicon.frequency(part.lower()) else self._lexicon.split(part)
            is_sound = pieces and all(self._lexicon.is_word(piece.lower()) for piece in pieces)
            words += pieces if is_sound else [part]
        return self._read(" ".join(words))


_shared_index = lru_cache(maxsize=4)(_Index)


class KeywordMatcher(StatelessTextTransformer):
    """Mark which keywords and phrases each post holds.

    A keyword matches whole words in any case, through inflection ("worm" and "worms"), inside
    hashtags ("#StopRansomware") and through the disguises that :class:`TweetCleaner` undoes. It
    learns nothing, and works unfitted.

    Parameters
    ----------
    keywords : list of str, default=None
        Words or phrases, one for each output column. By default "malware", "worms",
        "ransomware", "scammers", "viruses" and "hackers".
    language : str, default="english"
        The language whose inflection is undone: any that Snowball stems.
    sparse_output : bool, default=False
        Whether to return a sparse array, which suits thousands of keywords.

    Examples
    --------
    >>> from skthreat import KeywordMatcher
    >>> matcher = KeywordMatcher(keywords=["worm", "data breach"])
    >>> matcher.transform(["Two w0rms spread", "#DataBreaches rise", "a bookworm"])
    array([[1, 0],
           [0, 1],
           [0, 0]], dtype=uint8)
    """

    _parameter_constraints = {
        "keywords": ["array-like", set, frozenset, None],
        "language": [StrOptions(LANGUAGES)],
        "sparse_output": ["boolean"],
    }

    def __init__(
        self,
        *,
        keywords: Sequence[str] | None = None,
        language: str = "english",
        sparse_output: bool = False,
    ) -> None:
        self.keywords = keywords
        self.language = language
        self.sparse_output = sparse_output

    def transform(self, X: Any) -> NDArray[np.uint8] | sparse.csr_array:
        """Look for the keywords in each post.

        Parameters
        ----------
        X : texts of shape (n_posts,)
            Raw or cleaned posts.

        Returns
        -------
        found : {ndarray, sparse array} of shape (n_posts, n_keywords)
            1 where the post holds the keyword, and 0 elsewhere.
        """
        keywords = self._keywords()
        rows = list(map(_shared_index(keywords, self.language).columns, check_texts(X)))
        columns = np.array([column for row in rows for column in row], dtype=np.int32)
        starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
        found = sparse.csr_array(
            (np.ones(len(columns), np.uint8), columns, starts), shape=(len(rows), len(keywords))
        )
        return found if self.sparse_output else found.toarray()

    def get_feature_names_out(self, input_features: Any = None) -> Texts:
        """Return the keywords, which name the output columns."""
        return np.array(self._keywords(), dtype=object)

    def _check_settings(self) -> None:
        _shared_index(self._keywords(), self.language)

    def _keywords(self) -> tuple[str, ...]:
        check_params(self)
        if self.keywords is None:
            return PAPER_KEYWORDS
        keywords = check_words(self.keywords, "keywords")
        if not keywords:
            raise ValueError("keywords is empty. Give at least one, or None for the default six.")
        if len(set(keywords)) < len(keywords):
            repeated = Counter(keywords).most_common(1)[0][0]
            raise ValueError(f"The keyword {repeated!r} is given twice. Each names one column.")
        return keywords
