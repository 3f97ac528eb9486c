import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

from skthreat import BertClassifier, HybridRNNClassifier
from tests.posts import make_posts

COLUMNS = ["post", "neighbour_1", "neighbour_2"]


def table_told_by_neighbours(seed):
    """Every post is the same; only its neighbours tell the class."""
    posts, labels = make_posts(160, seed=seed)
    rows = [
        ["we saw this", post, posts[row - 2] if row % 3 else ""] for row, post in enumerate(posts)
    ]
    return pd.DataFrame(rows, columns=COLUMNS), labels


@pytest.fixture(scope="module")
def hybrid(tiny_model):
    model = HybridRNNClassifier(
        units=(12, 8), word_vectors=tiny_model, epochs=25, learning_rate=0.01, random_state=0
    )
    return model.fit(*table_told_by_neighbours(0))


def test_kept_vectors_equal_encoding_every_neighbour_directly(hybrid):
    table = pd.concat([table_told_by_neighbours(seed)[0][:4] for seed in (0, 1)])
    table.iloc[0, 1:] = ""
    network, expected = hybrid.model_, []
    for row in table.to_numpy():
        tokens = hybrid.words_.tokenize([text for text in row if text])
        post, *neighbours = (network.encoder(np.array([ids]))[0] for ids in tokens)
        context = np.max(neighbours, axis=0) if neighbours else np.zeros_like(post)
        expected.append(softmax(network.head(np.r_[post, context][np.newaxis])[0]))
    assert_allclose(hybrid.predict_proba(table), expected, atol=1e-5)


def test_the_bilstm_equals_keras_own_with_summed_directions(hybrid):
    import keras

    encoder = hybrid.model_.encoder
    ids = np.array([[5, 9, 21, 7, -1, -1], [8, 6, 7, 22, 10, 11]])
    steps = encoder.words(ids[:1, :4])
    for forward, backward in zip(
        encoder.stacks[0].forward, encoder.stacks[0].backward, strict=True
    ):
        both = keras.layers.Bidirectional(
            keras.layers.LSTM(forward.units, return_sequences=True), "sum"
        )
        both.build(steps.shape)
        both.set_weights(forward.get_weights() + backward.get_weights())
        steps = both(steps)
    assert_allclose(encoder(ids)[0, :8], np.max(steps[0], axis=0), atol=1e-5)


def test_neighbours_inform_the_hybrid_and_no_post_is_stored(hybrid):
    assert hybrid.score(*table_told_by_neighbours(1)) > 0.7
    assert make_posts(160)[0][0].encode() not in pickle.dumps(hybrid)


def test_neighbours_inform_bert(tiny_model):
    model = BertClassifier(model=tiny_model, epochs=20, learning_rate=0.01, random_state=0)
    assert model.fit(*table_told_by_neighbours(0)).score(*table_told_by_neighbours(1)) > 0.7


def test_an_unknown_encoder_is_refused():
    with pytest.raises(ValueError, match="one or more of"):
        HybridRNNClassifier(encoders=["gru", "cnn"]).fit(*make_posts())
