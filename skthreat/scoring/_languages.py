"""Which languages a model knows, and whether it can read a text.

Both go by function words: those in the model's vocabulary, and those in the text. A short text also
goes by how common its other words are.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from html import unescape
from itertools import chain, compress
from typing import Any, NamedTuple

import regex
from sklearn.base import BaseEstimator, clone
from sklearn.feature_extraction.text import CountVectorizer
from stopwordsiso import langs, stopwords
from tokenizers import Tokenizer

from ..classifiers import NgramClassifier, known_words
from ..decision import Detector
from ..encoders import tokenize
from ..ready import is_ready
from ..text import TweetCleaner
from ..utils import flag, quoted, unwrapped
from ._frequencies import WordFrequencies

# The languages of each script but Latin. Where nothing else says, the first is taken to be meant.
_WRITTEN_IN = {
    "Hiragana": "ja", "Katakana": "ja", "Hangul": "ko", "Han": "zh ja ko yue",
    "Cyrillic": "ru uk bg be mk sr kk ky mn tg tt", "Arabic": "ar fa ur ps ku ckb sd ug",
    "Devanagari": "hi mr ne sa", "Bengali": "bn as", "Hebrew": "he yi", "Greek": "el",
    "Thai": "th", "Lao": "lo", "Khmer": "km", "Myanmar": "my", "Tibetan": "bo dz",
    "Armenian": "hy", "Georgian": "ka", "Ethiopic": "am ti", "Gujarati": "gu", "Gurmukhi": "pa",
    "Oriya": "or", "Tamil": "ta", "Telugu": "te", "Kannada": "kn", "Malayalam": "ml",
    "Sinhala": "si", "Thaana": "dv",
}  # fmt: skip
_ALSO_IN_LATIN = {"sr", "ku"}
_UNSPACED = {"zh", "ja", "th"}
_SAME_LANGUAGE = {"iw": "he", "in": "id", "nb": "no", "nn": "no", "fil": "tl"}
_UNKNOWN = "und"

_WORD = regex.compile(r"[\p{L}\p{M}]+")
_LATIN = regex.compile(r"\p{Latin}")
_SYLLABLE = regex.compile(r"[\p{Han}\p{Hangul}]")
_SYLLABLE_LETTERS = 3
_ENTITY = re.compile(r"&#?\w{1,8};")
_LINK_OR_MENTION = re.compile(r"(?:https?://|www\.)\S+|@\w+")
# Fewer letters are a face such as (ツ) or ಠ_ಠ. A passage is about two words.
_FEWEST_LETTERS, _PASSAGE_LETTERS = 3, 8
# A wrong guess would refuse a good post, and slang is full of other languages' function words.
_FEWEST_FOREIGN_WORDS, _FOREIGN_PER_KNOWN_WORD, _WORDS_PER_FOREIGN_WORD = 3, 2, 5
# A language needs this many of its words in the model, and a third of the best one's share.
_FEWEST_KNOWN_WORDS, _SHARE_OF_THE_BEST, _SHORTEST_LIST = 5, 1 / 3, 100
_FEWEST_KNOWN_LETTERS = 12  # Faces bring a few of many scripts into any vocabulary.
_WEIGHED_WORDS = 40  # A longer text has function words enough.
_LONGEST_WORD = 30

# Tells which words a model has: whole or, for a script without spaces, within its words.
Lookup = Callable[[Sequence[str], bool], Iterable[bool]]


class Reading(NamedTuple):
    """A text's likely language, and the letters in it that a model can and cannot read.

    A text `is_mixed` if it seems foreign, yet has a word that is plainly the model's.
    """

    language: str
    is_known: bool
    is_mixed: bool = False
    n_read: int = 0
    n_unread: int = 0

    @property
    def misses_a_passage(self) -> bool:
        """Whether enough is in an unknown script to hold an insult."""
        return self.n_unread >= (_PASSAGE_LETTERS if self.reads_a_passage else _FEWEST_LETTERS)

    @property
    def reads_a_passage(self) -> bool:
        return self.n_read >= _PASSAGE_LETTERS

    def is_judged(self, *, flagged: bool, stated: bool = False) -> bool:
        """Whether the model's verdict means anything. `stated` overrules a guess from words.

        Abuse in the part that it reads counts, or foreign padding would hide it.
        """
        if self.misses_a_passage:
            return flagged and self.reads_a_passage
        return self.is_known or stated or (flagged and self.is_mixed)


class Languages:
    """The languages of a fitted model: those given, or else those of its vocabulary.

    `codes` has the best known first. `are_assumed` is true where nothing showed them, and English
    stands in.
    """

    def __init__(self, detector: Detector, given: str | Iterable[str] | None = None) -> None:
        parts = list(_parts_of([*detector.steps, detector.classifier]))
        cleaner = next((part for part in parts if isinstance(part, TweetCleaner)), None)
        found = _languages_of(parts, cleaner) if given is None else _checked(given)
        self.codes, self.are_assumed = found or ["en"], not found
        scripts = {script for code in self.codes for script in _scripts_of(code)}
        readable = "".join(rf"\p{{Script_Extensions={script}}}" for script in sorted(scripts))
        self._read = regex.compile(rf"(?V1)[\p{{L}}&&[{readable}]]")
        self._unread = regex.compile(rf"(?V1)[\p{{L}}--[\p{{Lm}}{readable}]]")
        self._reads_latin = "Latin" in scripts
        latin = [code for code in self.codes if "Latin" in _scripts_of(code)]
        is_counted = WordFrequencies.covers(latin)
        self._frequencies = WordFrequencies(latin, _speakers()) if is_counted else None
        # Letters that the model's cleaner puts right are read. An emoji's name is no text, though.
        self._cleaner = cleaner and clone(cleaner).set_params(
            emoji="drop", stop_words=None, stemmer=None
        )

    def knows(self, tag: str) -> bool:
        """Tell whether a tag such as "en-GB" names one of the languages."""
        return _code_of(tag) in self.codes

    def read(self, text: str, *, roughly: bool = False, sparingly: bool = False) -> Reading:
        """Say what language a text seems to be in, and how much of it the model can read.

        `roughly` loads no word counts, and takes one function word for enough. That serves for a
        count over many posts, where a few wrong guesses do no harm. `sparingly` loads the counts
        of other languages only if they could change `is_known`, which is then all that is exact.
        """
        text = _LINK_OR_MENTION.sub(" ", _ENTITY.sub(lambda found: unescape(found[0]), text))
        if (text.isascii() and self._reads_latin) or not self._unread.search(text):
            return self._by_words(text, roughly, sparingly)
        if self._cleaner is not None:
            (text,) = self._cleaner.transform([text])
        read, unread = ("".join(letters.findall(text)) for letters in (self._read, self._unread))
        if not self._reads_latin and len(_LATIN.findall(unread)) <= _count_letters(read):
            unread = _LATIN.sub("", unread)  # Every language writes names and brands in it.
        reading = self._by_words(text, roughly, sparingly)._replace(
            n_read=_count_letters(read), n_unread=_count_letters(unread)
        )
        if not reading.misses_a_passage:
            return reading
        is_mostly_read = reading.n_read > reading.n_unread and reading.is_known
        return reading._replace(language=_by_script(unread, text), is_known=is_mostly_read)

    def _by_words(self, text: str, roughly: bool, sparingly: bool) -> Reading:
        language, is_known = self._by_function_words(text, 1 if roughly else _FEWEST_FOREIGN_WORDS)
        if roughly or self._frequencies is None:
            return Reading(language, is_known)
        found = _WORD.findall(text)
        is_short = len(found) <= _WEIGHED_WORDS
        if (is_known and not is_short) or not (text.isascii() or all(map(_LATIN.match, found))):
            return Reading(language, is_known)
        # A capital after the first word marks a name, which is of no language.
        plain = found[:1] + [word for word in found[1:] if not word.istitle()]
        words = dict.fromkeys(word.lower() for word in plain if 1 < len(word) <= _LONGEST_WORD)
        if sparingly and not (is_known and self._frequencies.could_be_foreign(words)):
            return Reading(language, is_known)
        if is_short and (foreign := self._frequencies.foreign_language(words)):
            language, is_known = foreign, False
        is_mixed = not is_known and self._frequencies.has_own_word(words, language)
        return Reading(language, is_known, is_mixed)

    def _by_function_words(self, text: str, fewest: int) -> tuple[str, bool]:
        words, speakers = set(_WORD.findall(text.lower())), _speakers()
        known: list[str] = []
        foreign: list[str] = []
        n_known = 0
        for word in speakers.keys() & words:
            own = speakers[word].intersection(self.codes)
            known += own
            n_known += bool(own) and len(speakers[word]) == len(own)
            foreign += () if own else speakers[word]
        needed = max(
            fewest, _FOREIGN_PER_KNOWN_WORD * n_known, len(words) / _WORDS_PER_FOREIGN_WORD
        )
        # Without a list of its own words, a known language would be taken for its neighbour.
        if len(foreign) >= needed and langs().issuperset(self.codes):
            votes = Counter(foreign)
            if votes[likeliest := max(sorted(votes), key=votes.__getitem__)] >= needed:
                return likeliest, False
        if len(self.codes) > 1 and not known and not text.isascii():
            written = _by_script("".join(words), text)
            return (written if written in self.codes else self.codes[0]), True
        return max(self.codes, key=known.count), True


def stated_languages(name: object) -> list[str] | None:
    """Return the languages that a model's name vouches for."""
    return ["en"] if is_ready(name) else None


def _code_of(tag: str) -> str:
    code = re.split("[-_]", tag.strip().lower())[0]
    return _SAME_LANGUAGE.get(code, code)


def _checked(tags: str | Iterable[str]) -> list[str]:
    codes = list(dict.fromkeys(map(_code_of, tags.split(",") if isinstance(tags, str) else tags)))
    for code in codes or [""]:
        if not re.fullmatch("[a-z]{2,3}", code):
            raise ValueError(f"{flag('languages')} takes codes such as en,de, not {quoted(code)}.")
    return codes


def _scripts_of(code: str) -> list[str]:
    scripts = [script for script, codes in _WRITTEN_IN.items() if code in codes.split()]
    return scripts if scripts and code not in _ALSO_IN_LATIN else [*scripts, "Latin"]


def _count_letters(letters: str) -> int:
    return len(letters) + (_SYLLABLE_LETTERS - 1) * len(_SYLLABLE.findall(letters))


def _by_script(letters: str, text: str) -> str:
    """Return the language that is written in these letters, and has most of the text's words."""
    sample = letters[:200]
    for script, codes in [*_WRITTEN_IN.items(), ("Latin", "en")]:
        if 5 * len(regex.findall(rf"\p{{{script}}}", sample)) >= max(len(sample), 1):
            words = set(_WORD.findall(text.lower()))
            return max(codes.split(), key=lambda code: len(words & _words().get(code, set())))
    return _UNKNOWN


@cache
def _words() -> dict[str, set[str]]:
    """Return each language's function words. A lone letter says nothing."""
    return {
        code: {word.lower() for word in stopwords(code) if len(word) > 1 and _WORD.fullmatch(word)}
        for code in sorted(langs())
    }


@cache
def _speakers() -> dict[str, frozenset[str]]:
    """Return the languages that have each function word."""
    found: dict[str, frozenset[str]] = {}
    for code, words in _words().items():
        alone = frozenset([code])
        for word in words:
            found[word] = found[word] | alone if word in found else alone
    return found


def _telling_words(code: str) -> list[str]:
    """Return the function words that no other language has, and that are no mere initials."""
    own = sorted(word for word in _words()[code] if len(_speakers()[word]) == 1)
    if code in _UNSPACED:
        return [word for word in own if len(word) <= 3 and not regex.search(r"\p{Latin}", word)]
    return [word for word in own if len(word) >= 3 or not word.isascii()]


def _languages_of(parts: list[Any], cleaner: TweetCleaner | None) -> list[str]:
    """A vocabulary shows what the model was trained on, so it goes before an encoder's tokens."""
    vocabularies: list[Lookup] = [
        partial(_in_ngrams if isinstance(part, NgramClassifier) else _in_vectorizer, part)
        for part in parts
        if isinstance(part, NgramClassifier | CountVectorizer)
        and (hasattr(part, "vocabularies_") or hasattr(part, "vocabulary_"))
    ]
    if found := _by_telling_words(vocabularies, cleaner) + _by_letters(vocabularies):
        return found
    tokenizers: list[Lookup] = [
        partial(_in_tokenizer, held.tokenizer, Tokenizer.from_str(held.tokenizer))
        for part in parts
        for held in vars(part).values()
        if isinstance(getattr(held, "tokenizer", None), str)
    ]
    return _by_telling_words(tokenizers, cleaner)


def _by_telling_words(lookups: list[Lookup], cleaner: TweetCleaner | None) -> list[str]:
    if not lookups:
        return []
    telling = {code: _telling_words(code) for code in _words()}
    known: set[str] = set()
    for whole in (True, False):  # All at once, since each call sorts the whole vocabulary.
        words = [
            word for code in telling if (code not in _UNSPACED) == whole for word in telling[code]
        ]
        known |= _known_after(cleaner, lookups, words, whole)
    shares = {
        code: count / max(len(words), _SHORTEST_LIST)
        for code, words in telling.items()
        if (count := len(known.intersection(words))) >= _FEWEST_KNOWN_WORDS
    }
    least = _SHARE_OF_THE_BEST * max(shares.values(), default=0)
    return sorted((code for code in shares if shares[code] >= least), key=lambda c: -shares[c])


def _by_letters(lookups: list[Lookup]) -> list[str]:
    """Return the languages that have a script of their own, but no list of function words."""
    alphabets = "".join(filter(str.isalpha, map(chr, range(0x780, 0x1800))))
    letters = {
        codes.split()[0]: regex.findall(rf"\p{{{script}}}", alphabets)
        for script, codes in _WRITTEN_IN.items()
        if langs().isdisjoint(codes.split())
    }
    known = _known_after(None, lookups, list(chain.from_iterable(letters.values())), whole=False)
    return [
        c for c, own in letters.items() if len(known.intersection(own)) >= _FEWEST_KNOWN_LETTERS
    ]


def _known_after(
    cleaner: TweetCleaner | None, lookups: list[Lookup], words: list[str], whole: bool
) -> set[str]:
    """Count as known the stop words that a cleaner drops, since no vocabulary can have them."""
    forms = words
    if cleaner is not None and (cleaner.stop_words or cleaner.stemmer):
        forms = list(cleaner.transform(words))
    probes = [form for form in forms if _WORD.fullmatch(form)]
    found = {""}.union(*(compress(probes, lookup(probes, whole)) for lookup in lookups))
    return {word for word, form in zip(words, forms, strict=True) if form in found}


def _in_ngrams(model: NgramClassifier, words: Sequence[str], whole: bool) -> Iterable[bool]:
    return known_words(model, words, whole=whole)


def _in_vectorizer(model: CountVectorizer, words: Sequence[str], whole: bool) -> Iterable[bool]:
    dropped = model.get_stop_words() or ()
    form = " {} " if whole and model.analyzer in ("char", "char_wb") else "{}"
    return (form.format(word) in model.vocabulary_ or word in dropped for word in words)


def _in_tokenizer(
    saved: str, tokenizer: Tokenizer, words: Sequence[str], whole: bool
) -> Iterable[bool]:
    """A known word is one token, which gives it back as it was.

    Without spaces, the mark of a word's start may stand apart, and so may each Chinese letter.
    """
    ids = tokenize(saved, words)
    return (
        len(own) <= (len(word) if word in _words()["zh"] else 1 + (not whole))
        and back.replace(" ", "") == word
        for word, own, back in zip(words, ids, tokenizer.decode_batch(ids), strict=True)
    )


def _parts_of(value: Any) -> Iterator[Any]:
    """Yield every estimator within a model, or within a list of steps."""
    if isinstance(value, list | tuple):
        for item in value:
            yield from _parts_of(item)
    elif isinstance(value, BaseEstimator):
        yield (value := unwrapped(value))
        folds = [fold.estimator for fold in getattr(value, "calibrated_classifiers_", ())]
        yield from _parts_of([*vars(value).values(), *folds])
