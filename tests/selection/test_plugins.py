import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from sklearn.datasets import load_breast_cancer
from sklearn.feature_selection import RFECV, SelectFromModel
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale

import fsrun
from fsrun import InputError, Search, WrapperSelector
from fsrun.models.training import Training

PAGE = (Path(__file__).parents[2] / "docs" / "extending.md").read_text(encoding="utf-8")
[ANNEALING], [WITH_SEARCH, _, WITH_SELECTOR] = (
    re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL) for language in ("python", "yaml")
)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "annealing.py").write_text(ANNEALING)

    def run(text, jobs=0):
        (tmp_path / "study.yaml").write_text(text)
        return fsrun.run(tmp_path / "study.yaml", tmp_path / "out", jobs=jobs)

    yield run
    sys.modules.pop("annealing", None)


def test_the_manuals_search_runs_in_a_worker_and_beats_random_search(run):
    smaller = {"dataset": ["zoo", "sonar"], "repeats": 2, "figures": []}
    study = run(yaml.safe_dump(yaml.safe_load(WITH_SEARCH) | smaller), jobs=1)
    means = study.cells.groupby("selector")[["search_score", "evaluations"]].mean()
    assert means.evaluations["Annealing"] == 1000
    assert means.search_score["Annealing"] > means.search_score["random"]
    rivals = set(study.comparisons.query("selector == 'Annealing'").baseline)
    assert rivals == {"pso", "gwo", "ga", "all", "random"}
    promised = re.findall(r"`([\w.-]+)`", PAGE.partition("### 3.")[2].partition("Keep `random`")[0])
    assert len(promised) > 10
    assert [name for name in promised if not any(study.folder.glob(f"{name}*"))] == []


def test_the_manuals_selector_keeps_what_scikit_learn_keeps(run):
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    X, _, y, _ = train_test_split(X, y, test_size=0.2, stratify=y, random_state=42)
    kept = SelectFromModel(LogisticRegression(), max_features=5).fit(scale(X), y).get_support()
    assert json.loads(run(WITH_SELECTOR).cells.features[0]) == X.columns[kept].tolist()
    [cause] = run(WITH_SELECTOR + "search: {max_features: 2}").failures
    assert "more features than `max_features: 2`" in cause


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        ("{type: pathlib.Path}", "subclass of neither"),
        ("{type: os.getcwd}", "subclass of neither"),
        ("{type: annealing.Annealing, params: {haet: 1}}", "Did you mean 'heat'"),
        ("{type: sklearn.feature_selection.SelectKBest, params: {k: -1}}", "'k' parameter"),
        ("{type: nowhere.Search}", "cannot import"),
    ],
)
def test_a_wrong_plug_in_is_refused_before_any_work(run, selector, message):
    with pytest.raises(InputError, match=f"line 3.*{message}"):
        run(f"dataset: wdbc\nclassifiers: [knn]\nselectors: [{selector}]")


class Careless(Search):
    def __init__(self, masks):
        self.masks = masks

    def run(self, objective, population, rng):
        while objective.remaining:
            objective.fitness(self.masks, -1.0)


def test_a_careless_search_cannot_break_the_rules(planted):
    def fit(masks):
        selector = WrapperSelector(KNeighborsClassifier(), Careless(masks), evaluations=7, max_features=3)
        return selector.fit(planted.drop(columns="y"), planted.y)

    sizes = np.array([[0], [12], [1], [3]])
    fitted = fit((np.arange(12) < sizes).astype(int))
    assert (fitted.get_support(indices=True).tolist(), fitted.n_evaluations_) == ([0, 1, 2], 7)
    with pytest.raises(ValueError, match="no subset"):
        fit([[False] * 12])
    with pytest.raises(ValueError, match="12 true or false"):
        fit([[0.7] * 12])


class Meddling(Search):
    def __init__(self, meddle):
        self.meddle = meddle

    def run(self, objective, population, rng):
        masks = np.eye(objective.n_features, dtype=bool)[:3]
        self.meddle(objective, masks, objective.fitness(masks))


def meddled(planted, meddle):
    selector = WrapperSelector(KNeighborsClassifier(), Meddling(meddle), evaluations=7, random_state=0)
    selector.fit(planted.drop(columns="y"), planted.y)
    return selector.get_support().tolist(), selector.curve_, selector.n_evaluations_


@pytest.mark.parametrize("name", ["best_mask", "best_fitness", "used", "budget", "max_features", "curve"])
def test_a_search_cannot_set_the_objectives_record(planted, name):
    with pytest.raises(AttributeError, match=f"objective.{name} is read-only"):
        meddled(planted, lambda objective, *_: setattr(objective, name, getattr(objective, name)))


def test_no_array_that_a_search_holds_can_change_the_result(planted):
    def overwrite(objective, masks, fitness):
        masks[:], fitness[:] = True, -1
        objective.curve.append((1, -1.0))

    assert meddled(planted, overwrite) == meddled(planted, lambda *_: None)
    with pytest.raises(ValueError, match="read-only"):
        meddled(planted, lambda objective, *_: objective.best_mask.fill(True))


def test_a_selectors_own_folds_split_no_group(planted):
    groups = np.arange(200) // 5
    X, y = planted.drop(columns="y").to_numpy(), (planted.y == "ill").to_numpy(int)
    selector = RFECV(LogisticRegression(), step=6, cv=2)
    Training(X, y, groups=groups).fit(selector)
    assert [set(groups[train]) & set(groups[valid]) for train, valid in selector.cv] == [set(), set()]
