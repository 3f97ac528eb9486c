"""The three systems at their smallest, fitted on invented posts."""

import numpy as np

from skthreat import make_detector, make_id_bert_bitcn, make_neighbour_rnn
from tests.posts import make_posts

NAMES = ("detector", "id-bert-bitcn", "neighbour-rnn")
NEW_POSTS = [*make_posts(6, seed=1)[0], "", "Y0u F00L @sam https://example.com", "nice " * 150]


def labelled_posts(n_posts=80):
    posts, codes = make_posts(n_posts)
    return posts, np.array(["ok", "abuse"])[codes]


def fit_system(name, checkpoint):
    """Compute in float32, so that the probabilities hold on any processor."""
    settings = {"pos_label": "abuse", "random_state": 0}
    if name == "detector":
        # Every post then reaches the encoder; the default profile has the same parts.
        system = make_detector("accurate", model=checkpoint, **settings).set_params(
            classify__accurate__epochs=1, classify__accurate__precision="fp32"
        )
    elif name == "id-bert-bitcn":
        system = make_id_bert_bitcn(**settings).set_params(
            features__bert__model=checkpoint,
            features__bert__precision="fp32",
            features__bert__cache=False,
            features__idcnn__word_vectors=None,
            features__idcnn__filters=4,
            features__idcnn__dilations=(1,),
            features__idcnn__repeats=1,
            features__idcnn__epochs=1,
            select__n_rounds=1,
            classify__filters=2,
            classify__dilations=(1,),
            classify__epochs=1,
        )
    else:
        system = make_neighbour_rnn(2, **settings).set_params(
            classify__word_vectors=None,
            classify__encoders="gru",
            classify__units=(4,),
            classify__epochs=1,
        )
    return system.set_params(validation_fraction=0.4).fit(*labelled_posts())
