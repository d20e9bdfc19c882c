"""What every search must do."""

from functools import cache

import numpy as np
import pytest

from fsrun.search.objective import Objective
from fsrun.selection.registry import SELECTORS
from fsrun.selection.selectors import Swarm

SEARCHES = {name: kind.function for name, kind in SELECTORS.items() if isinstance(kind, Swarm)}
PLANTED = np.arange(30) % 3 == 0


def distance(masks, limits):
    return (masks != PLANTED).mean(axis=1)


def run(name, losses, seed, n_features=30, evaluations=1000, **options):
    objective = Objective(losses, n_features, evaluations, **options)
    SEARCHES[name](objective, 10, np.random.default_rng(seed))
    return objective


@cache
def median_fitness(name):
    return np.median([run(name, distance, seed).best_fitness for seed in range(20)])


@pytest.mark.parametrize("name", sorted(SEARCHES.keys() - {"random"}))
def test_beats_random_search_on_a_planted_mask(name):
    assert median_fitness(name) < median_fitness("random") / 2


@pytest.mark.parametrize("name", SEARCHES)
@pytest.mark.parametrize(
    ("n_features", "budget", "cap"), [(1, 25, None), (2, 3, 1), (9, 137, 3), (40, 200, 50)]
)
def test_keeps_the_budget_and_the_cap_and_reports_the_best_it_scored(name, n_features, budget, cap):
    weights, asked = np.random.default_rng(1).normal(size=n_features), []

    def losses(masks, limits):
        asked.extend(masks.copy())
        return np.sin((masks * weights).sum(axis=1)) ** 2

    objective = run(name, losses, 0, n_features, budget, max_features=cap)
    masks = np.array(asked)
    fitness = 0.99 * np.sin((masks * weights).sum(axis=1)) ** 2 + 0.01 * masks.mean(axis=1)
    assert len(masks) == objective.used == budget
    assert 1 <= masks.sum(axis=1).min() <= masks.sum(axis=1).max() <= (cap or n_features)
    assert objective.best_mask.tolist() == masks[fitness.argmin()].tolist()
    assert objective.curve[-1] == pytest.approx((fitness.argmin() + 1, fitness.min()))


@pytest.mark.parametrize("name", SEARCHES)
def test_stopping_early_leaves_the_path_unchanged(name):
    def path(stops):
        asked, stopped = [], []

        def losses(masks, limits):
            asked.extend(masks.tolist())
            values = distance(masks, None)
            worse = values > (np.inf if limits is None else limits + 1e-9)
            stopped.extend(worse)
            return np.where(worse & stops, np.inf, values)

        curve = run(name, losses, 3, evaluations=300).curve
        assert any(stopped)
        return asked, curve

    assert path(stops=True) == path(stops=False)


@pytest.mark.parametrize("name", SEARCHES)
def test_ties_go_to_fewer_features(name):
    objective = run(name, lambda masks, limits: np.full(len(masks), 0.3), 0, n_features=4, size_weight=0)
    assert objective.best_mask.sum() == 1
