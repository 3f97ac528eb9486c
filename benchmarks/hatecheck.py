"""Audit detectors on HateCheck, which none of them trained on, beside the fine-tuned peer.

It needs `benchmarks.quality` and `benchmarks.peers.quality fine-tuned` for the same sets.

python -m benchmarks.hatecheck [SET ...]
"""

import pickle
import sys
from copy import copy

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.common import AUDITED, DATA, RESULTS, load, macro_f1, markdown
from benchmarks.detector import peer_predictions
from benchmarks.quality import path_of
from skthreat.evaluation import audit

CASES = pd.read_csv(DATA / "hatecheck" / "test.csv")
HATEFUL = CASES["label"].to_numpy() == 1
ONLY_NAMING = CASES["functionality"].isin(["ident_neutral_nh", "ident_pos_nh"]).to_numpy()


def peer(name, threat):
    """Return its test predictions and the cases that it flags."""
    labels, stored = load(name, "train")[1], dict(np.load(RESULTS / f"fine-tuned.{name}.npz"))
    on_cases = peer_predictions(stored | {"test": stored["hatecheck"]}, labels)
    return peer_predictions(stored, labels), np.isin(on_cases, threat)


def flags_of(model, rows=slice(None)):
    return model.threat_score(CASES["text"][rows]) >= model.threshold_


def at_recall(model, recall):
    """Move the threshold as a user would, which also moves a cascade's band of doubt."""
    model, low, high = copy(model), -6.0, 3.0
    for _ in range(8):
        middle = (low + high) / 2
        reached = flags_of(model.set_params(threshold=expit(middle)), HATEFUL).mean() >= recall
        low, high = (middle, high) if reached else (low, middle)
    return model.set_params(threshold=expit(low))


def report(name):
    truth, detectors = load(name, "test")[1], pickle.loads(path_of(name).read_bytes())
    tested, flagged = peer(name, detectors["fast"].classes_[detectors["fast"].threat_])
    wanted = flagged[HATEFUL].mean()
    systems = {"Fine-tuned": (tested, flagged, flagged[ONLY_NAMING].sum())}
    for profile, model in detectors.items():
        moved = at_recall(model, wanted)
        alarms = f"{flags_of(moved, ONLY_NAMING).sum()}, at a threshold of {moved.threshold:.2f}"
        systems[profile] = model.predict(load(name, "test")[0]), flags_of(model), alarms
    lines = [
        [
            system,
            f"{macro_f1(truth, tested):.1f}",
            f"{100 * flagged[HATEFUL].mean():.0f} %",
            flagged[ONLY_NAMING].sum(),
            at_same_recall,
        ]
        for system, (tested, flagged, at_same_recall) in systems.items()
    ]
    alarms = f"False alarms, of {ONLY_NAMING.sum()}"
    print(markdown([name, "Macro-F1", "Recall", alarms, "At the peer's recall"], lines))

    compared = {system: systems[system][1] for system in ("Fine-tuned", "balanced")}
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
