"""What the panels and the fit on all rows may skip changes no other result."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fsrun
from fsrun.models.decision import stated_threshold
from fsrun.selection.pipeline import choices, fit_recipe
from fsrun.selection.sample import Sample
from fsrun.selection.settings import Recipe
from fsrun.targets import Classes


def test_panels_are_tested_with_the_ordinary_model_unless_that_is_turned_off(planted, tmp_path):
    config = {
        "dataset": {"target": "y"},
        "selectors": ["auto"],
        "classifiers": ["lr", {"type": "lr", "name": "quick", "test_panels": False}],
        "search": {"kernels": False, "evaluations": 12, "folds": 2},
    }
    study = fsrun.run(config, tmp_path, jobs=0, data=planted)
    tested, quick = study.series
    assert quick.mean("auc") == tested.mean("auc")
    assert list(quick.common_panels) == list(tested.common_panels)
    assert not quick.has_tested_panels
    assert "no test scores for auto with quick" in (tmp_path / "panels.md").read_text(encoding="utf-8")

    X, test = planted.drop(columns="y").to_numpy(), planted.index.isin(tested.test_rows[0])
    for panel in tested.common_panels.values():
        (subset,) = panel.subsets
        model = make_pipeline(StandardScaler(), LogisticRegression())
        risks = model.fit(X[~test][:, subset], planted.y[~test]).predict_proba(X[test][:, subset])
        assert panel.test_scores == [pytest.approx(roc_auc_score(planted.y[test], risks[:, 1]))]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"threshold": "youden"},
        {"preprocess": {"balance": "weights"}},
        {"classifier": {"type": "svm"}},
        {"tune": {"selector.k": [1, 3]}},
    ],
)
def test_the_choices_on_all_rows_are_those_of_the_saved_model(settings):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 12))
    sample = Sample(X, (X[:, 3] + rng.normal(size=120) > 0.7).astype(int), Classes((0, 1), 1))
    recipe = Recipe.model_validate({"selector": {"type": "anova"}, "classifier": {"type": "lr"}} | settings)
    fitted, (params, selection, threshold) = fit_recipe(recipe, sample, 0), choices(recipe, sample, 0)
    assert (params, sorted(selection.features)) == (fitted.params, np.flatnonzero(fitted.mask).tolist())
    assert threshold == stated_threshold(fitted.estimator, 1)


def test_a_forests_labels_are_its_own_even_at_ties_and_with_a_class_missing():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 3)), rng.integers(1, 4, 200)
    forest = RandomForestClassifier(2, random_state=0).fit(X[:100], y[:100])
    assert Classes((0, 1, 2, 3)).predict(forest, X)[0].tolist() == forest.predict(X).tolist()
