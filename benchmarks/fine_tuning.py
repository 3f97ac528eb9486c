"""`BertClassifier` at its defaults beside the fine-tuned peer: training time and macro-F1.

python -m benchmarks.fine_tuning [SET]
"""

import sys

from benchmarks.common import hold_out, in_peers_environment, load, macro_f1, timed
from benchmarks.detector import peer_predictions
from skthreat import BertClassifier


def main(name="insults"):
    (texts, labels), (new_texts, new_labels) = load(name, "train"), load(name, "test")
    train, held = hold_out(labels)
    # The same rows as the peer, which does not stop early. TensorFlow's start-up counts.
    model = BertClassifier(patience=None, random_state=0)
    seconds = timed(model.fit, texts[train], labels[train])[0]
    ours = {"held": model.predict_proba(texts[held]), "test": model.predict_proba(new_texts)}
    peer = in_peers_environment("quality:run", "fine-tuned", name)
    for system, result in [("BertClassifier", ours | {"seconds": seconds}), ("peer", peer)]:
        score = macro_f1(new_labels, peer_predictions(result, labels))
        print(f"{system}: {result['seconds']:.0f} s, macro-F1 {score:.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
