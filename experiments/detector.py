"""The detector's profiles beside their peers: quality and calibration.

Run `experiments.quality` and `benchmarks.peers.quality` first; `make quality` does all three.

python -m experiments.detector
"""

import pickle

import numpy as np
import pandas as pd

from benchmarks.common import RESULTS, SETS, hold_out, load, macro_f1
from experiments.quality import path_of
from skthreat.decision import Calibrator, DecisionRule, Target

PEERS = ["tfidf", "fasttext", "setfit", "fine-tuned", "roberta"]
WITH_EVERY_PEER = ["insults", "sexism"]


def peer_predictions(stored, labels):
    """Tune the peer's threshold on its held-out rows, with the very code that tunes ours."""
    held = labels[hold_out(labels)[1]]
    target, truth = Target.read(held, len(held))
    logits = {
        part: np.log(np.maximum(stored[part], 1e-12), dtype=float) for part in ("held", "test")
    }
    calibrator = Calibrator.fit(target, [logits["held"]], truth)
    found = {part: target.probabilities(calibrator([values])) for part, values in logits.items()}
    return DecisionRule.tuned(target, found["held"], truth.sum(axis=2)).decide(found["test"])


def calibration_error(probabilities, classes, labels):
    """The mean gap between confidence and accuracy of the likeliest class, over 10 bins."""
    confidence = probabilities.max(axis=1)
    gaps = confidence - (classes[probabilities.argmax(axis=1)] == labels)
    return np.abs(np.bincount(np.minimum(10 * confidence, 9).astype(int), gaps)).sum() / len(gaps)


def measure():
    rows = []
    for name in SETS:
        (texts, labels), train_labels = load(name, "test"), load(name, "train")[1]
        for profile, model in pickle.loads(path_of(name).read_bytes()).items():
            probabilities = model.predict_proba(texts)
            row = {"system": profile, "set": name}
            row["f1"] = macro_f1(labels, model.decide(probabilities))
            row["ece"] = calibration_error(probabilities, model.classes_, labels)
            if profile == "balanced":
                row["sent"] = model[-1].sends_on(model[0].transform(texts)).mean()
            rows.append(row)
        for peer in PEERS:
            if (path := RESULTS / f"{peer}.{name}.npz").exists():
                score = macro_f1(labels, peer_predictions(np.load(path), train_labels))
                rows.append({"system": peer, "set": name, "f1": score})
    return pd.DataFrame(rows)


def summarise(table, sets):
    groups = table[table["set"].isin(sets)].groupby("system", sort=False)
    return groups[["f1", "ece", "sent"]].mean()[groups.size() == len(sets)]


def main():
    table = measure()
    table.to_csv(RESULTS / "detector.csv")
    for column in ("f1", "sent"):
        print(table.pivot_table(column, "system", "set", sort=False).round(2).to_string(), "\n")
    for sets in (SETS, WITH_EVERY_PEER):
        print(", ".join(sets), summarise(table, sets).round(3).to_string(), sep="\n", end="\n\n")


if __name__ == "__main__":
    main()
