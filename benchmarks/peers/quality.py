"""Train a peer on each set and store its probabilities; sets that are done are skipped.

.venv-peers/bin/python -m benchmarks.peers.quality fine-tuned [SET ...]
"""

import sys
from pkgutil import resolve_name

import numpy as np

from benchmarks.common import AUDITED, RESULTS, SETS, hold_out, load, timed

PEERS = {
    "tfidf": "benchmarks.common:tfidf_baseline",
    "fine-tuned": "benchmarks.peers.fine_tuned:FineTuned",
    "roberta": "benchmarks.peers.fine_tuned:FineTunedRoberta",
    "fasttext": "benchmarks.peers.fast_text:FastText",
    "setfit": "benchmarks.peers.set_fit:SetFit",
}


def run(peer, name):
    texts, labels = load(name, "train")
    train, held = hold_out(labels)
    seconds, model = timed(resolve_name(PEERS[peer])().fit, texts[train], labels[train])
    parts = {"held": texts[held], "test": load(name, "test")[0]}
    if name in AUDITED:
        parts["hatecheck"] = load("hatecheck", "test")[0]
    return {"seconds": seconds} | {part: model.predict_proba(X) for part, X in parts.items()}


def main(peer, *names):
    RESULTS.mkdir(exist_ok=True)
    for name in names or SETS:
        path = RESULTS / f"{peer}.{name}.npz"
        if not path.exists():
            np.savez(path, **run(peer, name))
            print(f"{peer} is done with {name}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
