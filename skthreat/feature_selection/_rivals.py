"""The update rules of the four searches with which the paper compares BTG."""

import numpy as np

from ._swarm import Positions, Swarm, SwarmSelector

_INERTIA, _PULL, _TOP_SPEED = 0.9, 2.0, 0.5


class PSOSelector(SwarmSelector):
    """Select features by particle swarm optimisation.

    A particle keeps 0.9 of its speed, and is pulled toward its own best position and the swarm's.
    """

    def _move(self, swarm: Swarm, progress: float, rng: np.random.RandomState) -> Positions:
        here = swarm.positions
        own, common = _PULL * rng.random_sample((2, *here.shape))
        pull = own * (swarm.own_bests - here) + common * (swarm.leaders[0] - here)
        return here + np.clip(_INERTIA * swarm.speeds + pull, -_TOP_SPEED, _TOP_SPEED)


class GWOSelector(SwarmSelector):
    """Select features by grey wolf optimisation.

    A wolf moves to the mean of three points, drawn ever closer around the three best positions.
    """

    def _move(self, swarm: Swarm, progress: float, rng: np.random.RandomState) -> Positions:
        leaders = swarm.leaders[:, np.newaxis]
        reach, aim = _reach_and_aim(progress, (len(leaders), *swarm.positions.shape), rng)
        return _encircle(leaders, swarm.positions, reach, aim).mean(axis=0)


class WOASelector(SwarmSelector):
    """Select features by whale optimisation.

    A whale either spirals toward the best position or closes in on it; early on, it may close in
    on a random whale instead.
    """

    def _move(self, swarm: Swarm, progress: float, rng: np.random.RandomState) -> Positions:
        here, best, each = swarm.positions, swarm.leaders[0], (self.n_agents, 1)
        reach, aim = _reach_and_aim(progress, here.shape, rng)
        prey = np.where(np.abs(reach) >= 1, here[rng.randint(len(here), size=len(here))], best)
        turn = rng.uniform(-1, 1, each)
        spiral = np.abs(best - here) * np.exp(turn) * np.cos(2 * np.pi * turn) + best
        return np.where(rng.random_sample(each) < 0.5, _encircle(prey, here, reach, aim), spiral)


class SalpSelector(SwarmSelector):
    """Select features by salp swarm optimisation.

    The first salp moves ever closer around the best position, and each other one half way to the
    salp ahead of it.
    """

    def _move(self, swarm: Swarm, progress: float, rng: np.random.RandomState) -> Positions:
        chain = swarm.positions.copy()
        reach = 2 * np.exp(-((4 * progress) ** 2))
        chain[0] = swarm.leaders[0] + reach * rng.uniform(-1, 1, chain.shape[1])
        for follower in range(1, len(chain)):
            chain[follower] = (chain[follower] + chain[follower - 1]) / 2
        return chain


def _reach_and_aim(
    progress: float, shape: tuple[int, ...], rng: np.random.RandomState
) -> tuple[Positions, Positions]:
    """The coefficients A and C of wolves and whales."""
    return 2 * (1 - progress) * rng.uniform(-1, 1, shape), rng.uniform(0, 2, shape)


def _encircle(prey: Positions, here: Positions, reach: Positions, aim: Positions) -> Positions:
    return prey - reach * np.abs(aim * prey - here)
