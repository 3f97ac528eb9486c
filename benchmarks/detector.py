"""The detector's profiles beside their peers: quality, calibration, speed, and a plot.

Run `benchmarks.quality` and `benchmarks.peers.quality` first; `make benchmark` does all three.

python -m benchmarks.detector
"""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.common import (
    MINILM,
    RESULTS,
    SETS,
    hold_out,
    in_peers_environment,
    load,
    macro_f1,
    tfidf_baseline,
    timed,
)
from benchmarks.quality import path_of
from skthreat.decision import Calibrator, DecisionRule, Target
from skthreat.text._normaliser import shared_normaliser

PEERS = ["tfidf", "fasttext", "setfit", "fine-tuned"]
PROFILES = ["fast", "balanced", "accurate"]
TWEETS = ["sexism", "racism", "offensive", "davidson"]
PLOTTED = ["insults", "sexism"]
PLOT = Path(__file__).parents[1] / "docs" / "quality-and-speed.png"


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
    tests = {name: load(name, "test") for name in SETS}
    for name, (texts, labels) in tests.items():
        train = load(name, "train")
        for profile, model in pickle.loads(path_of(name).read_bytes()).items():
            # Loading and compiling do not count, but neither may the cleaner's memory of words.
            model.predict(train[0][:300])
            shared_normaliser.cache_clear()
            seconds, probabilities = timed(model.predict_proba, texts)
            row = {"system": profile, "set": name, "posts": len(texts), "seconds": seconds}
            row["f1"] = macro_f1(labels, model.decide(probabilities))
            row["ece"] = calibration_error(probabilities, model.classes_, labels)
            if profile == "balanced":
                row["sent"] = model[-1].sends_on(model[0].transform(texts)).mean()
            rows.append(row)
        # The baseline's speed hardly depends on the size of its training set.
        few = [column[:2000] for column in train]
        seconds = {"tfidf": timed(tfidf_baseline().fit(*few).predict, texts)[0]}
        if name in PLOTTED:
            seconds["fasttext"] = len(texts) / in_peers_environment("fast_text:rate", *train, texts)
        for peer in PEERS:
            if (path := RESULTS / f"{peer}.{name}.npz").exists():
                score = macro_f1(labels, peer_predictions(np.load(path), train[1]))
                row = {"system": peer, "set": name, "posts": len(texts), "f1": score}
                rows.append(row | {"seconds": seconds.get(peer)})
    table = pd.DataFrame(rows)

    # SetFit and the fine-tuned peer both predict with MiniLM, here at its fastest.
    batches = [list(texts) for texts, _ in tests.values()]
    rates = dict(
        zip(
            SETS,
            in_peers_environment("encoders:embedding_rates", MINILM, batches, True),
            strict=True,
        )
    )
    on_minilm = table["system"].isin(["setfit", "fine-tuned"])
    table.loc[on_minilm, "seconds"] = table["posts"] / table["set"].map(rates)
    return table


def summarise(table, sets):
    groups = table[table["set"].isin(sets)].groupby("system", sort=False)
    summary = groups[["f1", "ece", "sent"]].mean()
    summary["posts/s"] = groups["posts"].sum() / groups["seconds"].sum(skipna=False)
    return summary[groups.size() == len(sets)]


def plot(summary):
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    names = {"tfidf": "TF-IDF", "fasttext": "fastText", "setfit": "SetFit"}
    names["fine-tuned"] = "fine-tuned MiniLM"
    ours, peers = summary.loc[PROFILES], summary.drop(PROFILES)
    axes.plot(ours["posts/s"], ours["f1"], "o-", label="make_detector")
    axes.plot(peers["posts/s"], peers["f1"], "s", color="grey", label="peers")
    for system, row in summary.iterrows():
        place = row["posts/s"], row["f1"]
        axes.annotate(
            names.get(system, system), place, (0, 7), textcoords="offset points", ha="center"
        )
    axes.set(xscale="log", xlabel="posts per second, on two cores")
    axes.set(ylabel=f"mean test macro-F1 on {' and '.join(PLOTTED)}")
    axes.margins(0.16)
    axes.legend(loc="upper right")
    figure.savefig(PLOT, dpi=110)


def main():
    table = measure()
    table.to_csv(RESULTS / "detector.csv")
    for column in ("f1", "sent"):
        print(table.pivot_table(column, "system", "set", sort=False).round(2).to_string(), "\n")
    for sets in (SETS, TWEETS, PLOTTED):
        print(", ".join(sets), summarise(table, sets).round(3).to_string(), sep="\n", end="\n\n")
    plot(summarise(table, PLOTTED))


if __name__ == "__main__":
    main()
