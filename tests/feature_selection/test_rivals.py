from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from skthreat import BTGSelector, GWOSelector, PSOSelector, SalpSelector, WOASelector
from skthreat.feature_selection._swarm import Swarm

RIVALS = [PSOSelector, GWOSelector, WOASelector, SalpSelector]


class Constant:
    """Draws the same quantile every time, so that a step can be worked out on paper."""

    def __init__(self, quantile):
        self.quantile = quantile

    def uniform(self, low, high, size):
        return np.full(size, low + self.quantile * (high - low))

    def random_sample(self, size):
        return self.uniform(0, 1, size)

    def randint(self, high, size):
        return np.full(size, high - 1)


@pytest.mark.parametrize(
    ("rival", "progress", "quantile", "expected"),
    [
        # 0.9 * 0.1 + 0.5 * (0.3 - x) + 0.5 * (0.9 - x), within 0.5 of x
        (PSOSelector, 0.5, 0.25, [0.5, 0.69, 0.69]),
        # A = -0.5, C = 0.5
        (GWOSelector, 0.5, 0.25, [0.6 + 0.9 / 6, 0.6 + 0.4 / 6, 0.6 + 1.5 / 6]),
        (WOASelector, 0.5, 0.25, [0.9 + 0.225, 0.9 + 0.025, 0.9 + 0.175]),
        # A = -1, so the last whale is the prey
        (WOASelector, 0.0, 0.25, [1.2, 0.8, 1.2]),
        # l = 0.5
        (WOASelector, 0.5, 0.75, 0.9 - np.array([0.9, 0.5, 0.1]) * np.exp(0.5)),
        (SalpSelector, 0.25, 0.25, [0.9 - 1 / np.e, 0.65 - 0.5 / np.e, 0.725 - 0.25 / np.e]),
    ],
)
def test_one_step_follows_the_published_rule(rival, progress, quantile, expected):
    swarm = SimpleNamespace(
        positions=np.array([[0.0], [0.4], [0.8]]),
        speeds=0.1,
        own_bests=0.3,
        leaders=np.array([[0.9], [0.6], [0.3]]),
    )
    assert_allclose(rival(n_agents=3)._move(swarm, progress, Constant(quantile))[:, 0], expected)


def test_the_swarm_remembers_its_best_positions():
    swarm = Swarm(np.array([[0.9, 0.1], [0.8, 0.7], [0.6, 0.6]]), lambda masks: masks.sum(axis=1))
    swarm.move_to(np.array([[1.5, 0.9], [0.2, 0.3], [0.7, 0.9]]))
    assert_allclose(swarm.positions[0], [1, 0.9])
    assert_allclose(swarm.own_bests, [[0.9, 0.1], [0.2, 0.3], [0.6, 0.6]])
    assert_allclose(swarm.leaders, [[0.2, 0.3], [0.9, 0.1], [0.8, 0.7]])


@pytest.mark.parametrize("rival", RIVALS)
def test_it_finds_planted_features_on_the_budget_of_btg(rival):
    X = np.random.RandomState(0).normal(size=(400, 30))
    y = X[:, 3] + X[:, 7] + X[:, 20] > 0
    selector = rival(random_state=0).fit(X, y)
    assert selector.support_[[3, 7, 20]].all()
    assert selector.history_[-1] < selector.history_[0]
    assert selector.n_evaluations_ == BTGSelector().fit(X[:50], y[:50]).n_evaluations_
