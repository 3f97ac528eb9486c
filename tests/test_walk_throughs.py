"""The walk-throughs of getting-started.md give the results that they show.

test_docs.py runs their code too, but with no server and no public data, and reads no output.
"""

import json
import re
import shlex
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd

from skthreat.datasets._catalogue import EXCHANGE
from tests.serving.helpers import serving
from tests.test_docs import PAGES, run_python, run_shell


def blocks_of(reader):
    """Return the code and the output in that reader's section."""
    (section,) = [
        s for s in PAGES["getting-started.md"].split("\n## ") if re.match(f"An? {reader}", s)
    ]
    return re.findall(r"^```\w+\n(.*?)^```$", section, re.DOTALL | re.MULTILINE)


def test_the_analyst_sees_that_story(tmp_path, monkeypatch, capsys):
    code, commands, shown = blocks_of("analyst")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    run_python(code, {})
    run_shell(commands, monkeypatch)
    assert " ".join(shown.split()) in " ".join(capsys.readouterr().out.split())


def test_the_moderator_gets_that_reply(monkeypatch):
    start, request, shown = blocks_of("moderator")
    monkeypatch.delenv("SKTHREAT_API_KEY", raising=False)
    words = shlex.split(request.replace("\\\n", " "))
    url, body = next(word for word in words if "://" in word), words[words.index("-d") + 1]
    form = {"Content-Type": "application/x-www-form-urlencoded"}  # As curl sends it.
    with serving(start.split()[-1]) as client:
        reply = client.request("POST", urlsplit(url).path, data=body, headers=form).json()
    fields = re.fullmatch(r"\.results\[0\] \| \{(.*)\}", words[-1])[1].split(", ")
    assert {name: reply["results"][0][name] for name in fields} == json.loads(shown)


def test_the_researcher_gets_that_score(data_folder, monkeypatch, capsys):
    def fetch(*, subset, return_X_y):
        name = Path(EXCHANGE.parts[subset][0]).name
        posts = pd.read_csv(data_folder / "published" / name, keep_default_na=False)
        return posts["text"], posts["label"]

    code, shown = blocks_of("researcher")
    monkeypatch.setattr("skthreat.datasets.fetch_exchange", fetch)
    run_python(code, {})
    assert capsys.readouterr().out == shown
