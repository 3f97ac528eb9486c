"""find_indicators."""

import hashlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skthreat import TweetCleaner, find_indicators


def found_in(text):
    return [(one.kind, one.value, text[one.start : one.end]) for one in find_indicators(text)]


@pytest.mark.parametrize(
    "frame", ["{}", "see {}.", "[at] x ({}), ok", "😀请看{}了解", '"{}"\nnext']
)
@pytest.mark.parametrize(
    ("kind", "value", "written"),
    [
        ("cve", "CVE-2020-0601", "cve–2020–0601"),
        ("cve", "CVE-2019-1010218", "CVE-2019-10\u200b10218"),
        ("ipv4", "198.51.100.23", "198[.]51(.)100{.}23"),
        ("ipv6", "2001:db8::5", "2001:DB8[:]:5"),
        ("ipv6", "::ffff:192.0.2.1", "::ffff:192.0.2.1"),
        ("domain", "bad.example.co.uk", "Bad [dot] example (.) co.uk"),
        ("domain", "invoice.zip", "invoice[.]zip"),
        ("domain", "example.com", r"example\.com"),
        ("domain", "пример.рф", "пример.рф"),
        ("domain", "abcdef234567.onion", "abcdef234567.onion"),
        ("url", "https://c.example/A_(b)?q=1&r=2", "hXXps[://]C[.]example/A_(b)?q=1&r=2"),
        ("url", "ftp://203.0.113.4:21/x", "fxp://203.0.113[.]4:21/x"),
        ("url", "http://[2001:db8::1]:80/x", "http://[2001:db8::1]:80/x"),
        ("url", "example.org/a.exe", "example[.]org/a.exe"),
        ("email", "a.b+c@example.net", "a.b+c[at]example[.]net"),
    ],
)
def test_kind_value_and_span(frame, kind, value, written):
    assert found_in(frame.format(written)) == [(kind, value, written)]


@pytest.mark.parametrize("algorithm", ["md5", "sha1", "sha256", "sha512"])
def test_hashes(algorithm):
    digest = hashlib.new(algorithm, b"sample").hexdigest()
    assert found_in(f"hash:{digest.upper()}.exe") == [("hash", digest, digest.upper())]
    assert found_in(digest + "a") == []


@pytest.mark.parametrize(
    "text",
    [
        "999.1.1.1 1.2.3.4.5 v1.2.3.4 version 1.2.3.4 6.1.7601.24545",
        "setup.py notes.md archive.zip lib.so report.docx",
        "Node.js ASP.NET System.IO os.path items.map(f)",
        "I am done.It is over, stop.now e.g. U.S.A.",
        "12:30:45 aa:bb:cc:dd:ee:ff std::vector Face::add a[1::2]",
        "CVE-21-1 @name@ me@home " + "1" * 32,
    ],
)
def test_near_misses_are_not_indicators(text):
    assert found_in(text) == []


def test_several_come_in_reading_order_without_overlap():
    text = "https://a.example/CVE-2020-0601(https://t.co/x) 10.0.0.0/8, 192.0.2.1:443 a[.]org"
    values = ["https://a.example/CVE-2020-0601", "https://t.co/x", "10.0.0.0", "192.0.2.1", "a.org"]
    assert [one.value for one in find_indicators(text)] == values


@given(st.ip_addresses(v=4) | st.ip_addresses(network="2000::/4"))
def test_any_address_is_found_and_survives_cleaning(address):
    defanged = str(address).replace(".", "[.]")
    assert found_in(f"from {defanged}, again") == [
        (f"ipv{address.version}", str(address), defanged)
    ]
    assert TweetCleaner().transform([f"from {defanged}"])[0] == f"from {address}"


def test_a_list_of_posts_is_refused():
    with pytest.raises(TypeError, match="one post as a str"):
        find_indicators(["a post"])
