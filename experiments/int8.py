"""What predicting in 8 bits changes. It needs `experiments.quality`.

python -m experiments.int8
"""

import pickle

import numpy as np

from benchmarks.common import SETS, load, macro_f1, markdown
from experiments.few_labels import drawn
from experiments.quality import path_of
from skthreat import BertClassifier

TESTED = 1500


def fine_tuned(name):
    detector = pickle.loads(path_of(name).read_bytes())["balanced"]
    texts, labels = drawn(*load(name, "test"), TESTED, 0)
    return detector[-1].accurate_, detector[0].transform(texts), labels


def published(name):
    model = BertClassifier.from_pretrained("unitary/toxic-bert")
    return model, *drawn(*load(name, "test"), TESTED, 0)


def compare(model, texts, labels):
    """Return the macro-F1 without and with int8, and the mean and greatest change in a score."""
    both = [model.set_params(precision=p).predict_proba(texts) for p in ("auto", "int8")]
    decided = [p[:, 0] >= 0.5 if model.multi_label_ else model.classes_[p.argmax(1)] for p in both]
    changes = np.abs(np.subtract(*both)).max(axis=1)
    return [*(macro_f1(labels, found) for found in decided), changes.mean(), changes.max()]


def main():
    rows = {name: compare(*fine_tuned(name)) for name in SETS}
    rows["mean"] = np.mean(list(rows.values()), axis=0)
    rows["toxic-bert, on offensive"] = compare(*published("offensive"))
    lines = [[name, *(f"{x:.3f}" for x in row)] for name, row in rows.items()]
    print(markdown(["", "Macro-F1", "In int8", "Mean change", "Greatest change"], lines))


if __name__ == "__main__":
    main()
