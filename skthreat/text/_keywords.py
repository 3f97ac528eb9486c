"""KeywordMatcher."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain
from string import digits
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray
from scipy import sparse

from ..utils import StrOptions, Texts, check_params, check_texts
from ._base import LANGUAGES, StatelessTextTransformer, check_words
from ._lexicon import ENGLISH, PAPER_KEYWORDS, Lexicon
from ._memo import Memo
from ._normaliser import Normaliser
from ._stemmers import stemmer_for
from ._tokens import SHORTENERS
from ._words import lower

# Scripts without spaces, and Korean with its attached particles, are matched by character.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]"
_SPACED = rf"[[\p{{L}}\p{{M}}\p{{N}}\u200c\u200d]--{_UNSPACED}]"
# An account name is one term, and so are "C++" and "C#". A sentence's end breaks a phrase.
_TERM = regex.compile(
    rf"(?<!\w)@\w++|{_UNSPACED}|{_SPACED}++(?:(?:\+\+|\#)(?!\w))?|[.!?;]$", regex.VERSION1
)
_HASHTAG = regex.compile(r"#(\w++)")
_HUMP = regex.compile(
    r"\p{Lu}{2,}+s(?!\p{Ll})|\p{Lu}++(?!\p{Ll})|\p{Lu}\p{Ll}++|\p{Lu}+(?=\p{Lu})|\p{Ll}++|\p{N}++"
)
_LONGEST_HASHTAG = 60
# Stemmers leave these endings on: "CVEs", "Log4j2", "SMBv1". "C2" is no version of "C".
_ACRONYM_PLURAL = regex.compile(r"(?<![\w@])(\p{Lu}[\p{Lu}\p{N}]++)s\b")
_VERSIONED = regex.compile(r"(\w{2,30}?\p{L})v?\d{1,4}")
_NAME = regex.compile(r"\w++(?:\.\w++)*+")

# Each node maps a stem to the next node, and None to the columns whose phrase ends there.
Trie = dict[str | None, Any]
# The keywords' stems that one word of a post can stand for. Most words have none.
Term = tuple[str, ...]


class _Index:
    """Finds keywords in time that does not grow with their number."""

    def __init__(self, keywords: tuple[str, ...], language: str) -> None:
        self._language = language
        self._stem = stemmer_for(language)
        self._lexicon = Lexicon(language, _TERM.findall(" ".join(keywords)))
        normaliser = partial(Normaliser, self._lexicon, "host", "keep", "words")
        phrases = normaliser(hidden_hosts=frozenset())(keywords)
        self._normalise = normaliser(hidden_hosts=self._unwanted_shorteners(phrases))
        self._token_terms = Memo(self._terms)
        self._hashtag_terms = Memo(self._split_hashtag)
        self._trie: Trie = {}
        self._stems: set[str] = set()
        for column, (keyword, phrase) in enumerate(zip(keywords, phrases, strict=True)):
            for form in {phrase, _ACRONYM_PLURAL.sub(r"\1", phrase)}:
                words = list(chain.from_iterable(map(_words, form.rstrip(".!?;").split())))
                if not words:
                    raise ValueError(f"The keyword {keyword!r} holds no word. Remove it.")
                node = self._trie
                for stem in (self._stem(lower(word, language)) for word in words):
                    self._stems.add(stem)
                    node = node.setdefault(stem, {})
                node.setdefault(None, []).append(column)

    def columns(self, texts: Iterable[str]) -> list[list[int]]:
        """Return the columns of the keywords that each post holds, in order."""
        return list(map(self._columns, self._normalise(texts)))

    def _columns(self, text: str) -> list[int]:
        found = set(self._walk(self._read(text)))
        for hashtag in _HASHTAG.findall(text) if "#" in text else ():
            found.update(self._walk(self._hashtag_terms[hashtag]))
        return sorted(found)

    def _unwanted_shorteners(self, phrases: list[str]) -> frozenset[str]:
        """Return the hosts that no keyword names, or "twitter" would match every picture's link."""
        names = set(_NAME.findall(" ".join(phrases).lower()))
        brands = {name for name in names if len(name) > 4 and not ENGLISH.frequency(name)}
        return frozenset(h for h in SHORTENERS - names if h.partition(".")[0] not in brands)

    def _walk(self, terms: list[Term]) -> Iterator[int]:
        nodes: list[Trie] = []
        for stems in terms if any(terms) else ():
            nodes = [node[stem] for stem in stems for node in (self._trie, *nodes) if stem in node]
            for node in nodes:
                yield from node.get(None, ())

    def _read(self, text: str) -> list[Term]:
        return list(chain.from_iterable(map(self._token_terms.__getitem__, text.split())))

    def _terms(self, token: str) -> tuple[Term, ...]:
        # Tuples, which the garbage collector need not visit again and again in the memo.
        return tuple(map(self._term, _words(token)))

    def _term(self, word: str) -> Term:
        plain = lower(word, self._language)
        forms = [plain]
        if word[-1].isdigit() and (name := _VERSIONED.fullmatch(plain)):
            forms += [name[1], plain.rstrip(digits)]
        elif word[-1] == "s" and self._stem(plain[:-1]) in self._stems and _is_plural(word):
            forms.append(plain[:-1])
        return tuple(set(map(self._stem, forms)) & self._stems)

    def _split_hashtag(self, hashtag: str) -> list[Term]:
        """Read "#StopRansomware" by its capitals, and "#stopransomware" by the word list."""
        words: list[str] = []
        for part in _HUMP.findall(hashtag[:_LONGEST_HASHTAG]):
            pieces = [] if self._lexicon.frequency(part.lower()) else self._lexicon.split(part)
            is_sound = pieces and all(self._lexicon.is_word(piece.lower()) for piece in pieces)
            words += pieces if is_sound else [part]
        return self._read(" ".join(words))


def _words(token: str) -> list[str]:
    return [token] if token.isascii() and token.isalpha() else _TERM.findall(token)


def _is_plural(word: str) -> bool:
    """Tell "IPs" and "cves" from "dns" and "news"."""
    is_name = len(word) > 3 and word.isalnum() and not ENGLISH.frequency(word.lower())
    return is_name or _ACRONYM_PLURAL.fullmatch(word) is not None


_shared_index = lru_cache(maxsize=4)(_Index)


class KeywordMatcher(StatelessTextTransformer):
    """Mark which keywords and phrases each post holds.

    A keyword matches whole words in any case, through inflection ("worms", "CVEs"), before a
    version ("Log4j2"), inside hashtags ("#StopRansomware") and the hosts of links, and through the
    disguises that :class:`TweetCleaner` undoes. It learns nothing, and works unfitted.

    Parameters
    ----------
    keywords : list of str, default=None
        Words or phrases, one for each output column. By default "malware", "worms",
        "ransomware", "scammers", "viruses" and "hackers".
    language : str, default="english"
        The language whose inflection is undone: any that Snowball stems.
    sparse_output : bool, default=False
        Whether to return a sparse array, which suits thousands of keywords.

    See Also
    --------
    TweetCleaner : The repairs that come before matching.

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
        rows = _shared_index(keywords, self.language).columns(check_texts(X))
        columns = np.array([column for row in rows for column in row], dtype=np.int32)
        starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
        found = sparse.csr_array(
            (np.ones(len(columns), np.uint8), columns, starts), shape=(len(rows), len(keywords))
        )
        return found if self.sparse_output else found.toarray()

    def get_feature_names_out(self, input_features: Any = None) -> Texts:
        """Return the keywords, which name the output columns.

        Parameters
        ----------
        input_features : ignored
            Present for pipelines.

        Returns
        -------
        ndarray of str objects, of shape (n_keywords,)
        """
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
