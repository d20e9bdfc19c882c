"""The protocol of papers on new searches: iterations, an inner hold-out, runs, and lists of values."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB

import fsrun
from fsrun.config.load import load
from fsrun.errors import InputError
from fsrun.runner.store import open_store
from fsrun.splits import ByDate, ByGroup, Cohort

BASE = {"dataset": "wdbc", "selectors": ["pso"], "classifiers": ["nb"]}
PLUG_IN = """
from dataclasses import dataclass
import fsrun

@dataclass
class Guess(fsrun.Search):
    heat: float = 0.1
    rates: list | None = None
    population: int = 2

    def run(self, objective, population, rng):
        objective.fitness(objective.random_masks(1, rng))
"""


def methods_of(**changes):
    return load(BASE | changes).experiment.methods


def records_of(folder):
    with open_store(folder) as store:
        return [record for _, record in store.latest_cells(None)]


def test_the_budget_is_population_times_iterations():
    own = [{"population": 30}, {"evaluations": 55}, {"iterations": 2}]
    entries = [{"name": str(n), "selector": "de", "classifier": "nb", "search": s} for n, s in enumerate(own)]
    methods = methods_of(search={"population": 20, "iterations": 7}, methods=entries)
    assert [each.recipe.search.evaluations for each in methods] == [140, 210, 55, 40]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"search": {"iterations": 5, "evaluations": 50}}, "either `evaluations` or `iterations`"),
        ({"search": {"iterations": 10**7}}, "is over 10,000,000"),
        ({"search": {"holdout": 20}}, "less than 1"),
        ({"runs": 3, "repeats": 2}, "either `runs`"),
        ({"selectors": [{"type": "pso", "params": {"w": []}}]}, "at least one value"),
        ({"selectors": [{"type": "pso", "params": {"w": [0.5, 0.5]}}]}, "only once"),
        ({"selectors": [{"type": "pso", "params": {"w": [0.5, -1]}}]}, "greater than or equal to 0"),
        ({"selectors": [{"type": "pso", "params": {"population": [10, 2]}}]}, "greater than or equal to 4"),
        ({"selectors": [{"type": "pso", "params": {"w": list(range(201))}}]}, "more than 200"),
        ({"selectors": [{"type": "anova", "params": {"population": 10}}]}, "unknown parameter"),
    ],
)
def test_a_mistake_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        methods_of(**changes)


def test_lists_give_a_method_for_each_combination():
    selectors = [{"type": "pso", "params": {"w": [0.4, 0.9], "c1": 1.5, "population": [10, 30]}}]
    methods = methods_of(selectors=selectors, search={"iterations": 5})
    assert methods[1].name == "PSO (w=0.4, population=30)+nb"
    assert [(each.recipe.selector.params, each.recipe.search.evaluations) for each in methods] == [
        ({"w": w, "c1": 1.5}, evaluations) for w in (0.4, 0.9) for evaluations in (50, 150)
    ]


def test_a_parameter_that_takes_a_list_keeps_it(tmp_path):
    (tmp_path / "guess_lists.py").write_text(PLUG_IN)
    (tmp_path / "study.yaml").write_text(
        "dataset: wdbc\nclassifiers: [nb]\nselectors:\n"
        "  - {type: guess_lists.Guess, name: G, params: {heat: [1, 2], rates: [3, 4], population: 1}}\n"
        "  - {type: fixed, params: {features: [mean radius, mean area]}}\n"
    )
    *guesses, fixed = load(tmp_path / "study.yaml").experiment.methods
    assert [each.recipe.selector.params for each in guesses] == [
        {"heat": heat, "rates": [3, 4], "population": 1} for heat in (1, 2)
    ]
    assert fixed.variation is None


def test_runs_share_their_rows_and_score_subsets_on_one_inner_hold_out(tmp_path):
    search = {"iterations": 2, "holdout": 0.3, "metric": "accuracy"}
    config = BASE | {"runs": 3, "seed": 5, "search": search, "preprocess": {"scale": "none"}, "figures": []}
    study = fsrun.run(config, tmp_path, jobs=0)
    X, benign = load_breast_cancer(return_X_y=True)
    train, test = train_test_split(np.arange(569), test_size=0.2, stratify=benign, random_state=5)
    inner, held_out = train_test_split(train, test_size=0.3, stratify=benign[train], random_state=5)
    records = records_of(tmp_path)
    assert len({tuple(record.features) for record in records}) == 3
    for record in records:
        model = GaussianNB().fit(X[inner][:, record.features], benign[inner])
        assert (record.rows, record.evaluations) == (test.tolist(), 20)
        assert record.search_score == pytest.approx(
            model.score(X[held_out][:, record.features], benign[held_out])
        )
    assert study.series[0].one_test_set


def test_an_inner_hold_out_respects_groups_and_dates():
    groups, strata = np.repeat(np.arange(10), 6), np.tile([0, 1], 30)
    ((train, held_out),) = ByGroup().inner_hold_out(Cohort(60, strata, groups), 0.2, 0)
    assert len(held_out) == 12
    assert not set(groups[train]) & set(groups[held_out])
    dates = np.random.default_rng(0).permutation(60)
    ((train, held_out),) = ByDate().inner_hold_out(Cohort(60, strata, dates=dates), 0.25, 0)
    assert sorted(dates[held_out]) == list(range(45, 60))


def test_the_sensitivity_table_holds_the_means_of_each_value(tmp_path):
    selectors = [
        "all",
        {"type": "pso", "params": {"w": [0.2, 1.0]}},
        {"type": "anova", "params": {"k": [1, 4]}},
    ]
    grid = {"dataset": ["wine", "heart"], "selectors": selectors, "search": {"iterations": 2}, "repeats": 2}
    study = fsrun.run(BASE | grid | {"figures": []}, tmp_path, jobs=0)
    table, cells = study.tables["sensitivity-pso"], study.cells
    own = cells[cells.selector.str.startswith("PSO")]
    means = own.groupby(["dataset", "selector"], sort=False)[["auc", "fitness", "n_features"]].mean()
    by_dataset = [means.loc[name].T.to_numpy() for name in ("wine", "heart")]
    expected = np.vstack([*by_dataset, np.mean(by_dataset, axis=0)])
    assert table.select_dtypes("number").to_numpy()[:9] == pytest.approx(expected)
    assert study.tables["sensitivity-anova"].select_dtypes("number").to_numpy()[1].tolist() == [1, 4]


class Idle(fsrun.Search):
    def run(self, objective, population, rng):
        pass


@pytest.mark.parametrize("selector", [Idle, Idle()])
def test_an_object_in_a_config_is_told_to_be_an_import_path(selector):
    with pytest.raises(InputError, match=r"selectors\[0\]: a config takes an import path"):
        load({"dataset": "wdbc", "selectors": [selector], "classifiers": ["knn"]})
