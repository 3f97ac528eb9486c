"""The base of every timing: our systems and their peers, each given the same new posts."""

import gc
import os
import pickle
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.common import DATA, PEERS_PYTHON, ROOT
from benchmarks.suites._posts import batches, real_posts

PEER = "peer: "
# A trial checks each benchmark on a few posts, and stores the models that it needs.
IS_TRIAL = bool(os.environ.get("SKTHREAT_TRIAL"))


class Case(NamedTuple):
    kind: str
    precision: str


class Race:
    """`ours` and `peers` map a name to a function that takes a `Case` and returns what is timed.

    asv starts a process for each system, input and precision, and calls `setup` before each repeat.
    """

    ours, peers = {}, {}
    inputs = [("tweets", 10_000), ("forum", 1000)]
    precisions = ["auto"]
    posts_a_call = None
    fewest_posts = 8

    param_names = ["system", "posts", "precision"]
    number, repeat, rounds, warmup_time, timeout = 1, 3, 1, 0, 3600

    def __init_subclass__(cls):
        cls.systems = cls.ours | {PEER + name: make for name, make in cls.peers.items()}
        cls.params = [list(cls.systems), cls.inputs, cls.precisions]

    def arguments(self, texts, labels):
        return (texts,)

    def setup(self, system, posts, precision):
        if not hasattr(self, "batches"):
            skip_unless_possible(precision)
            kind, size = posts[0], min(posts[1], self.fewest_posts) if IS_TRIAL else posts[1]
            n_warm_up = max(self.fewest_posts, min(size // 4, 300))
            self.batches = batches(real_posts(kind), n_warm_up, size, self.repeat)
            call = self.systems[system](Case(kind, precision))
            self.runner = call if isinstance(call, InPeersEnvironment) else InThisProcess(call)
            self._stage_next_batch()
            self.runner.run()
        self._stage_next_batch()
        forget_words()
        gc.collect()  # Or the call would pay for the garbage of its set-up.

    def time_call(self, *params):
        gc.enable()  # asv turns it off, which no user does.
        self.runner.run()

    def _stage_next_batch(self):
        batch = next(self.batches)
        step = self.posts_a_call or len(batch)
        parts = (zip(*batch[at : at + step], strict=True) for at in range(0, len(batch), step))
        self.runner.stage([self.arguments(list(X), np.array(y)) for X, y in parts])


class Labelled:
    """The systems take labels too."""

    fewest_posts = 200

    def arguments(self, texts, labels):
        return texts, labels


class InFile:
    """The systems take a CSV file, in the scratch folder that asv runs them in."""

    def arguments(self, texts, labels):
        pd.DataFrame({"text": texts, "label": labels}).to_csv("posts.csv", index_label="id")
        return ("posts.csv",)


class InThisProcess:
    def __init__(self, function):
        self._function = function

    def stage(self, calls):
        self._calls = calls

    def run(self):
        return [self._function(*arguments) for arguments in self._calls]


class InPeersEnvironment:
    """What a function of `benchmarks.peers.timed` returns, in a process that waits to call it."""

    def __init__(self, name, *args):
        if not PEERS_PYTHON.exists():
            raise NotImplementedError("needs .venv-peers")
        self._process = subprocess.Popen(
            [PEERS_PYTHON, "-m", "benchmarks.peers.timed"],
            cwd=ROOT,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._ask((name, args))

    def stage(self, calls):
        self._ask(calls)

    def run(self):
        self._ask("run")

    def _ask(self, message):
        pickle.dump(message, self._process.stdin)
        self._process.stdin.flush()
        if not self._process.stdout.read(1):
            raise RuntimeError("The peer failed. asv's --show-stderr tells why.")


def skip_unless_possible(precision="auto"):
    if not DATA.is_dir():
        raise NotImplementedError("needs the benchmark data in SKTHREAT_DATA")
    if precision in ("bf16", "int8"):
        from skthreat.encoders import resolve_precision

        if resolve_precision(precision) != precision:
            raise NotImplementedError(f"needs a processor with {precision}")


def forget_words():
    """Empty the bounded caches, which hold what has been read. Word lists have unbounded ones."""
    for name, module in list(sys.modules.items()):
        if name.startswith(("skthreat.text.", "skthreat.stories.")):
            for value in vars(module).values():
                if hasattr(value, "cache_info") and value.cache_info().maxsize:
                    value.cache_clear()
