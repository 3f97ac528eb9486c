"""The rules of X's filtered stream, which outlive a connection and may be another program's."""

import re
from collections.abc import Iterator
from itertools import product
from typing import Any
from urllib.parse import urlencode

from ...exceptions import StreamError
from ...io import Record
from ...utils import flag, listed, quoted
from .._http import redacted, request_json
from .._wanted import Wanted

TAG = "skthreat"

_MAX_LENGTH = 1024
_MAX_RULES = 1000
# The languages of X's operator `lang:`, and its own codes for three of them.
_LANGUAGES = re.compile(
    "am|ar|bg|bn|ca|cs|da|de|el|en|es|et|eu|fa|fi|fr|gu|he|hi|hr|hu|hy|id|it|ja|ka|kn|ko|lt|lv|ml|"
    "mr|nl|no|pl|pt|ro|ru|sk|sl|sr|sv|ta|te|th|tr|uk|ur|vi|zh"
)
_OWN_CODES = {"he": ["iw"], "id": ["in"], "zh": ["zh-CN", "zh-TW"]}


def unlisted_languages(wanted: Wanted) -> list[str]:
    return [language for language in wanted.languages if not _LANGUAGES.fullmatch(language)]


def rules_for(wanted: Wanted) -> list[str]:
    """Return rules that match the wanted posts and no more, since each post is paid for."""
    for account in wanted.accounts:
        if not re.fullmatch(r"\w{1,20}", account, re.ASCII):
            raise ValueError(f"{quoted(account)} is no account on X. Give its name or its id.")
    accounts = [f"from:{account}" for account in wanted.accounts]
    # Quotes keep a keyword from being read as an operator.
    keywords = ['"' + re.sub(r'["\\\s]+', " ", word).strip() + '"' for word in wanted.keywords]
    if not accounts and not keywords:
        return []
    codes = [code for name in wanted.languages for code in _OWN_CODES.get(name, [name])]
    ending = [_any_of([f"lang:{code}" for code in codes])] if codes else []
    room = _MAX_LENGTH - len(" ".join(ending)) - 2
    # A short list leaves its room to the other.
    for_keywords = max(room // 2, room - len(_any_of(accounts)))
    keyword_groups = list(_groups(keywords, for_keywords))
    account_groups = list(_groups(accounts, room - max(map(len, keyword_groups), default=0)))
    groups = [group for group in (account_groups, keyword_groups, ending) if group]
    rules = [" ".join(parts) for parts in product(*groups)]
    if len(rules) > _MAX_RULES or max(map(len, rules)) > _MAX_LENGTH:
        raise ValueError(
            f"X takes {_MAX_RULES:,} rules of {_MAX_LENGTH:,} characters, which these do not fit "
            f"in. Give fewer or shorter {flag('keywords')} or {flag('accounts')}."
        )
    return rules


class Rules:
    """Adds and removes rules, and never one without our tag."""

    def __init__(self, url: str, token: str, timeout: float) -> None:
        self._url, self._token, self._timeout = url, token, timeout

    def present(self) -> list[Record]:
        """Return the app's rules, whoever added them."""
        rules: list[Record] = []
        query = ""
        for _ in range(_MAX_RULES):
            reply = self._call(self._url + query)
            rules += reply.get("data") or []
            if not (token := (reply.get("meta") or {}).get("next_token")):
                break
            query = "?" + urlencode({"pagination_token": token})
        return rules

    def set(self, values: list[str], present: list[Record]) -> None:
        """Make ours exactly `values`."""
        ours = {rule["value"]: rule["id"] for rule in present if rule.get("tag") == TAG}
        if stale := [id for value, id in ours.items() if value not in values]:
            self._change({"delete": {"ids": stale}})
        # X refuses a value that is there already, whoever added it.
        known = {rule["value"] for rule in present}
        if new := [{"value": value, "tag": TAG} for value in values if value not in known]:
            self._change({"add": new})

    def _change(self, change: Record) -> None:
        errors = self._call(self._url, change).get("errors") or []
        if "add" in change and errors:  # A rule that cannot be deleted is gone already.
            said = [error.get(key) for error in errors for key in ("title", "details", "value")]
            shown = listed(redacted(str(part), self._token) for part in said if part)
            raise StreamError(
                f"X refused a rule: {shown}. Check {flag('accounts')}, {flag('keywords')} and "
                f"{flag('languages')}."
            )

    def _call(self, url: str, body: Any = None) -> Record:
        return request_json(url, token=self._token, body=body, timeout=self._timeout)


def _any_of(terms: list[str]) -> str:
    return f"({' OR '.join(terms)})" if len(terms) > 1 else "".join(terms)


def _groups(terms: list[str], room: int) -> Iterator[str]:
    group: list[str] = []
    for term in terms:
        if group and len(_any_of([*group, term])) > room:
            yield _any_of(group)
            group = []
        group.append(term)
    if group:
        yield _any_of(group)
