import numpy as np
import pytest
from sklearn.base import clone

from skthreat import BertClassifier, DetectorPipeline, HybridRNNClassifier, NgramClassifier
from tests.posts import make_posts

CLASSIFIERS = {
    "ngram": NgramClassifier(),
    "bert": BertClassifier(epochs=3, n_layers=1, learning_rate=1e-3, random_state=0),
    "rnn": HybridRNNClassifier(
        encoders="gru", units=(16,), word_vectors=None, epochs=6, learning_rate=0.01, random_state=0
    ),
}


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_abuse_at_either_end_of_a_long_post_is_found(name):
    """The threat is the commonest class and the first, so only `pos_label` can point to it."""
    posts, codes = make_posts(201)
    posts = [post.replace("nice", "").replace("thanks", "").replace("lunch", "") for post in posts]
    posts, codes = [*posts, "a fool", "an idiot"], [*codes, 1, 1]
    classifier = clone(CLASSIFIERS[name]).set_params(max_length=12)
    model = DetectorPipeline([("classify", classifier)], pos_label="abuse")
    model.fit(posts, np.array(["ok", "abuse"])[codes])
    filler, abuse = "we saw that again today with this " * 100, " idiot fool loser idiot "
    assert model.predict([filler + abuse, abuse + filler, filler]).tolist() == [
        "abuse",
        "abuse",
        "ok",
    ]
