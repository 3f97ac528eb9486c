"""Stop words for each language that Snowball stems."""

import tomllib
from functools import cache
from importlib.resources import files

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS


@cache
def stop_words(language: str, *, keep_meaning: bool) -> frozenset[str]:
    """Return case-folded stop words; with ``keep_meaning``, less negations and "you"."""
    from stopwordsiso import stopwords

    settings = tomllib.loads((files(__package__) / "stop_words.toml").read_text("utf-8"))[language]
    words = stopwords(settings["iso"]) if "iso" in settings else set()
    if language == "english":
        # That list has 1,300 words, "computer" and "affected" among them. Take its contractions.
        words = {word for word in words if "'" in word} | ENGLISH_STOP_WORDS
    words = (words | set(settings.get("add", "").split())) - set(settings.get("remove", "").split())
    # Folded, since the Greek list ends its words in either sigma.
    folded = {word.casefold() for word in words}
    if keep_meaning:
        folded -= set(settings["keep"].casefold().split())
        folded = {word for word in folded if not (word.endswith("n't") or word.startswith("you'"))}
    return frozenset(folded)
