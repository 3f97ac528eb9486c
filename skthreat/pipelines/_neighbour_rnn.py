"""The neighbour-aware Bi-LSTM + GRU, the second published system."""

from typing import Any

from .. import classifiers
from ..neighbours import JaccardNeighbourAugmenter
from ..text import RECIPES, TweetCleaner
from ._detector_pipeline import DetectorPipeline

_PAPER = {
    **{f"clean__{name}": value for name, value in RECIPES["porter"].items()},
    "neighbours__n_candidates": 127,
    "classify__word_vectors": None,
    "classify__learning_rate": 0.01,
    "classify__batch_size": 32,
    "classify__class_weight": None,
}


def make_neighbour_rnn(
    n_neighbours: int = 32, *, paper: bool = False, pos_label: Any = None, random_state: Any = None
) -> DetectorPipeline:
    """Return the chain clean, Jaccard neighbours, Bi-LSTM beside GRU.

    The steps are `clean`, `neighbours` and `classify`. Once fitted, it holds its training text.

    Parameters
    ----------
    n_neighbours : int, default=32
        Training posts shown to the network beside each post; may be 0.
    paper : bool, default=False
        Whether to use the published settings: Porter stems, neighbours from 127 candidates, random
        word vectors, Adam at 0.01 in batches of 32, and no class weights. The defaults are what
        measures best.
    pos_label : label, list of labels or None, default=None
        The labels that are the threat; see `DetectorPipeline`.
    random_state : int, RandomState or None, default=None
        Seeds every step.

    Returns
    -------
    DetectorPipeline

    Examples
    --------
    >>> from skthreat import make_neighbour_rnn
    >>> list(make_neighbour_rnn(8).named_steps)
    ['clean', 'neighbours', 'classify']
    """
    seeded = {"random_state": random_state}
    steps = [
        ("clean", TweetCleaner(lowercase=True, mentions="keep")),
        ("neighbours", JaccardNeighbourAugmenter(n_neighbours=n_neighbours, **seeded)),
        ("classify", classifiers.HybridRNNClassifier(**seeded)),
    ]
    pipeline = DetectorPipeline(steps, pos_label=pos_label, **seeded)
    return pipeline.set_params(**_PAPER) if paper else pipeline
