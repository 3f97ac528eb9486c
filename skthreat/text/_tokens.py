"""Clean one whitespace-delimited token: its links, mentions and disguised words."""

import re
from string import ascii_lowercase

from ._indicators import find_identifiers, indicators_in
from ._lexicon import COMMON, FREQUENT, RARE, Lexicon
from ._markup import strip_inner_marks
from ._memo import Memo
from ._spacing import join_dotted
from ._spans import split_around
from ._spelling import THREE_ALIKE, read_masked, read_substitutes, unstretch

# A cleaned token starts with one for each word that was in disguise, for the caller to count.
DISGUISE_FLAG = "\0"
# One repair can uncover work for another. Real posts settle in three rounds; the bound keeps the
# time linear on posts built of nested disguises.
MOST_ROUNDS = 10

MASK = "@user"

SHORTENERS = frozenset({
    "amzn.to", "bit.ly", "bitly.com", "buff.ly", "cutt.ly", "dlvr.it", "fb.me", "goo.gl",
    "hubs.ly", "ift.tt", "is.gd", "j.mp", "lnkd.in", "ow.ly", "pic.twitter.com", "pic.x.com",
    "rb.gy", "rebrand.ly", "s.id", "shorturl.at", "t.co", "t.ly", "tiny.cc", "tinyurl.com",
    "trib.al", "v.gd", "wp.me",
})  # fmt: skip
_SUSPECT = re.compile(
    r"""[\d@$|*€\0-\x1f\x7f] | [.!+]\w | :/     # A stand-in for a letter, a name or a link.
      | ` | _[^\W_]++_                          # Markdown.
      | [-_/\\,~·•:;^–—](?<![^\W_]{2}.)\w       # A separator after a lone letter.
      | (\w)(?i:\1\1) | [!?.]{4}                # Stretching.
    """,
    re.VERBOSE,
)
# For RE2: all tokens but those of letters and harmless signs, with at most one mark, at the end.
TOKEN_SCREEN = r"""[^A-Za-z'"‘’“”…#%&()<=>\[\]{},.:;!?/-]|[,.:;!?/-].|(?i)""" + "|".join(
    3 * letter for letter in ascii_lowercase
)
_MAYBE_INDICATOR = re.compile(r"[.:][\w/:]|\d\W\d|\w{16}")
_CONTROL = re.compile(r"[\0-\x1f\x7f]")
_SHORT_LINK = re.compile(r"https?://t\.co/[A-Za-z0-9]+")
_LINK_PARTS = re.compile(r"(?:([a-z]+)://)?(?:[^/@]*@)?(?:www\.)*(\[.*?\]|[^/:?#]*)")
# A host with no ending was cut short with its post.
_WHOLE_HOST = re.compile(r"[.:]\w\w|\d|^localhost$")
_CUT_LINK = re.compile(r"\bhttps?:/{0,2}(?=…|\.\.\.|$)")
# "@name", "@name@mastodon.social" and "@name.bsky.social".
_MENTION = re.compile(
    r"(?<![0-9A-Za-z_$\xc0-\u052f])@(?>[0-9A-Za-z_\xc0-\u052f]++|\w++)(?!\$)"
    r"(?:(?:@\w++)++(?:\.[a-z0-9-]++)*+|(?:\.[a-z0-9-]++){2,}+)?"
)
# As most are written: too short for a hash, and with no more than a mark on either side.
_PLAIN_MENTION = re.compile(r'([.("“]?)(@[0-9A-Za-z_]{1,15})([:,.?)"”]?)')
# Paths, options, versions, ids and names in code are spelled as their owners please.
_TECHNICAL = re.compile(r"\\|^\W{0,2}/\w|/[^/]*+/|\w=|[^\W_]_[^\W_]|::|\d[-.:]\d|-[0-9a-f]{4}-")
_FILE_ENDING = re.compile(r"\w\.([a-z]\w{1,3})\b")
_WORD = re.compile(r"(?:[^\W_]|[@$€!|+*])++")
# These are punctuation at the end of a word or twice in a row, and may be so inside one.
_SIGNS = "!|+*"
_SIGN_RUN = re.compile(r"([!|+*]++)")
_SHOUTING = re.compile(r"([!?.])(?<=\1\1\1\1)\1*+")  # What follows the third mark.


def _replace_apart(pieces: list[str], i: int, replacement: str) -> None:
    """Replace a piece, with a space toward any word that touches it, as Chinese ones do."""
    before, after = pieces[i - 1][-1:], pieces[i + 1][:1]
    pieces[i] = " " * before.isalnum() + replacement + " " * after.isalnum()


class TokenCleaner:
    """Cleans tokens one at a time, with no regard to their neighbours."""

    def __init__(
        self,
        lexicon: Lexicon,
        links: str,
        mentions: str,
        hidden_hosts: frozenset[str],
        *,
        disguised_post: bool,
    ):
        self._lexicon = lexicon
        self._links = links
        self._mentions = mentions
        self._hidden_hosts = hidden_hosts
        self._disguised_post = disguised_post
        self._uncovered = Memo(self._clean_once)

    def clean(self, token: str) -> str:
        # A stream's new tokens are mostly plain words, numbers, shortened links and mentions.
        if token.isalpha():
            if not THREE_ALIKE.search(token.lower()):
                return token
        elif "@" in token and (plain := _PLAIN_MENTION.fullmatch(token)):
            before, mention, after = plain.groups()
            if DISGUISE_FLAG not in (cleaned := self._mention(mention)):
                return before + cleaned + after
        elif token.isdigit() or not _SUSPECT.search(token):
            return token
        if self._links == "host" and "t.co" in self._hidden_hosts and _SHORT_LINK.fullmatch(token):
            return "http"
        cleaned = self._mention(token) if _MENTION.fullmatch(token) else self._clean_once(token)
        flags = 0
        for _ in range(MOST_ROUNDS):
            if cleaned == token:
                break
            flags += cleaned.count(DISGUISE_FLAG)
            token = cleaned.replace(DISGUISE_FLAG, "")
            cleaned = self._uncovered.map_words(token)
        return DISGUISE_FLAG * flags + cleaned

    def _clean_once(self, token: str) -> str:
        if not token.isprintable():
            token = _CONTROL.sub("", token)
        if not (_MAYBE_INDICATOR.search(token) and (indicators := indicators_in(token))):
            return " ".join(self._prose(token).split())
        pieces = split_around(token, [found.span for found in indicators])
        pieces[::2] = [piece and self._prose(piece) for piece in pieces[::2]]
        for i, found in enumerate(indicators):
            if found.kind == "url":
                _replace_apart(pieces, 2 * i + 1, self._link(found.value))
        return " ".join("".join(pieces).split())

    def _link(self, link: str) -> str:
        if self._links != "host":
            return link if self._links == "keep" else " "
        parts = _LINK_PARTS.match(link)
        assert parts is not None  # Every part of the pattern is optional.
        scheme, host = parts.groups()
        scheme = "http" if scheme in (None, "https") else scheme
        if host in self._hidden_hosts or not _WHOLE_HOST.search(host):
            return scheme
        in_path = [found.value for found in find_identifiers(link, parts.end(), len(link))]
        return " ".join([scheme, host, *in_path])

    def _prose(self, text: str) -> str:
        if self._links != "keep" and "http" in text and _SUSPECT.search(text):
            text = _CUT_LINK.sub("http" if self._links == "host" else " ", text)
        if "@" not in text:
            return self._words(text)
        if "!" in text:
            text = _WORD.sub(self._word_with_at, text)
        pieces = split_around(text, (mention.span() for mention in _MENTION.finditer(text)))
        pieces[::2] = map(self._words, pieces[::2])
        for i in range(1, len(pieces), 2):
            _replace_apart(pieces, i, self._mention(pieces[i]))
        return "".join(pieces)

    def _mention(self, mention: str) -> str:
        if word := self._word_behind(mention):
            return DISGUISE_FLAG + word
        return MASK if self._mentions == "mask" else mention if self._mentions == "keep" else ""

    def _word_behind(self, mention: str) -> str | None:
        """Return the word, if the "@" stands for a letter: "@sshole" names no account."""
        name = mention[1:]
        if not (name.islower() or name.isupper()) or (len(name) == 1 and not self._disguised_post):
            return None
        if name.isalpha():
            word = ("a" if name.islower() else "A") + name
        elif len(name) < 8:
            word = read_substitutes(mention, self._lexicon, disguised_post=False) or ""
        else:
            return None
        frequency = self._lexicon.frequency(word.lower())
        if frequency < (RARE if self._disguised_post else COMMON):
            return None
        return word if frequency >= 50 * self._lexicon.frequency(name.lower()) else None

    def _words(self, text: str) -> str:
        if not _SUSPECT.search(text):
            return text
        joined = join_dotted(text, self._lexicon, disguised_post=self._disguised_post)
        joined = strip_inner_marks(joined, self._lexicon)
        if joined != text:
            return DISGUISE_FLAG + joined
        text = _SHOUTING.sub("", text)
        return text if self._is_technical(text) else _WORD.sub(self._word, text)

    def _is_technical(self, text: str) -> bool:
        ending = _FILE_ENDING.search(text)  # In "l0ser.you" it is only a space that is missing.
        return bool(
            _TECHNICAL.search(text) or (ending and self._lexicon.frequency(ending[1]) < FREQUENT)
        )

    def _word_with_at(self, match: re.Match[str]) -> str:
        """Read "l!@r" and "@g@!n" whole, before a part of them is taken for a mention."""
        word = match[0].rstrip(_SIGNS)
        if "@" not in word or "!" not in word:
            return match[0]
        return (self._read(word) or word) + match[0][len(word) :]

    def _word(self, match: re.Match[str]) -> str:
        run = match[0]
        if run.isalpha():
            return unstretch(run, self._lexicon)
        word = run.rstrip(_SIGNS).lstrip("|+*")
        if reading := self._read(word):
            return run.replace(word, reading, 1)
        parts = _SIGN_RUN.split(run)
        if len(parts) > 1:
            parts[::2] = [self._read(part) or part for part in parts[::2]]
        return "".join(parts)

    def _read(self, word: str) -> str | None:
        if word.isalpha():
            return unstretch(word, self._lexicon)
        if not word or word.isdigit() or "!!" in word:
            return None
        if "*" in word:
            reading = read_masked(word, self._lexicon)
        else:
            reading = read_substitutes(word, self._lexicon, disguised_post=self._disguised_post)
        return reading and DISGUISE_FLAG + reading
