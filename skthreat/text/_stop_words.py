"""Stop words for each language that Snowball stems."""

import tomllib
from functools import cache
from importlib.resources import files

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS


@cache
def stop_words(language: str, *, keep_meaning: bool) -> frozenset[str]:
    """Return a language's stop words; with ``keep_meaning``, less its negations and "you"."""
    from stopwordsiso import stopwords

    settings = tomllib.loads((files(__package__) / "stop_words.toml").read_text("utf-8"))[language]
    words = stopwords(settings["iso"]) if "iso" in settings else set()
    if language == "english":
        # That list has 1,300 words, "computer" and "affected" among them. Take its contractions.
        words = {word for word in words if "'" in word} | ENGLISH_STOP_WORDS
    words = (words | set(settings.get("add", "").split())) - set(settings.get("remove", "").split())
    if keep_meaning:
        words -= set(settings["keep"].split())
        words = {word for word in words if not word.endswith("n't") and not word.startswith("you'")}
    return frozenset(words)
