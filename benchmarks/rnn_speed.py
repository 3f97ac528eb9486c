"""What neighbours cost the hybrid network, and its training beside a plain Keras `fit`.

python -m benchmarks.rnn_speed [SET]
"""

import sys
import time

import keras
import numpy as np
from keras import layers

from benchmarks.common import best_rate, load, timed
from skthreat import make_neighbour_rnn

N_POSTS = 3000


def plain_network(n_words, length):
    ids = keras.Input((length,), dtype="int32")
    lstm = gru = layers.Embedding(n_words, 128)(ids)
    for units in (128, 64, 64):
        both_ways = layers.Bidirectional(layers.LSTM(units, return_sequences=True), "sum")
        lstm = both_ways(layers.Dropout(0.25)(lstm))
        gru = layers.GRU(units, return_sequences=True)(layers.Dropout(0.25)(gru))
    hidden = layers.Dropout(0.25)(keras.ops.max(keras.ops.concatenate([lstm, gru], 2), axis=1))
    for units in (128, 64, 32):
        hidden = layers.Dense(units, activation="relu")(hidden)
    network = keras.Model(ids, layers.Dense(2, activation="softmax")(hidden))
    network.compile(keras.optimizers.Adam(global_clipnorm=1.0), "sparse_categorical_crossentropy")
    return network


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
    plain, size = plain_network(len(used), padded.shape[1]), classifier.batch_size
    plain.fit(padded[: 2 * size + 1], labels[: 2 * size + 1], size, verbose=0)
    seconds = timed(plain.fit, padded, labels, size, verbose=0)[0]
    print(
        f"plain Keras, {padded.shape[1]} tokens: epoch {seconds:.1f} s, {seconds / epochs[0]:.1f}x"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
