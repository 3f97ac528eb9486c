import numpy as np
import pytest

from skthreat import BiTCNClassifier


@pytest.mark.parametrize("residual", [False, True])
def test_each_half_is_causal_in_its_own_direction(residual):
    import tensorflow as tf

    X = np.random.RandomState(0).normal(size=(8, 41, 2))
    model = BiTCNClassifier(epochs=1, residual=residual, random_state=0).fit(X, [0, 1] * 4)
    steps = tf.constant(X, dtype="float32")
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(steps)
        middles = [half[:, 20] for half in model.model_.halves(steps)]
    seen = [np.flatnonzero(np.abs(tape.gradient(m, steps)).sum(axis=(0, 2))) for m in middles]
    # Width 3 at dilations 1, 2 and 4 reaches 14 steps.
    assert [steps.tolist() for steps in seen] == [list(range(6, 21)), list(range(20, 35))]


def test_sequences_with_channels():
    X = np.random.RandomState(0).normal(size=(400, 6, 3))
    y = X[:, 1, 0] > X[:, 4, 2]
    model = BiTCNClassifier(filters=8, epochs=15, learning_rate=0.02, random_state=0)
    assert model.fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.85
    with pytest.raises(ValueError, match=r"\(rows, steps, 3\)"):
        model.predict(X[:, :, :2])
