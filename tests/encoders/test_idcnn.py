import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

from skthreat import IDCNNEncoder
from tests.posts import make_posts


@pytest.fixture(scope="module")
def encoder(tiny_model):
    encoder = IDCNNEncoder(word_vectors=tiny_model, epochs=4, max_length=64, random_state=0)
    return encoder.fit(*make_posts(200))


def convolve(states, kernel, bias, dilation):
    padded = np.pad(states, ((dilation, dilation), (0, 0)))
    taps = (padded[tap * dilation :][: len(states)] @ kernel[tap] for tap in range(3))
    return np.maximum(sum(taps) + bias, 0)


def test_repeats_share_weights_and_padding_changes_nothing(encoder):
    """The reference has no padding, no batch, and one set of weights for all four repeats."""
    entry, *block = zip(encoder.weights_[::2], encoder.weights_[1::2], strict=True)
    assert [kernel.shape for kernel, _ in block] == [(3, 128, 128)] * 3
    posts = ["fool", *make_posts(40, seed=1)[0], "the nice " * 30]
    expected = []
    for tokens in encoder.words_.tokenize(posts):
        states = convolve(encoder.words_.table[tokens], *entry, 1)
        for weights, dilation in 4 * list(zip(block, (1, 2, 3), strict=True)):
            states = convolve(states, *weights, dilation)
        expected.append(states.max(axis=0))
    features = encoder.transform(posts)
    assert features.dtype == np.float32
    assert_allclose(features, expected, atol=1e-4)


def test_features_separate_the_classes_even_at_the_end_of_a_long_post(encoder):
    posts, labels = make_posts(200)
    classifier = LogisticRegression().fit(encoder.transform(posts), labels)
    new_posts, new_labels = make_posts(50, seed=2)
    assert classifier.score(encoder.transform(new_posts), new_labels) > 0.95
    filler = "we saw that again today " * 100
    scores = classifier.decision_function(encoder.transform([filler + "fool", filler + "nice"]))
    assert scores[0] > scores[1] + 1
