"""The order of the repairs, and the checks that let a plain post skip them."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache, partial

from ._characters import has_marks, plain_characters, unstack_marks
from ._decoding import decode_entities, decode_escapes
from ._emoji import replace_emoji
from ._fancy import MAYBE_FANCY, undo_fancy
from ._fangs import has_bracketed_sign
from ._indicators import indicators_in
from ._lexicon import Lexicon
from ._lookalikes import SUSPECT_LETTER, undo_lookalikes
from ._markup import strip_markup
from ._memo import Memo
from ._mojibake import fix_encoding, may_be_misread
from ._screening import map_screened_words, rows_to_search
from ._spacing import MAYBE_SPACED, SPACED_SCREEN, join_spaced
from ._spans import split_around
from ._spelling import decipher
from ._tokens import DISGUISE_FLAG, MOST_ROUNDS, SHORTENERS, TOKEN_SCREEN, TokenCleaner

_ASCII = bytes(range(128))
# No character repair touches Latin letters up to Extended-A, or typeset punctuation.
_UNUSUAL = re.compile("[^\xc0-\u0130\u0134-\u013e\u0141-\u0148\u014a-\u017e–—‘’“”„…]")
_PLACEHOLDER = re.compile(r"(?<![\w/.-])http(?: [\w-]++(?:\.[\w-]++)++|(?![\w:/-]| [a-z]))")


class Normaliser:
    """Repairs a post and makes its links, mentions and emoji uniform."""

    def __init__(
        self,
        lexicon: Lexicon,
        links: str,
        mentions: str,
        emoji: str,
        hidden_hosts: frozenset[str] = SHORTENERS,
    ) -> None:
        self._lexicon = lexicon
        self._links = links
        self._emoji = emoji
        self._characters = Memo(self._clean_characters)
        token_cleaner = partial(TokenCleaner, lexicon, links, mentions, hidden_hosts)
        self._tokens = Memo(token_cleaner(disguised_post=False).clean)
        self._disguised_tokens = Memo(token_cleaner(disguised_post=True).clean)

    def __call__(self, texts: Iterable[str]) -> list[str]:
        """Repair each post until that changes nothing, clean its tokens, and repeat."""
        posts = list(texts)
        if self._links == "drop":  # What an earlier cleaner left of a link goes too.
            posts = [_PLACEHOLDER.sub(" ", post) if "http" in post else post for post in posts]
        # The rows that each step changed in the last round. All others are settled.
        repaired, cleaned = list(range(len(posts))), list[int]()
        for _ in range(MOST_ROUNDS):
            if not repaired and not cleaned:
                return posts
            unclean, repaired = set(repaired), _update(posts, repaired + cleaned, self._repair)
            cleaned = _update(posts, sorted(unclean.difference(repaired)), self._clean_tokens)
        _update(posts, repaired + cleaned, self._clean_tokens)
        return posts

    def _repair(self, texts: list[str]) -> list[str]:
        """Make the repairs that look beyond one token."""
        texts = list(map(self._repair_encoding_and_markup, texts))
        for row in rows_to_search(SPACED_SCREEN, texts):
            if MAYBE_SPACED.search(texts[row]):
                texts[row] = join_spaced(texts[row], self._lexicon)
        return texts

    def _repair_encoding_and_markup(self, text: str) -> str:
        if "\\" in text:
            text = decode_escapes(text)
        if "&" in text:
            text = decode_entities(text)
        if not text.isascii():
            text = self._repair_unicode(text)
        text = strip_markup(text)
        return _refang_indicators(text) if has_bracketed_sign(text) else text

    def _repair_unicode(self, text: str) -> str:
        # Far quicker to search than the post, and to extract this way than with a pattern.
        encoded = text.encode("utf-8", "surrogatepass")
        non_ascii = encoded.translate(None, _ASCII).decode("utf-8", "surrogatepass")
        if may_be_misread(non_ascii) and (fixed := fix_encoding(text)) != text:
            return fixed
        if not _UNUSUAL.search(non_ascii):
            return text
        text = " ".join([w if w.isascii() else self._characters[w] for w in text.split(" ")])
        if text.isascii():
            return text
        if has_marks(text):
            text = unstack_marks(text)
        if MAYBE_FANCY.search(non_ascii):
            text = undo_fancy(text, self._lexicon)
        return undo_lookalikes(text, self._lexicon) if SUSPECT_LETTER.search(non_ascii) else text

    def _clean_characters(self, word: str) -> str:
        word = plain_characters(word)
        return word if self._emoji == "keep" else replace_emoji(word, named=self._emoji == "words")

    def _clean_tokens(self, texts: list[str]) -> list[str]:
        mapped = map_screened_words(TOKEN_SCREEN, self._tokens, texts)
        return [
            self._read_disguises(text, cleaned) if DISGUISE_FLAG in cleaned else cleaned
            for text, cleaned in zip(texts, mapped, strict=True)
        ]

    def _read_disguises(self, text: str, cleaned: str) -> str:
        """Read a post more boldly, the more of its words were in disguise."""
        disguised, n_tokens = cleaned.count(DISGUISE_FLAG), len(text.split())
        if disguised >= max(2, n_tokens / 5):
            cleaned = self._disguised_tokens.map_words(text)
        if disguised >= max(3, n_tokens / 4):
            deciphered = decipher(cleaned.replace(DISGUISE_FLAG, ""), text, self._lexicon)
            cleaned = self._disguised_tokens.map_words(deciphered)
        return cleaned.replace(DISGUISE_FLAG, "")


def _update(posts: list[str], rows: list[int], step: Callable[[list[str]], list[str]]) -> list[int]:
    """Apply a step to some of the posts in place, and return the rows that it changed."""
    changed: list[int] = []
    stepped = step([posts[row] for row in rows]) if rows else []
    for row, post in zip(rows, stepped, strict=True):
        if post != posts[row]:
            posts[row] = post
            changed.append(row)
    return changed


def _refang_indicators(text: str) -> str:
    indicators = indicators_in(text)
    pieces = split_around(text, (found.span for found in indicators))
    pieces[1::2] = [found.value for found in indicators]
    return "".join(pieces)


@lru_cache(maxsize=4)
def shared_normaliser(
    language: str, extra_words: tuple[str, ...], links: str, mentions: str, emoji: str
) -> Normaliser:
    """Return a normaliser whose memo tables outlive the call, for streams of small batches."""
    return Normaliser(Lexicon(language, extra_words), links, mentions, emoji)
