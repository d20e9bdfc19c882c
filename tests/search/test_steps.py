"""One step of each search, worked out on paper."""

from math import exp

import numpy as np
import pytest

from fsrun.search import boa, de, deboa, ga, gwo, hho, hpsogwo, pso, ssa, woa
from fsrun.search.forward import forward
from fsrun.search.objective import Objective

LEADERS = np.array([[[1.0, 0]], [[1, 1]], [[0, 0]]])


def logistic(z):
    return 1 / (1 + exp(-z))


class Recorder:
    """A loss by the table of masks, which keeps what it was asked."""

    def __init__(self, loss):
        self.loss, self.asked = loss, []

    def __call__(self, masks, limits):
        names = ["".join(map(str, mask.astype(int))) for mask in masks]
        self.asked += names
        return np.array([self.loss(name) for name in names])


def test_pso():
    velocity = pso.next_velocity(
        velocity=np.array([[1.0, -2, 5]]),
        x=np.array([[True, False, False]]),
        own_best=np.array([[False, False, True]]),
        swarm_best=np.array([True, True, True]),
        pulls=np.array([[[1.0, 1, 1]], [[0.5, 0.5, 2]]]),
        w=0.9,
        vmax=6,
    )
    # 0.9 - 1 + 0; -1.8 + 0 + 0.5; 4.5 + 1 + 2, clipped.
    assert velocity[0] == pytest.approx([-0.1, -1.3, 6])


def test_gwo():
    # Half way, a = 1. Draws of 0.75 give A = 0.5, and of 0.25 give C = 0.5.
    draws = np.stack([np.full((3, 1, 2), 0.75), np.full((3, 1, 2), 0.25)])
    chances = gwo.next_chances(np.array([[False, True]]), LEADERS, draws, progress=0.5, transfer="s2")
    # First bit: 1 - 0.25, 1 - 0.25, 0. Second: 0 - 0.5, 1 - 0.25, 0 - 0.5.
    assert chances[0] == pytest.approx([0.5, logistic(10 * (-0.25 / 3 - 0.5))])


def test_a_displaced_leader_moves_down_and_none_counts_twice():
    loss = Recorder({"100": 0.3, "010": 0.2, "001": 0.4, "110": 0.1}.get)
    leaders = gwo.Leaders(Objective(loss, 3, 100, size_weight=0))
    leaders.challenge(np.eye(3, dtype=bool))
    leaders.challenge(np.array([[1, 1, 0], [1, 1, 0], [0, 1, 0]], dtype=bool))
    assert leaders.masks[:, 0].tolist() == [[1, 1, 0], [0, 1, 0], [1, 0, 0]]


def test_hpsogwo():
    draws = np.stack([np.full((3, 1, 2), 0.75), np.full((3, 1, 2), 0.4)])
    x = np.array([[False, True]])
    velocity = hpsogwo.next_velocity(np.array([[0.2, -0.1]]), x, LEADERS, draws, progress=0.5, w=0.8)
    # Aims: 0.75, 0.75, 0 and -0.4, 0.85, -0.4. So 0.8(0.2 + 0.2 * 1.5) and 0.8(-0.1 + 0.2 * -2.95).
    assert velocity[0] == pytest.approx([0.4, -0.552])
    assert hpsogwo.next_chances(x, velocity, "s2")[0] == pytest.approx([logistic(-1), logistic(-0.52)])


def test_de():
    x = np.array([[0.1, 0.2], [0.3, -0.1], [0.4, 0.0], [-0.2, 0.5]])
    assert de.trial_position(x, 0, [1, 2, 3], np.array([True, False]), f=0.5) == pytest.approx([0.6, 0.2])
    rng = np.random.default_rng(0)
    assert all(len({agent, *others}) == 4 for agent, others in enumerate(de.draw_partners(4, rng)))
    assert de.draw_crossover((5, 9), 0, rng).sum(axis=1).tolist() == [1] * 5


def test_boa():
    x, best = np.array([4.0, -4]), np.array([-4.0, -4])
    # The fragrance is 0.1 * sqrt(0.25) = 0.05, and r^2 g - x is (-5, 3).
    assert boa.flight(x, best, x, r=0.5, fitness=0.25, c=0.1, a=0.5) == pytest.approx([3.75, -3.85])
    first, second = boa.senses(0.01, 2)
    assert first == (0.01, 0.1)
    assert second == pytest.approx((0.01 + 0.025 / 0.02, 0.1 + 0.2 * 0.3826834))


class Scripted:
    """Stands in for a generator: the first masks are given, and every later uniform draw is a half."""

    def __init__(self, masks):
        self.first = [1.0 - np.array(masks)]

    def random(self, shape):
        return self.first.pop() if self.first else np.full(shape, 0.5)

    def integers(self, high, size):
        return np.zeros(size, dtype=int)


def test_deboa_makes_a_boa_move_then_a_de_trial():
    loss = Recorder(lambda name: 0.1 if name == "111" else 0.5)
    objective = Objective(loss, 3, 8, size_weight=0)
    deboa.deboa(objective, 4, Scripted([[0, 1, 1], [1, 0, 0], [0, 1, 0], [0, 0, 1]]))
    # A BOA move of under 0.05 flips no bit. Only the first place crosses over: agent 0 gets
    # 4 + (-4 + 4)/2 and improves; agent 1 then gets the new 4 + (-4 + 4)/2 and stays as it was.
    assert loss.asked[4:] == ["011", "111", "100", "100"]


def test_ga():
    masks = np.array([[0, 0, 1], [1, 1, 0], [0, 1, 1], [1, 0, 0]], dtype=bool)
    ranked, fitness = ga.fittest(masks, np.array([0.3, 0.1, 0.4, 0.3]), 3)
    assert ranked.tolist() == [[1, 1, 0], [0, 0, 1], [1, 0, 0]]
    assert fitness.tolist() == [0.1, 0.3, 0.3]
    # 110 beats 100, and so does 001. The child takes its last two bits from 001, and is 101 before mutation.
    entrants, crossed = np.array([[[2, 0]], [[1, 2]]]), np.array([[False, True, True]])
    assert ga.child_chances(ranked, entrants, crossed, mutation=0.1)[0] == pytest.approx([0.9, 0.1, 0.9])


def test_woa():
    x, best, others = np.array([[False, True]] * 3), np.array([True, True]), np.array([[True, False]] * 3)
    # At the start a = 2. The whales draw A = 0.5, 1.5 and 0.5. Each has C = 0.5 and l = 0.5.
    draws = np.array([[0.625, 0.875, 0.625], [0.25] * 3, [0.75] * 3, [0.1, 0.1, 0.9]])[..., None]
    encircles, explores, spirals = woa.next_positions(x, best, others, draws, progress=0, b=2)
    assert encircles == pytest.approx([1 - 0.5 * 0.5, 1 - 0.5 * 0.5])
    assert explores == pytest.approx([1 - 1.5 * 0.5, 0 - 1.5 * 1])
    assert spirals == pytest.approx([1 - exp(1), 1])  # cos(pi) = -1, at distances of 1 and 0.


def test_hho():
    # Half way, E = 2U - 1. A hawk dives if |E| < 1 and its second draw is under a half.
    energy, dives = hho.tactics(np.array([[0.9, 0.3, 1], [0.2, 0.7, 0.2]]), progress=0.5)
    assert energy == pytest.approx([0.8, -0.4, 1])
    assert dives.tolist() == [True, False, False]

    x = np.array([[0, 1]] * 6 + [[1, 0]] * 2, dtype=bool)  # The mean is (0.25, 0.75).
    energy, dives = np.array([1.5, -1.5, 0.8, -0.4, 0.8, 0.4, 0, 0]), np.isin(np.arange(8), [4, 5])
    draws = np.full((6, 8, 1), 0.25)  # So J = 1.5.
    draws[0, 0] = 0.75
    positions = hho.next_positions(x, np.array([True, False]), np.ones_like(x), energy, dives, draws)
    by_hand = [
        [1 - 0.25 * 1, 1 - 0.25 * 0.5],  # Perches by another hawk.
        [0.75 - 0.0625, -0.75 - 0.0625],  # Perches by the flock's mean.
        [1 - 0.8 * 1.5, -1 - 0.8 * 1],  # Soft besiege.
        [1 + 0.4, 0 + 0.4],  # Hard besiege.
        [1 - 0.8 * 1.5, 0 - 0.8 * 1],  # Soft dive.
        [1 - 0.4 * 1.25, 0 - 0.4 * 0.75],  # Hard dive.
    ]
    assert positions[:6] == pytest.approx(np.array(by_hand))
    # Mantegna's sigma for beta = 1.5 is 0.6966, and 8 to the power 2/3 is 4.
    assert hho.levy_flight(np.array(2.0), np.array(-8.0)) == pytest.approx(0.01 * 0.6966 / 2, rel=1e-4)


def test_a_hawk_whose_dive_fails_tries_once_more_and_stays(monkeypatch):
    flocks, batches = [], []

    def next_positions(x, *rest):
        flocks.append(x.tolist())
        return np.array([[9.0, 9, 9], [9, 9, 9], [9, -9, 9], [9, 9, -9]])

    def losses(masks, limits):
        batches.append(len(masks))
        return [[0.5] * 4, [0.9, 0.4, 0.9, 0.9], [0.3, 0.9], [0.9] * 4][len(batches) - 1] * np.ones(1)

    monkeypatch.setattr(hho, "next_positions", next_positions)
    monkeypatch.setattr(hho, "tactics", lambda *_: (None, np.array([False, True, True, True])))
    hho.hho(Objective(losses, 3, 14, size_weight=0), 4, np.random.default_rng(0))
    # The first hawk moves although it gets worse. The second's Y is better, and so is the third's Z.
    assert batches == [4, 4, 2, 4]
    assert flocks[1] == [[1, 1, 1], [1, 1, 1], [1, 0, 1], flocks[0][3]] != [*flocks[1][:3], [1, 1, 0]]


def test_ssa():
    x = np.array([[0, 0], [1, 1], [0, 1], [1, 0]], dtype=bool)
    offsets = np.array([[0.5, -1], [-0.5, 0.25]]) * exp(1)  # A quarter of the way, c1 = 2/e.
    positions = ssa.next_positions(x, np.array([True, False]), offsets, progress=0.25)
    # Two lead. Each follower goes half way to the new position of the salp before it.
    assert positions == pytest.approx(np.array([[2, -2], [0, 0.5], [0, 0.75], [0.5, 0.375]]))


def test_forward():
    losses = {"100": 0.4, "010": 0.3, "001": 0.5, "110": 0.25, "011": 0.1, "111": 0.2}
    objective = Objective(Recorder(losses.get), 3, 100)
    path = forward(objective)
    assert np.array(path, dtype=int).tolist() == [[0, 1, 0], [0, 1, 1], [1, 1, 1]]
    assert objective.best_mask.tolist() == [False, True, True]
    assert objective.best_fitness == pytest.approx(0.99 * 0.1 + 0.01 * 2 / 3)
