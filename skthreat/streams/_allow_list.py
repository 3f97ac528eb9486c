"""A post's indicators, without the domains that everybody links to."""

import re
from collections.abc import Iterable

from ..utils import flag, quoted
from ._wanted import check_names

WELL_KNOWN_DOMAINS = frozenset(
    """
    bsky.app bsky.social facebook.com infosec.exchange instagram.com linkedin.com mastodon.social
    reddit.com t.co threads.net tiktok.com twitter.com x.com youtu.be youtube.com

    amazon.com apple.com archive.org arxiv.org cisco.com cloudflare.com debian.org github.com
    google.com kernel.org microsoft.com mozilla.org redhat.com ubuntu.com wikipedia.org

    bsi.bund.de cert.org cisa.gov cve.org enisa.europa.eu fbi.gov first.org mitre.org ncsc.gov.uk
    nist.gov sans.edu virustotal.com

    apnews.com arstechnica.com bbc.co.uk bbc.com bleepingcomputer.com cnn.com darkreading.com
    heise.de krebsonsecurity.com nytimes.com reuters.com securityweek.com theguardian.com
    thehackernews.com therecord.media theregister.com wired.com zdnet.com
    """.split()  # noqa: SIM905
)
# Anyone can put a file or a form here, so their parent domain does not vouch for them.
_OPEN_TO_ALL = {
    "docs.google.com", "drive.google.com", "script.google.com", "sites.google.com",
    "gist.github.com", "forms.microsoft.com", "storage.cloud.google.com",
}  # fmt: skip
_HOST_AND_REST = re.compile(r"(?:[a-z]+://)?(?:[^/?#]*@)?([^/:?#]*)(.*)")
_ANOTHER_LINK = re.compile(r"https?(?::|%3a)", re.IGNORECASE)


class AllowList:
    """A domain covers its subdomains and the links to them, but not its e-mail addresses."""

    def __init__(self, domains: Iterable[str]) -> None:
        self._domains = {name.lower().strip("*.") for name in check_names(domains, "allow")}
        for domain in self._domains:
            if not re.fullmatch(r"[\w.-]+", domain):
                raise ValueError(
                    f"{flag('allow')} takes domains such as example.org, not {quoted(domain)}."
                )

    def indicators_in(self, text: str) -> list[dict[str, str]]:
        """Return the distinct indicators, in reading order."""
        from ..text import find_indicators

        found = dict.fromkeys((item.kind, item.value) for item in find_indicators(text))
        return [
            {"kind": kind, "value": value}
            for kind, value in found
            if kind not in ("domain", "url") or not self._covers(value)
        ]

    def _covers(self, address: str) -> bool:
        host, rest = _HOST_AND_REST.findall(address)[0]
        if _ANOTHER_LINK.search(rest):  # A redirect borrows the domain's good name.
            return False
        labels = host.split(".")[-128:]
        for start in range(len(labels)):
            domain = ".".join(labels[start:])
            if domain in self._domains or domain in _OPEN_TO_ALL:
                return domain in self._domains
        return False
