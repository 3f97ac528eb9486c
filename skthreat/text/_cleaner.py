"""TweetCleaner."""

import html
import re
from typing import Any, Self

import numpy as np
import Stemmer
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.utils import Tags
from sklearn.utils._param_validation import StrOptions

from .._validation import TextInputMixin, Texts, check_texts

_WORDS_ONLY = {"lowercase": True, "links": "drop", "emoji": "drop", "punctuation": "drop"}
RECIPES: dict[str, dict[str, Any]] = {
    "stemmed": {**_WORDS_ONLY, "stop_words": "all", "stemmer": "snowball"},
    "technical": {**_WORDS_ONLY, "keep_punctuation": ".-_:"},
    "porter": {**_WORDS_ONLY, "stop_words": "all", "stemmer": "porter"},
}
_LINK = re.compile(r"https?://(?:www\.)?([\w.-]*)[^\s(]*")


class TweetCleaner(TextInputMixin, TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Repair posts and make their mentions, links and emoji uniform."""

    _parameter_constraints = {
        "lowercase": ["boolean"],
        "links": [StrOptions({"host", "keep", "drop"})],
        "mentions": [StrOptions({"mask", "keep", "drop"})],
        "emoji": [StrOptions({"words", "keep", "drop"})],
        "punctuation": [StrOptions({"keep", "drop"})],
        "keep_punctuation": [str],
        "stop_words": [StrOptions({"safe", "all"}), None],
        "stemmer": [StrOptions({"snowball", "porter"}), None],
        "language": [StrOptions(set(Stemmer.algorithms()))],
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

    def fit(self, X: Any, y: Any = None) -> Self:
        self._validate_params()
        check_texts(X)
        return self

    def transform(self, X: Any) -> Texts:
        self._validate_params()
        return np.array([self._clean(text) for text in check_texts(X)], dtype=object)

    def _clean(self, text: str) -> str:
        text = html.unescape(text).replace("<br>", " ")
        text = re.sub(r"\\+(?:n|xa0|xc2)", " ", text)
        if self.links == "host":
            text = _LINK.sub(lambda m: "http" if m[1] == "t.co" else f"http {m[1]} ", text)
        elif self.links == "drop":
            text = _LINK.sub(" ", text)
        if self.mentions != "keep":
            text = re.sub(r"(?<!\w)@\w+", "@user" if self.mentions == "mask" else " ", text)
        if self.emoji != "keep" and not text.isascii():
            import emoji

            named = self.emoji == "words"
            text = emoji.replace_emoji(
                text, lambda _, data: re.sub("[:_]", " ", data["en"]) if named else " "
            )
        if self.lowercase:
            text = text.lower()
        if self.punctuation == "drop":
            text = re.sub(rf"[^\w{re.escape(self.keep_punctuation)}]", " ", text)
        words = text.split()
        if self.stop_words:
            words = [word for word in words if word.lower() not in ENGLISH_STOP_WORDS]
        if self.stemmer:
            name = "porter" if self.stemmer == "porter" else self.language
            words = Stemmer.Stemmer(name).stemWords(words)
        return " ".join(words)

    def get_feature_names_out(self, input_features: Any = None) -> Texts:
        return np.array(["text"], dtype=object)

    def set_output(self, *, transform: str | None = None) -> Self:
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.transformer_tags.preserves_dtype = []
        return tags
