"""A forked child has its parent's objects, but none of their threads."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")

PROGRAM = """
import json, os, signal, sys, threading, warnings
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from skthreat import BertEmbedder, BiTCNClassifier, load, save

def in_child(name, task):
    if not (child := os.fork()):
        signal.alarm(30)
        try:
            result = task()
        except RuntimeError as error:
            result = str(error)
        print(json.dumps([name, result]), flush=True)
        if name.startswith("exit"):
            sys.exit()  # As a server's worker does, which runs every destructor.
        os._exit(0)
    return os.waitpid(child, 0)[1]

def check(name, task):
    if status := in_child(name, task):
        print(json.dumps([name, f"status {status}"]), flush=True)

def scores(model):
    return model.predict_proba(posts).tolist()

def embed(length, cache):
    embedder = BertEmbedder(model=folder, max_length=length, cache=cache)
    return embedder.fit_transform(posts).tolist()

def keep_embedding():
    while not done.is_set():
        embedder.transform([f"the fool {os.urandom(4).hex()}" for _ in range(200)])

folder, path = sys.argv[1:]
posts, labels = ["the fool " * n + "a" for n in range(20)], [0, 1] * 10
model = make_pipeline(BertEmbedder(model=folder, cache=False), LogisticRegression())
save(model.fit(posts, labels), path)
print(json.dumps(["parent", scores(model)]), flush=True)
check("inherited", lambda: scores(model))
check("loaded anew", lambda: scores(load(path)))
check("exit", lambda: scores(model))
check("grandchild", lambda: [scores(model), in_child("below", lambda: scores(model))][0])

embedder, done = BertEmbedder(model=folder).fit(posts), threading.Event()
thread = threading.Thread(target=keep_embedding)
thread.start()
for length in range(8, 12):
    check(f"busy {length}", lambda: embed(length, True) == embed(length, False))
done.set()
thread.join()
print(json.dumps(["parent afterwards", scores(model)]), flush=True)

numbers = np.random.RandomState(0).rand(20, 8)
network = BiTCNClassifier(epochs=1).fit(numbers, labels)
network.predict(numbers)
check("network predicts", lambda: network.predict(numbers).tolist())
check("network trains", lambda: BiTCNClassifier(epochs=1).fit(numbers, labels) and None)
check("exit after training", lambda: scores(model))
"""

IMPORTS_ONLY = """
import os, signal
import numpy as np
from skthreat import BiTCNClassifier

if not (child := os.fork()):
    signal.alarm(90)
    BiTCNClassifier(epochs=1).fit(np.random.RandomState(0).rand(20, 8), [0, 1] * 10)
    os._exit(0)
print(os.waitpid(child, 0)[1])
"""


def output_of(*arguments):
    # With this setting, the tokenizers' own guard against a fork is off.
    environment = os.environ | {"TOKENIZERS_PARALLELISM": "true"}
    command = [sys.executable, "-c", *map(str, arguments)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=environment, start_new_session=True
    ) as process:
        try:
            return process.communicate(timeout=240)[0]
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture(scope="module")
def results(tiny_model, tmp_path_factory):
    lines = output_of(PROGRAM, tiny_model, tmp_path_factory.mktemp("fork") / "model.skthreat")
    return dict(map(json.loads, lines.splitlines()))


@pytest.mark.parametrize(
    "case",
    ["inherited", "loaded anew", "exit", "below", "parent afterwards", "exit after training"],
)
def test_a_child_gives_the_scores_of_its_parent(results, case):
    assert len({score for _, score in results["parent"]}) > 1
    assert results[case] == results["parent"]


def test_a_child_works_though_another_thread_was_encoding(results):
    assert [results[f"busy {length}"] for length in range(8, 12)] == [True] * 4


@pytest.mark.parametrize("case", ["network predicts", "network trains"])
def test_tensorflow_after_a_fork_is_an_error_that_names_the_cure(results, case):
    assert "spawn" in results[case]


def test_a_child_may_train_if_its_parent_has_only_imported_tensorflow():
    assert output_of(IMPORTS_ONLY).split() == ["0"]
