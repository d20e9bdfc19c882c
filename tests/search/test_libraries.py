"""The optimisers of niapy and mealpy as searches. mealpy is tested only where it is installed."""

import random
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version

import numpy as np
import pytest
from niapy.algorithms import Algorithm, basic, modified, other
from sklearn.neighbors import KNeighborsClassifier

import fsrun
from fsrun import InputError, WrapperSelector
from fsrun.report.methods import paragraphs
from fsrun.search.libraries import box, library_of
from fsrun.search.objective import Objective

PLANTED = np.arange(12) % 3 == 0
HAWKS = "niapy.algorithms.basic.HarrisHawksOptimization"
X = np.random.default_rng(0).normal(size=(60, 6))
Y = X[:, 1] + X[:, 3] > 0


def asked_by(kind, budget=100, seed=0, transfer=None, **params):
    asked = []

    def losses(masks, limits):
        asked.extend(masks.tolist())
        return (masks != PLANTED).mean(axis=1)

    objective = Objective(losses, len(PLANTED), budget, max_features=8)
    library_of(kind).search(kind, params, objective, 10, np.random.default_rng(seed), transfer)
    assert len(asked) == objective.used == budget
    assert all(1 <= sum(mask) <= 8 for mask in asked)
    return asked


def fitted(search, **settings):
    selector = WrapperSelector(KNeighborsClassifier(), search, 60, cv=2, random_state=0, **settings)
    return selector.fit(X, Y)


def test_at_least_70_of_niapys_optimisers_spend_the_budget_and_repeat():
    found = {getattr(module, name) for module in (basic, modified, other) for name in module.__all__}
    ran = 0
    for kind in (each for each in found if isinstance(each, type) and library_of(each)):
        try:
            asked = asked_by(kind)
        except InputError:
            continue
        assert asked == asked_by(kind), kind
        ran += 1
    assert ran >= 70


@pytest.mark.parametrize("transfer", [None, "s2", "v2"])
def test_an_optimiser_finds_a_planted_mask(transfer):
    assert PLANTED.tolist() in asked_by(
        basic.DifferentialEvolution, 600, transfer=transfer, crossover_probability=0.3
    )


class Sampler(Algorithm):
    """Scores `cost` random positions in an iteration, from the global generators."""

    def __init__(self, cost=10, seen=None, **settings):
        super().__init__(**settings)
        self.cost, self.seen = cost, [] if seen is None else seen

    def run_iteration(self, task, *state, **params):
        self.seen.append((task.iters + 1, task.max_iters))
        for _ in range(self.cost):
            task.eval(np.random.rand(task.dimension) + random.gauss(0, 0.2))  # noqa: NPY002
        return *state, params


class Endless(Algorithm):
    def run_iteration(self, task, *state, **params):
        while self.random() < 2:
            pass


class Broken(Algorithm):
    def run_iteration(self, task, *state, **params):
        raise IndexError("no fifth agent")


def test_the_global_generators_follow_the_seed_and_are_put_back():
    def states():
        return random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002

    before, asked = states(), asked_by(Sampler)
    assert states() == before
    random.random(), np.random.rand()  # noqa: NPY002
    assert asked == asked_by(Sampler) != asked_by(Sampler, seed=1)


@pytest.mark.parametrize(("cost", "last"), [(10, 9), (30, 3), (1, 90)])
def test_the_last_iteration_is_where_the_budget_ends(cost, last):
    seen = []
    asked_by(Sampler, cost=cost, seen=seen)
    assert seen[-1] == (last, last)


def test_a_stalled_optimiser_starts_again(monkeypatch):
    monkeypatch.setattr(box, "MOST_IDLE_DRAWS", 0)
    for asked in (asked_by(Sampler, 30, cost=0), asked_by(Endless, 30)):
        assert asked[:10] != asked[10:20]


def test_an_optimiser_that_scores_nothing_is_refused():
    def unscored(task, population_size, **_):
        return np.zeros((population_size, task.dimension)), np.zeros(population_size)

    with pytest.raises(InputError, match="Sampler ended without scoring any subset"):
        asked_by(Sampler, cost=0, initialization_function=unscored)


def test_an_error_is_reported_even_where_niapy_would_hide_it():
    with ThreadPoolExecutor(1) as pool, pytest.raises(InputError, match=r"Broken failed .* no fifth agent"):
        pool.submit(asked_by, Broken).result()


def test_the_models_error_is_not_blamed_on_the_optimiser():
    objective = Objective(lambda masks, limits: 1 / 0, 3, 20)
    with pytest.raises(ZeroDivisionError):
        library_of(Sampler).search(Sampler, {}, objective, 10, np.random.default_rng(0))


def test_a_path_a_class_and_an_instance_are_the_same_search():
    instance = basic.HarrisHawksOptimization(population_size=10, levy=0.5)
    options = {"levy": 0.5}
    path, kind = fitted(HAWKS, options=options), fitted(basic.HarrisHawksOptimization, options=options)
    assert path.curve_ == kind.curve_ == fitted(instance).curve_ == fitted(instance).curve_
    assert path.n_evaluations_ == 60


@pytest.mark.parametrize(
    ("search", "options", "message"),
    [
        (HAWKS, {"levi": 1}, "Did you mean 'levy'"),
        (HAWKS, {"population_size": 30}, "leave out `population_size`"),
        (HAWKS, {"transfer": "v9"}, "unknown transfer function 'v9'"),
        (HAWKS.replace("Hawks", "Hawk"), {}, "Did you mean 'HarrisHawksOptimization'"),
        ("niapy.algorithm.basic.BatAlgorithm", {}, "cannot import"),
        ("niapy.task.Task", {}, "not one of niapy's optimiser classes"),
        ("sklearn.feature_selection.RFE", {}, "a selector, not a search"),
        (basic.BatAlgorithm(), {"alpha": 1}, "pass the others to its constructor"),
    ],
)
def test_a_mistake_is_named(search, options, message):
    with pytest.raises(InputError, match=message):
        fitted(search, options=options)


@pytest.mark.parametrize(
    ("path", "hint"), [(HAWKS, r"pip install '\.\[niapy\]'"), ("mealpy.WOA.OriginalWOA", "--no-deps 'mealpy")]
)
def test_a_missing_library_gives_the_command_that_installs_it(monkeypatch, path, hint):
    monkeypatch.setitem(sys.modules, path.partition(".")[0], None)
    with pytest.raises(InputError, match=hint):
        fitted(path)


def test_a_study_names_cites_and_versions_the_optimiser(tmp_path):
    config = {
        "dataset": "wdbc",
        "selectors": ["random", {"type": HAWKS, "params": {"transfer": "s2"}}],
        "classifiers": ["knn"],
        "splits": ["70-30"],
        "repeats": 1,
        "search": {"evaluations": 30},
        "figures": [],
    }
    study = fsrun.run(config, out=tmp_path, jobs=0)
    text = " ".join(paragraphs(study))
    assert "HarrisHawksOptimization+knn" in text
    assert f"HarrisHawksOptimization ({HAWKS}; Vrbančič et al. 2018; transfer = s2)" in text
    assert "Mirjalili and Lewis (2013)" in text
    assert f"niapy {version('niapy')}" in text


def test_mealpy():
    mealpy = pytest.importorskip("mealpy")
    curve = fitted("mealpy.WOA.OriginalWOA").curve_
    assert curve == fitted("mealpy.swarm_based.WOA.OriginalWOA").curve_
    assert curve == fitted(mealpy.WOA.OriginalWOA(pop_size=10)).curve_
    # One costs more than an evaluation an agent, and one draws from NumPy's global generator.
    for kind in (mealpy.HHO.OriginalHHO, mealpy.DE.JADE):
        assert asked_by(kind) == asked_by(kind) != asked_by(kind, seed=1)
