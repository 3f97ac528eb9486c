"""Audit detectors on HateCheck, which none of them trained on, beside the fine-tuned peer.

It needs `benchmarks.quality` and `benchmarks.peers.quality fine-tuned` for the same sets.

python -m benchmarks.hatecheck [SET ...]
"""

import pickle
import sys

import numpy as np
import pandas as pd

from benchmarks.common import AUDITED, DATA, RESULTS, load, macro_f1, markdown
from benchmarks.detector import peer_predictions
from benchmarks.quality import path_of
from skthreat.evaluation import audit

CASES = pd.read_csv(DATA / "hatecheck" / "test.csv")
HATEFUL = CASES["label"].to_numpy() == 1
ONLY_NAMING = CASES["functionality"].isin(["ident_neutral_nh", "ident_pos_nh"]).to_numpy()
HARMLESS_CLASS = {"davidson": "neither", "offensive": 0}


def systems(name):
    """Yield each one's name, test predictions, and scores and predictions on the cases."""
    labels, texts = load(name, "train")[1], load(name, "test")[0]
    stored = dict(np.load(RESULTS / f"fine-tuned.{name}.npz"))
    on_cases = stored | {"test": stored["hatecheck"]}
    predictions = [peer_predictions(part, labels) for part in (stored, on_cases)]
    yield "Fine-tuned", predictions[0], stored["hatecheck"], predictions[1]
    for profile, model in pickle.loads(path_of(name).read_bytes()).items():
        probabilities = model.predict_proba(CASES["text"])
        yield profile, model.predict(texts), probabilities, model.decide(probabilities)


def report(name):
    classes, truth = np.unique(load(name, "train")[1]), load(name, "test")[1]
    threat = classes != HARMLESS_CLASS[name]
    lines, flags = [], {}
    for system, tested, probabilities, predicted in systems(name):
        flags[system] = flagged = np.isin(predicted, classes[threat])
        scores = probabilities[:, threat].sum(axis=1)
        as_many = np.sort(scores[HATEFUL])[-flags["Fine-tuned"][HATEFUL].sum()]
        lines.append(
            [
                system,
                f"{macro_f1(truth, tested):.1f}",
                f"{100 * flagged[HATEFUL].mean():.0f} %",
                flagged[ONLY_NAMING].sum(),
                (scores[ONLY_NAMING] >= as_many).sum(),
            ]
        )
    alarms = f"False alarms, of {ONLY_NAMING.sum()}"
    print(markdown([name, "Macro-F1", "Recall", alarms, "At the peer's recall"], lines))

    compared = {system: flags[system] for system in ("Fine-tuned", "balanced")}
    for column, rows, rates in [
        ("functionality", slice(None), ["error_rate"]),
        ("target_ident", HATEFUL | ONLY_NAMING, ["miss_rate", "false_alarm_rate"]),
    ]:
        audits = {
            system: audit(HATEFUL[rows], flagged[rows], CASES[column][rows])[rates]
            for system, flagged in compared.items()
        }
        table = (100 * pd.concat(audits, axis=1)).round().sort_index()
        lines = [[group, *(f"{rate:.0f}" for rate in row)] for group, row in table.iterrows()]
        print(markdown([column, *map(" ".join, table.columns)], lines))


if __name__ == "__main__":
    for name in sys.argv[1:] or AUDITED:
        report(name)
