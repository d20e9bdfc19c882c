"""The papers' configs, shrunk and run on generated data."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

from fsrun.config.load import load
from fsrun.selection.pipeline import fit_recipe
from fsrun.selection.sample import Sample
from fsrun.selection.settings import PreprocessSettings
from fsrun.targets import Classes

CONFIGS = Path(__file__).parents[2] / "configs"
TRAIN, TEST = slice(100), slice(100, None)


def ignore(*progress):
    pass


@pytest.fixture(scope="module")
def omics():
    """Many more columns than training rows. The response depends on what the first five share."""
    rng = np.random.default_rng(0)
    response = rng.normal(size=500)
    X = rng.normal(size=(500, 1000))
    X[:, :5] += response[:, None]
    return X, (response > 0).astype(int)


@pytest.fixture(scope="module")
def proposed(omics):
    config = yaml.safe_load((CONFIGS / "drug-response.yaml").read_text(encoding="utf-8"))
    method = next(method for method in config["methods"] if method["name"] == "Proposed Methodology")
    method["selector"]["params"]["n_estimators"] = 40
    method["classifier"]["params"]["rf.n_estimators"] = 10
    method["tune"] = {"selector.k": [10, 30], "classifier.svm.C": [4], "classifier.lr.C": [0.01]}
    frame = pd.DataFrame(omics[0][:, :40]).add_prefix("gene").assign(y=omics[1])
    small = {"dataset": {"target": "y"}, "methods": [method], "search": config["search"]}
    return load(small, ignore, frame).experiment.methods[0].recipe


def held_out_auc(recipe, X, y):
    kind = Classes(("resistant", "sensitive"), 1)
    fitted = fit_recipe(recipe, Sample(X[TRAIN], y[TRAIN], kind), seed=0)
    return roc_auc_score(y[TEST], fitted.outcome(Sample(X[TEST], y[TEST], kind)).scores[:, 1])


def test_the_proposed_pipeline_finds_a_planted_response(omics, proposed):
    assert held_out_auc(proposed, *omics) > 0.85


def test_shuffled_responses_give_chance_auc_where_ranking_all_rows_would_not(omics, proposed):
    X, honest, leaky = omics[0][:160], [], []
    for seed in range(5):
        y = np.random.default_rng(seed).permutation(omics[1][:160])
        honest.append(held_out_auc(proposed, X, y))
        top = RandomForestClassifier(40, random_state=0).fit(X, y).feature_importances_.argsort()[-30:]
        svm = SVC().fit(X[TRAIN, top], y[TRAIN])
        leaky.append(roc_auc_score(y[TEST], svm.decision_function(X[TEST, top])))
    assert np.mean(honest) == pytest.approx(0.5, abs=0.1)  # Three standard errors.
    assert np.mean(leaky) > 0.65


def test_the_thyroid_searches_differ_in_nothing_but_the_search():
    recipes = {
        method.name: method.recipe for method in load(CONFIGS / "thyroid.yaml", ignore).experiment.methods
    }
    compared = [recipes[name] for name in ("DE", "BOA", "FCM", "DE-BOA+FCM")]
    assert [recipe.selector.type for recipe in compared] == ["de", "boa", "all", "deboa"]
    assert len({recipe.model_dump_json(exclude={"selector"}) for recipe in compared}) == 1


def test_every_wdbc_method_is_set_against_its_twin_on_unprocessed_data():
    methods = load(CONFIGS / "wdbc-preprocessing.yaml", ignore).experiment.methods
    twins = {}
    for method in methods:
        twins.setdefault(method.recipe.model_dump_json(exclude={"preprocess"}), []).append(method.recipe)
    assert len(twins) == 5 * 4
    for first, *_, last in twins.values():
        assert first.preprocess == PreprocessSettings(scale="none")
        assert last.preprocess == PreprocessSettings(scale="minmax", bins=10, balance="oversample")
