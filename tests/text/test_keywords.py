"""KeywordMatcher."""

import random

import numpy as np
import pytest

from skthreat import KeywordMatcher


def matches(post, **settings):
    matcher = KeywordMatcher(**settings)
    return matcher.get_feature_names_out()[matcher.transform([post])[0] == 1].tolist()


@pytest.mark.parametrize(
    ("post", "expected"),
    [
        ("A WORM, a virus and the hacker's tools", ["worms", "viruses", "hackers"]),
        ("anti-malware for scammers", ["malware", "scammers"]),
        ("#StopRansomware #malwareanalysis #beware_scammer", ["malware", "ransomware", "scammers"]),
        ("r4ns0mw4re, s c a m m e r s and hа\u200bckers", ["ransomware", "scammers", "hackers"]),
        ("bookworms #bookworm #wormhole antivirus hacking @hackers", []),
        ("", []),
    ],
)
def test_default_keywords(post, expected):
    assert matches(post) == expected


@pytest.mark.parametrize(
    ("keyword", "hit", "miss"),
    [
        ("data breach", "two Data\nbreaches", "lost data. Breach of trust"),
        ("data breach", "#databreach", "breach data"),
        ("zero-day", "a zero day", "zero long days"),
        ("Emotet", "new em0tet wave", "new emote wave"),
        ("CVE-2021-44228", "see https://example.org/cve-2021-44228", "CVE-2021-442280"),
        ("CVE", "three new CVEs.", "a curve"),
        ("CVE", "three new cves", "@CVEs"),
        ("CVEs", "one CVE", "one CV"),
        ("RCE bug", "#NewRCEs: RCEs bugs", "RCEs and bugs"),
        ("VPN", "#FreeVPNs", "#FreeVPS"),
        ("IP", "two IPs", "an IPA"),
        ("cves", "new CVEs", "new CVs"),
        ("CVEs", "NEW CVES", "NEW CVS"),
        ("HTTP", "plain HTTP", "only HTTPS"),
        ("DNS", "dns is down", "a DN"),
        ("new", "a new one", "the news"),
        ("log4j exploit", "Log4j2 exploits", "log4js2x exploit"),
        ("SMB", "turn SMBv1 off", "turn SMBus off"),
        ("APT28", "apt28 again", "APT29 and an APT"),
        ("C", "written in C", "a C2 server"),
        ("bit.ly", "see https://bit.ly/3xYz", "a bit of https://ow.ly/3xYz"),
        ("bit[.]ly", "see bit.ly/3xYz", "see https://t.co/3xYz"),
        ("t.co", "see https://t.co/3xYz", "see https://bit.ly/3xYz"),
        ("TinyURL", "see https://tinyurl.com/a", "see https://tiny.cc/a"),
        ("twitter", "on Twitter", "look pic.twitter.com/Q1"),
        ("bit", "a bit", "see https://bit.ly/3xYz"),
        ("C++", "written in c++.", "written in C"),
        ("@acme", "hello @Acme", "hello acme"),
        ("🔪", "soon 🔪", "soon 🌷"),
        ("勒索软件", "新的勒索软件来了", "勒索信和软件"),
        ("धमकी", "यह धमकी है", "यह धमक है"),
    ],
)
def test_own_keywords(keyword, hit, miss):
    assert KeywordMatcher(keywords=[keyword]).transform([hit, miss]).tolist() == [[1], [0]]


def test_a_word_matches_both_its_name_and_its_version():
    keywords = ["log4j", "log4j2", "log4j1", "log4j2 CVE"]
    assert matches("Log4j2 CVEs", keywords=keywords) == ["log4j", "log4j2", "log4j2 CVE"]


def test_inflection_follows_the_language():
    assert matches("много угроз", keywords=["угроза"], language="russian") == ["угроза"]
    assert matches("много угроз", keywords=["угроза"]) == []


def test_ten_thousand_keywords_agree_with_a_substring_search():
    rng = random.Random(0)
    words = [f"zq{number}x" for number in range(120)]
    phrases = (" ".join(rng.choices(words, k=rng.randint(1, 3))) for _ in range(30_000))
    keywords = list(dict.fromkeys(phrases))[:10_000]
    posts = [" ".join(rng.choices(words, k=20)) for _ in range(30)]
    expected = [[f" {keyword} " in f" {post} " for keyword in keywords] for post in posts]
    found = KeywordMatcher(keywords=keywords, sparse_output=True).fit_transform(posts)
    assert found.shape == (30, 10_000)
    np.testing.assert_array_equal(found.toarray(), expected)


def test_keywords_of_one_stem_each_get_their_named_column():
    matcher = KeywordMatcher(keywords=["worm", "worms", "bot"]).set_output(transform="pandas")
    table = matcher.fit_transform(["a worm"])
    assert table.to_dict("records") == [{"worm": 1, "worms": 1, "bot": 0}]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ("malware", "'keywords' parameter"),
        ([], "is empty"),
        (["worm", None], "only strings"),
        (["worm", "worm"], "given twice"),
        (["worm", " - "], "holds no word"),
    ],
)
def test_bad_keywords_are_refused(keywords, message):
    with pytest.raises((ValueError, TypeError), match=message):
        KeywordMatcher(keywords=keywords).fit(["a post"])
