"""What only a process of its own can show."""

import signal
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import pytest

from skthreat import BertClassifier, save
from tests.checkpoints import write_checkpoint

SKTHREAT = [sys.executable, "-m", "skthreat"]


def watch(*arguments):
    """Return the packages that a command imports, and its attempts to use the network."""
    code = f"""
import sys
events = []
watched = ("socket.connect", "socket.getaddrinfo", "socket.sendto")
sys.addaudithook(lambda event, _: event in watched and events.append(event))
from skthreat.cli import main
try:
    sys.exit(main({list(arguments)!r}))
finally:
    print(*events, *sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    return set(done.stdout.splitlines()[-1].split())


def test_help_and_info_import_nothing_heavy(model_file):
    for command in [["train", "--help"], ["info", model_file]]:
        assert not watch(*command) & {"numpy", "pandas", "sklearn"}


def test_predict_needs_no_tensorflow_cache_or_network(tmp_path, monkeypatch):
    folder = write_checkpoint(tmp_path / "published", labels=["ok", "threat"])
    save(BertClassifier.from_pretrained(folder), "model")
    folder.rename("gone")
    for name in ["SKTHREAT_CACHE", "HF_HOME"]:
        monkeypatch.setenv(name, str(tmp_path / "empty"))
    used = watch("predict", "model", "posts.csv", "-o", "out.csv")
    assert "openvino" in used
    assert not used & {"tensorflow", "keras", "transformers", "distributed"}
    assert not [event for event in used if event.startswith("socket.")]


def test_a_closed_pipe_ends_it_silently(model_file, sample):
    sample.sample(20_000, replace=True, random_state=0).to_csv("posts.csv")
    command = [*SKTHREAT, "predict", model_file, "posts.csv"]
    with subprocess.Popen(command, stdout=PIPE, stderr=PIPE) as process:
        assert process.stdout.readline().endswith(b"prediction,score\n")
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize(
    ("number", "message"), [(signal.SIGINT, b"skthreat: interrupted.\n"), (signal.SIGTERM, b"")]
)
def test_an_interrupted_run_leaves_no_file(model_file, number, message):
    with subprocess.Popen(
        [*SKTHREAT, "predict", model_file, "-", "-o", "out.jsonl"],
        stdin=PIPE,
        stderr=PIPE,
        # A test run in the background would hand down an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        # More than a pipe holds, so this returns only once the command is at work.
        process.stdin.write(b"Attackers exploit a flaw\n" * 20_000)
        process.stdin.flush()
        assert list(Path().glob(".out.jsonl*partial"))
        process.send_signal(number)
        assert (process.wait(), process.stderr.read()) == (128 + number, message)
    assert [path.name for path in Path().iterdir()] == ["posts.csv"]
