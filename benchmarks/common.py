"""The benchmark data, the TF-IDF baseline and a stopwatch, for every script and asv suite."""

import os
import pickle
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline, make_union

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("SKTHREAT_DATA", ROOT.parent / "shared" / "data"))
RESULTS = Path(__file__).parent / "results"
PEERS_PYTHON = ROOT / ".venv-peers" / "bin" / "python"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
ROBERTA = "FacebookAI/roberta-base"
MODERNBERT = "answerdotai/ModernBERT-base"
SETS = ["exchange", "hacker", "insults", "sexism", "racism", "offensive", "davidson", "german"]
AUDITED = ["davidson", "offensive"]


def load(name, split):
    """Return the texts and labels of one split, "train" or "test"."""
    table = pd.read_csv(DATA / name / f"{split}.csv", keep_default_na=False)
    return table["text"].to_numpy(dtype=object), table["label"].to_numpy()


def tfidf_baseline():
    settings = {"min_df": 2, "sublinear_tf": True}
    return make_pipeline(
        make_union(
            TfidfVectorizer(ngram_range=(1, 2), **settings),
            TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), **settings),
        ),
        LogisticRegression(C=3, class_weight="balanced", max_iter=1000),
    )


def macro_f1(truth, predicted):
    return 100 * f1_score(truth, predicted, average="macro")


def cosines(first, second):
    return (first * second).sum(1) / np.linalg.norm(first, axis=1) / np.linalg.norm(second, axis=1)


def timed(function, *args, **kwargs):
    """Return the seconds that a call takes, and its result."""
    start = time.perf_counter()
    result = function(*args, **kwargs)
    return time.perf_counter() - start, result


def hold_out(labels, seed=0):
    """Return the rows that a peer trains on, and the tenth on which its threshold is tuned."""
    rows = np.arange(len(labels))
    return train_test_split(rows, test_size=0.1, stratify=labels, random_state=seed)


def in_peers_environment(function, *args):
    """Call "module:function" of `benchmarks.peers` in the environment that has torch."""
    command = [PEERS_PYTHON, "-m", "benchmarks.peers", function]
    done = subprocess.run(
        command, input=pickle.dumps(args), capture_output=True, check=False, cwd=ROOT
    )
    if done.returncode:
        raise RuntimeError(done.stderr.decode())
    return pickle.loads(done.stdout)


def markdown(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines) + "\n"
