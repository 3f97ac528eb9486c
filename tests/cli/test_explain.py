import io
import sys
from pathlib import Path

import pytest

from skthreat import load

POST = "Ransomware before lunch"


def pipe(monkeypatch, data):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))


def test_it_prints_the_score_and_the_words(run, model_file):
    status, out, err = run("explain", model_file, POST, "-n", 1)
    assert (status, err) == (0, "")
    assert f"Score for threat: {load(model_file).threat_score([POST])[0]:.3f}" in out
    assert [line.split()[-1] for line in out.splitlines() if "++" in line] == ["ransomware"]
    assert "\x1b" not in out


@pytest.mark.parametrize("dash", [[], ["-"]])
def test_a_piped_post_gives_the_same(run, model_file, monkeypatch, dash):
    pipe(monkeypatch, f"{POST}\n".encode())
    assert run("explain", model_file, *dash) == run("explain", model_file, POST)


def test_a_terminal_gets_colour_unless_it_declines(run, model_file, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    for declined, coloured in [("", True), ("1", False)]:
        monkeypatch.setenv("NO_COLOR", declined)
        out = run("explain", model_file, f"{POST} \x1b[2J").out
        assert ("\x1b[0m" in out, "\x1b[2J" in out) == (coloured, False)


def test_a_page_replaces_nothing_unasked(run, model_file):
    assert run("explain", model_file, POST, "--html", "why.html").status == 0
    page = Path("why.html").read_text("utf-8")
    assert run("explain", model_file, POST, "--html", "-").out == page
    assert "exists" in run("explain", model_file, "Other", "--html", "why.html").err
    assert "also an input" in run("explain", model_file, POST, "--html", model_file, "-f").err
    assert Path("why.html").read_text("utf-8") == page


def test_a_files_name_is_not_silently_taken_for_a_post(run, model_file):
    assert "use < posts.csv" in run("explain", model_file, "posts.csv").err


@pytest.mark.parametrize(
    ("arguments", "piped", "message"),
    [
        ([], b"", "post is empty"),
        ([], b"caf\xe9", "not UTF-8"),
        ([POST, "--label", "spam"], b"", "name one with --label."),
        ([POST, "-n", 0], b"", "--top is 1 or more"),
        ([POST, "--budget", 0], b"", "--budget is"),
    ],
)
def test_mistakes_are_named(run, model_file, monkeypatch, arguments, piped, message):
    pipe(monkeypatch, piped)
    status, out, err = run("explain", model_file, *arguments)
    assert (status, out) == (1, "")
    assert message in err
