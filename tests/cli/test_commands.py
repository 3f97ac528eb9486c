import io
import json
import pickle
import re
import shlex
import sys
from pathlib import Path

import pandas as pd
import pytest

from skthreat import BertClassifier, load, read_manifest, save
from skthreat.cli._main import _parse
from skthreat.scoring import PostScorer
from tests.checkpoints import write_checkpoint

HOSTILE = "\x1b]0;title\x07\x9b2J\u202e"


def drives_a_terminal(text):
    return not text.replace("\n", "").isprintable()


def test_predict_reads_a_pipe_and_prints_only_csv(run, model_file, monkeypatch):
    posts = ["Attackers exploit a flaw", "=1+1 is lunch"]
    piped = io.BufferedReader(io.BytesIO("\n".join(posts).encode()))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(piped))
    status, out, err = run("predict", model_file, "-")
    scored = pd.read_csv(io.StringIO(out))
    assert scored["text"].tolist() == [posts[0], f"'{posts[1]}"]
    assert scored["score"].tolist() == pytest.approx(load(model_file).threat_score(posts))
    assert (status, err.startswith("Scored 2 posts")) == (0, True)


def test_the_reading_flags_reach_the_reader(run, model_file):
    Path("odd.dat").write_bytes("text~café\n2~thé\n3~a~b\n4~lait\n".encode("cp1252"))
    flags = "--format csv --separator ~ --encoding cp1252 --no-header --text-column 2 --skip-broken"
    _, out, err = run("predict", model_file, "odd.dat", *flags.split())
    assert pd.read_csv(io.StringIO(out))["column_2"].tolist() == ["café", "thé", "lait"]
    assert "warning: odd.dat: broken lines left out: 1" in err


def test_a_published_classifier_stands_for_a_model(run, sample, tmp_path):
    folder = write_checkpoint(tmp_path / "published", labels=["a", "b", "c"])
    flags = "-o", "out.csv", "--positive=a,c", "--raw"
    assert run("predict", f"hf:{folder}", "posts.csv", *flags).status == 0
    published = BertClassifier.from_pretrained(folder, pos_label=["a", "c"], precision="auto")
    expected = 1 - published.predict_proba(sample["text"])[:, 1]
    assert pd.read_csv("out.csv")["score"].tolist() == pytest.approx(expected, abs=1e-5)
    assert re.search("Classes +a, b, c", run("info", f"hf:{folder}").out)

    save(published, "light", frozen_weights=False)
    assert "weights left out" in run("info", "light").out
    assert run("predict", "light", "posts.csv").status == 1
    assert run("predict", "light", "posts.csv", "--encoder-folder", folder).status == 0


def test_info_shows_the_manifest(run, model_file):
    out = run("info", model_file).out
    assert re.search(f"Threshold +{load(model_file).threshold_:.3f}", out)
    assert re.search("Holds training text +no whole posts", out)
    assert json.loads(run("info", model_file, "--json").out) == read_manifest(model_file)


def test_a_files_text_never_drives_the_terminal(run, sample, monkeypatch):
    labels = sample["label"].replace("ok", f"ok{HOSTILE}")
    sample.assign(text=sample["text"] + HOSTILE, label=labels).to_csv("posts.csv", index=False)
    assert HOSTILE in pd.read_csv("posts.csv")["text"][0]
    shown = [run("train", "posts.csv", "-o", "model", "--profile", "fast", "--positive", "threat")]
    assert HOSTILE in run("predict", "model", "posts.csv").out  # A pipe gets the exact text.
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    shown += [run("predict", "model", "posts.csv"), run("info", "model")]
    shown += [run("info", HOSTILE), run("info", "model", HOSTILE)]
    for _, out, err in shown:
        assert r"\x1b]0;title" in out + err
        assert not drives_a_terminal(out + err)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("predict absent posts.csv", "There is no model file absent"),
        ("predict posts.csv MODEL", "posts.csv"),
        ("predict pickled posts.csv", "pickle"),
        ("info pickled", "pickle"),
        ("predict hf: posts.csv", "needs a classifier's name"),
        ("predict MODEL posts.csv absent.csv", "absent.csv: No such file"),
        ("predict MODEL posts.csv -o out.xlsx", "End it in one of"),
        ("predict MODEL posts.csv -o posts.csv -f", "also an input"),
        ("predict MODEL posts.csv --threshold 80", "--threshold is a score from 0 to 1"),
        ("predict MODEL posts.csv --batch-size 0", "--batch-size must be at least 1"),
        ("predict MODEL posts.csv --format xml", "--format is one of"),
        ("predict MODEL posts.csv --scheduler nonsense://", "No Dask scheduler"),
        ("predict MODEL", "required: FILE"),
        ("score", "invalid choice"),
    ],
)
def test_a_mistake_gets_a_message_and_no_output(run, model_file, command, message):
    Path("pickled").write_bytes(pickle.dumps([1]))
    status, out, err = run(*[model_file if word == "MODEL" else word for word in command.split()])
    assert status in (1, 2)
    assert re.match(f"skthreat[a-z ]*: error: .*{message}", err)
    assert (out, sorted(path.name for path in Path().iterdir())) == ("", ["pickled", "posts.csv"])


def test_a_bug_keeps_its_traceback(run, model_file, monkeypatch):
    monkeypatch.setattr(PostScorer, "__call__", lambda *_: {}[HOSTILE])
    status, _, err = run("predict", model_file, "posts.csv")
    assert (status, err.startswith("Traceback"), drives_a_terminal(err)) == (1, True, False)


@pytest.mark.parametrize("command", [[], ["train"], ["predict"], ["info"], ["demo"]])
def test_the_examples_in_the_help_parse(run, command):
    status, out, _ = run(*command, "--help")
    examples = re.findall(r"\bskthreat ((?:train|predict|info|demo).*)", out.split("examples:")[1])
    assert (status, bool(examples)) == (0, True)
    for words in map(shlex.split, examples):
        assert _parse(words).run.__module__.endswith(words[0])


def test_the_demo_leads_with_the_ready_made_detectors(run, sample):
    status, out, _ = run("demo")
    parts = [part.splitlines() for part in out.split("\n\n")[:3]]
    assert (status, parts[0][0], parts[1][0]) == (0, "ready:threats", "ready:abuse")
    threats, abuse, own = ([line.split()[1] for line in part[1:]] for part in parts)
    assert threats == ["threat"] * 3 + ["ok"] * 3
    assert [label == "none" for label in abuse] == [False, False, True, True]
    assert (own[0], own[-1]) == ("threat", "ok")
    assert not any(post in out for post in sample["text"])
