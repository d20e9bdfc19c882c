"""`always` puts features in every subset, and `fixed` names a baseline."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

import fsrun
from fsrun.config.load import load
from fsrun.errors import InputError
from fsrun.runner.plan import expand
from fsrun.selection.pipeline import fit_recipe
from fsrun.selection.registry import SELECTORS
from fsrun.selection.sample import Sample

CLINICAL = {"type": "fixed", "name": "Clinical", "params": {"features": ["Age", "sex"]}}


def cohort(n=160):
    """`echo` nearly copies `age`, so it is the best single marker, but adds nothing to `age`."""
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(n, 5)), columns=["noise", "age", "marker", "other", "echo"])
    rows["echo"] = rows.age + 0.05 * rows.echo
    rows["sex"] = rng.choice(["F", "M", "X"], n)
    return rows.assign(y=(3 * rows.age + 2 * rows.marker + rng.normal(size=n) > 0).astype(int))


def config(selectors, always=("age", "sex"), **rest):
    dataset = {"target": "y", "always": list(always)}
    return {"dataset": dataset, "selectors": selectors, "classifiers": ["lr"], **rest}


CHAIN = {"type": "forward", "after": {"type": "anova", "params": {"k": 2}}}
PLUGIN = {"type": "sklearn.feature_selection.SelectKBest", "params": {"k": 1}}


@pytest.mark.parametrize("cap", [2, 3])
@pytest.mark.parametrize("selector", [*sorted(SELECTORS.keys() - {"all", "fixed"}), CHAIN, PLUGIN], ids=str)
def test_every_subset_and_panel_holds_the_forced_features_within_the_cap(selector, cap):
    loaded = load(config([selector], search={"evaluations": 30, "max_features": cap}), frame=cohort(80))
    found = fit_recipe(loaded.experiment.methods[0].recipe, Sample.whole(loaded.datasets[0]), 0).selection
    assert found.evaluations <= 30
    for subset in [found.features, *(features for features, _ in found.panels)]:
        assert {1, 5} <= set(subset)
        assert len(set(subset)) == len(subset) <= cap


def test_k_counts_the_features_that_a_ranker_adds():
    trained = fsrun.fit(config([{"type": "anova", "params": {"k": 2}}]), data=cohort())
    assert trained.model.card.features == ["age", "marker", "echo", "sex"]


@pytest.mark.parametrize("kernels", [True, False])
def test_a_search_judges_candidates_beside_the_forced_features(kernels):
    rows = cohort()
    X, model = rows.drop(columns=["y", "sex"]), LogisticRegression()
    options = {"always": ["age"], "max_features": 2, "scoring": "auc", "kernels": kernels, "random_state": 0}
    selector = fsrun.WrapperSelector(model, "forward", **options).fit(X, rows.y)
    assert selector.get_feature_names_out().tolist() == ["age", "marker"]
    for mask, score in selector.panels_.values():
        scores = cross_val_score(model, X.loc[:, mask], rows.y, cv=selector.splits_, scoring="roc_auc")
        assert score == pytest.approx(scores.mean(), abs=1e-3)
    assert sorted(selector.panels_) == [1, 2]


def test_the_forced_features_alone_win_where_nothing_adds_to_them():
    X = np.random.default_rng(0).normal(size=(100, 4))
    selector = fsrun.WrapperSelector(LogisticRegression(), evaluations=30, always=[2], random_state=0)
    assert selector.fit(X, X[:, 2] > 0).get_support(indices=True).tolist() == [2]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (config(["auto"], ["aeg"]), "age"),
        (config(["auto"], ["y"]), "`always`"),
        (config(["auto"], search={"max_features": 1}), "max_features"),
        (config(["fixed"]), "name the features"),
        (config([{"type": "fixed", "params": {"features": ["markr"]}}]), "marker"),
        (config([CLINICAL | {"after": "anova"}]), "after"),
    ],
)
def test_a_mistake_is_refused_before_any_work(settings, message):
    with pytest.raises(InputError, match=message):
        load(settings, frame=cohort())


def test_keep_is_not_mistaken_for_always():
    settings = config(["all"]) | {"dataset": {"target": "y", "keep": ["age", "sex"], "always": ["sex"]}}
    (note,) = (note for note in load(settings, frame=cohort()).datasets[0].notes if "`always`" in note)
    assert "'age'" in note
    assert "sex" not in note


def test_keys_follow_the_columns_and_not_their_names():
    def key(rows, selector, always=()):
        return next(expand(load(config([selector], always), frame=rows)))[0].key

    rows = cohort()
    swapped = rows.rename(columns={"age": "noise", "noise": "age"})
    renamed = CLINICAL | {"params": {"features": ["sex", "noise"]}}
    assert key(swapped, renamed) == key(rows, CLINICAL) != key(swapped, CLINICAL)
    assert key(rows, "anova", ["age"]) != key(swapped, "anova", ["age"])


def test_the_other_methods_are_tested_against_a_fixed_set(tmp_path):
    selectors = ["all", CLINICAL, {"type": "anova", "params": {"k": 3}}]
    study = fsrun.run(config(selectors, (), splits=["5-fold"]), tmp_path / "out", data=cohort(300), jobs=0)
    cells, compared = study.cells, study.comparisons.set_index(["selector", "baseline"])
    assert json.loads(cells[cells.selector == "Clinical"].features.iloc[0]) == ["age", "sex"]
    assert compared.index.tolist() == [("all", "Clinical"), ("anova", "all"), ("anova", "Clinical")]
    row = compared.loc["anova", "Clinical"]
    means = cells.groupby("selector")[row.metric].mean()
    assert row.difference == pytest.approx(means["anova"] - means["Clinical"])
    assert row.finding == "better"
    assert any(text.startswith("Against Clinical, anova") for text in study.verdict)
