"""What the `skthreat` command costs, and that it takes the published files.

python -m benchmarks.command_line first MODEL     seconds to the first result, with empty caches
python -m benchmarks.command_line rate MODEL      posts a second, beside the library's own
python -m benchmarks.command_line memory MODEL    peak memory on 200,000 and 2 million rows
python -m benchmarks.command_line cluster MODEL   two workers against one process, and a kill
python -m benchmarks.command_line published       train on each published file, then predict
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from subprocess import DEVNULL, PIPE

import numpy as np
import pandas as pd

from .common import DATA, load, timed

SKTHREAT = [sys.executable, "-m", "skthreat"]
TWEET_SETS = ["offensive", "davidson", "sexism", "racism"]
FLAGS = {"labeled_data": ["--positive", "0,1"], "germeval": ["--label-column", "2"]}
LIBRARY = """
import sys, time, pandas, skthreat
model = skthreat.load(sys.argv[1])
texts = pandas.read_csv(sys.argv[2], keep_default_na=False)["text"].to_numpy(object)
model.predict_proba(texts[:256])
start = time.perf_counter()
model.predict_proba(texts[256:])
print((len(texts) - 256) / (time.perf_counter() - start))
"""
# A child's peak starts at its parent's size, so the parent must be small.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def write_tweets(path, n_rows, distinct=False):
    """Save real tweets with ids. Beyond the sets' own number, they repeat."""
    texts = np.concatenate([load(name, s)[0] for name in TWEET_SETS for s in ["train", "test"]])
    texts = np.random.RandomState(0).permutation(texts)
    for start in range(0, n_rows, len(texts)):
        block = pd.DataFrame({"text": texts[: n_rows - start]})
        if distinct and start:
            block["text"] += f" {start // len(texts)}"
        block.insert(0, "id", block.index + start)
        block.to_csv(path, mode="a" if start else "w", header=not start, index=False)
    return path


def first(model, folder, n_rows=1000):
    posts = write_tweets(folder / "posts.csv", n_rows)
    for run in range(5):
        empty = {name: str(folder / f"empty{run}") for name in ["SKTHREAT_CACHE", "HF_HOME"]}
        start = time.perf_counter()
        command = [*SKTHREAT, "predict", model, posts]
        with subprocess.Popen(command, stdout=PIPE, env=os.environ | empty) as process:
            _, row = process.stdout.readline(), process.stdout.readline()
            print(f"{time.perf_counter() - start:.2f} s" if row else "no result")
            process.kill()
    command = [sys.executable, "-X", "importtime", "-m", "skthreat", "predict", model, posts]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    print("imported:", sorted(imported & {"tensorflow", "keras", "transformers", "openvino"}))


def rate(model, folder, n_rows=200_000):
    """The library gets all posts at once, loaded and warm; the command is timed start to exit."""
    # The encoder skips repeats within one call, which would measure the file and not the code.
    posts = write_tweets(folder / "posts.csv", n_rows, distinct=True)
    library = float(subprocess.check_output([sys.executable, "-c", LIBRARY, model, posts]))
    command = [*SKTHREAT, "predict", model, posts, "-o", folder / "out.csv"]
    ours = n_rows / timed(subprocess.run, command, check=True)[0]
    print(f"library {library:,.0f} posts/s, command {ours:,.0f}: {100 * ours / library:.0f} %")


def memory(model, folder, n_rows=2_000_000):
    for size in [n_rows // 10, n_rows]:
        posts = write_tweets(folder / "posts.csv", size)
        command = [*SKTHREAT, "predict", model, posts, "-fo", folder / "out.csv"]
        peak = int(subprocess.check_output([sys.executable, "-c", PEAK, *command]))
        print(f"{size:,} rows: {peak * (1 if sys.platform == 'darwin' else 1024) / 1e6:.0f} MB")


def cluster(model, folder, n_rows=40_000):
    from tests.cluster import Cluster

    rows = pd.read_csv(write_tweets(folder / "posts.csv", n_rows))
    (folder / "parts").mkdir()
    for number, part in rows.groupby(rows["id"] * 10 // n_rows):
        part.to_parquet(folder / "parts" / f"part.{number}.parquet", index=False)
    command = [*SKTHREAT, "predict", model, folder / "parts", "--batch-size", "2000"]
    seconds, local = timed(subprocess.check_output, command, stderr=DEVNULL)
    print(f"one process: {seconds:.1f} s")
    with Cluster(folder) as workers:
        workers.add_workers("first", "second")
        command += ["--scheduler", workers.address]
        seconds, output = timed(subprocess.check_output, command, stderr=DEVNULL)
        print(f"two workers: {seconds:.1f} s, same bytes: {output == local}")
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=PIPE, stderr=DEVNULL) as process:
            output = process.stdout.read(len(local) // 2)
            workers.kill("first")
            output += process.stdout.read()
        print(f"one killed: {time.perf_counter() - start:.1f} s, same bytes: {output == local}")


def published(_, folder):
    """Predicts in a network namespace with no interface up, and so needs Linux."""
    model, scored = folder / "model.skthreat", folder / "out.parquet"
    for file in sorted(set((DATA / "published").iterdir()) - {DATA / "published" / "SOURCES.md"}):
        flags = next((flags for name, flags in FLAGS.items() if name in file.name), [])
        print(f"\n{file.name} {' '.join(flags)}", flush=True)
        train = [*SKTHREAT, "train", file, "-fo", model, "--profile", "fast", *flags]
        lines = subprocess.check_output(train, text=True).splitlines()
        print(next(line for line in lines if line.startswith("Macro-F1")), flush=True)
        predict = [*SKTHREAT, "predict", model, file, "-fo", scored]
        subprocess.run(["unshare", "--map-root-user", "--net", *predict], check=True)


if __name__ == "__main__":
    checks = {check.__name__: check for check in [first, rate, memory, cluster, published]}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("check", choices=checks)
    parser.add_argument("model", nargs="?")
    parser.add_argument("--rows", type=int, dest="n_rows", default=argparse.SUPPRESS)
    settings = vars(parser.parse_args())
    with tempfile.TemporaryDirectory() as scratch:
        checks[settings.pop("check")](settings.pop("model"), Path(scratch), **settings)
