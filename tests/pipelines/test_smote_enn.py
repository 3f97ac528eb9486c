import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from skthreat import SafeSMOTEENN


def test_editing_follows_the_papers_rule():
    rng = np.random.RandomState(0)
    X, y = rng.normal(size=(200, 2)), (rng.rand(200) < 0.35).astype(int)
    differing = (y[np.argsort(cdist(X, X))[:, 1:4]] != y[:, np.newaxis]).sum(axis=1)
    removed = (differing == 3) | ((y == 0) & (differing == 2))
    kept, _ = SafeSMOTEENN(sampling_strategy={}).fit_resample(X, y)
    assert kept.tolist() == X[~removed].tolist()


@settings(max_examples=40)
@given(st.lists(st.integers(1, 12), min_size=2, max_size=4), st.booleans())
def test_every_class_survives_however_small_or_mixed(sizes, identical):
    y = np.repeat(list("abcd"[: len(sizes)]), sizes)
    X = np.random.RandomState(0).normal(size=(len(y), 3)) * (not identical)
    assert set(SafeSMOTEENN(random_state=0).fit_resample(X, y)[1]) == set(y)
