"""What neighbours cost the hybrid network, and its training beside a plain Keras `fit`.

python -m benchmarks.rnn_speed [SET]
"""

import sys
import time

import keras
import numpy as np

from benchmarks.common import best_rate, load, timed
from benchmarks.peers import plain_keras
from skthreat import make_neighbour_rnn

N_POSTS = 3000


def last_epoch_seconds(model, texts, labels):
    """From the end of one epoch's steps to the next's, so that tracing does not count."""
    ends, finalize = [], keras.optimizers.Adam.finalize_variable_values
    keras.optimizers.Adam.finalize_variable_values = lambda *args: (
        finalize(*args),
        ends.append(time.perf_counter()),
    )
    model.set_params(validation_fraction=0, classify__patience=None, classify__epochs=3)
    model.fit(texts, labels)
    keras.optimizers.Adam.finalize_variable_values = finalize
    return ends[-1] - ends[-2]


def main(name="insults"):
    texts, labels = (column[:N_POSTS] for column in load(name, "train"))
    epochs, rates = {}, {}
    for k in (32, 0):
        model = make_neighbour_rnn(k, random_state=0)
        epochs[k] = last_epoch_seconds(model, texts, labels)
        rates[k] = best_rate(model.predict, load(name, "test")[0])
        print(f"{k} neighbours: epoch {epochs[k]:.1f} s, {rates[k]:.0f} posts/s", flush=True)
    print(f"32 cost {epochs[32] / epochs[0]:.2f}x an epoch, {rates[0] / rates[32]:.2f}x to predict")

    classifier = model["classify"]
    tokens = classifier.words_.tokenize(model["clean"].transform(texts))
    tokens = [ids[: classifier.max_length] for ids in tokens]
    padded = keras.utils.pad_sequences(tokens, padding="post")
    used, padded = np.unique(padded, return_inverse=True)
    plain, size = plain_keras.rnn(len(used), padded.shape[1]), classifier.batch_size
    plain.fit(padded[: 2 * size + 1], labels[: 2 * size + 1], size, verbose=0)
    seconds = timed(plain.fit, padded, labels, size, verbose=0)[0]
    print(
        f"plain Keras, {padded.shape[1]} tokens: epoch {seconds:.1f} s, {seconds / epochs[0]:.1f}x"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
