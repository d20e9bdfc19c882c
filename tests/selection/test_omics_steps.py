"""Transforms, filters, gaps that mean "not detected", and selections that keep nothing."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import gmean
from sklearn.impute import SimpleImputer

import fsrun
from fsrun import Preprocessor
from fsrun.fitness import validation
from fsrun.models.transforms import transformed

GENES = [f"g{number}" for number in range(30)]


def counts(seed, rows=80, signal=1.0):
    """Cases have more of g0, and depth varies tenfold."""
    rng, y = np.random.default_rng(seed), np.arange(rows) % 2
    means = np.tile(np.geomspace(300, 20, 30), (rows, 1)) * rng.uniform(0.3, 3, (rows, 1))
    means[:, 0] *= 1 + signal * y
    return pd.DataFrame(rng.poisson(means), columns=GENES).assign(y=np.where(y, "case", "control"))


def fitted(frame, selector="all", **preprocess):
    config = {"dataset": {"target": "y"}, "selectors": [selector], "classifiers": ["lr"]}
    return fsrun.fit(
        config | {"preprocess": preprocess, "search": {"evaluations": 40}}, data=frame, equation=True
    )


def test_the_transforms_on_paper():
    X, measured = np.array([[0, 1, 3, 50.0], [2, 2, np.nan, 60]]), np.arange(4) < 3
    np.testing.assert_allclose(transformed("log", X, measured)[0], [0, 1, 2, 50])
    np.testing.assert_allclose(transformed("cpm", X, measured)[1], [*np.log2([500_001] * 2), np.nan, 60])
    shifted = X[0, :3] + 0.5
    np.testing.assert_allclose(transformed("clr", X, measured)[0, :3], np.log(shifted / gmean(shifted)))


@pytest.mark.parametrize("transform", ["cpm", "clr"])
def test_a_saved_model_predicts_from_raw_counts_at_any_depth(transform, tmp_path, monkeypatch):
    engines, start = [], validation.CrossValidation.losses
    monkeypatch.setattr(
        validation.CrossValidation,
        "losses",
        lambda self, *args: engines.append(self.engine) or start(self, *args),
    )
    model = fitted(counts(0), "forward", transform=transform).model
    assert set(engines) == {"lr"}
    assert "g0" in model.card.features
    (tmp_path / "m.skops").write_bytes(model.to_bytes())
    new = counts(1)
    deeper = (new[GENES[::-1]] * 40).assign(y=new.y)
    assert (fsrun.predict(tmp_path / "m.skops", deeper).prediction == new.y).mean() > 0.95
    with pytest.raises(fsrun.InputError, match="lacks"):
        fsrun.predict(model, new[model.card.features])
    with pytest.raises(fsrun.InputError, match=r"row 1, 'g\d+': .* is negative"):
        fsrun.predict(model, new[GENES] - 10_000)


def test_logarithms_are_not_transformed_again():
    with pytest.raises(fsrun.InputError, match="'g3' has the negative value -2"):
        fitted(counts(0).assign(g3=np.arange(80) % 7 - 2), transform="log")


def test_filters_follow_the_training_rows_and_unscaled_variances():
    frame = counts(0).assign(g1=np.where(np.arange(80) < 6, 9, 0), g2=lambda f: f.g2.mask(f.index % 8 < 5))
    assert set(GENES) - set(fitted(frame, min_prevalence=0.1, max_missing=0.5).model.card.features) == {
        "g1",
        "g2",
    }
    variances = frame[GENES].var(ddof=0)
    above = variances.index[variances >= 2000].tolist()
    plugin = {"type": "sklearn.feature_selection.VarianceThreshold", "params": {"threshold": 2000}}
    ranker = {"type": "variance", "params": {"k": len(above)}}
    assert 0 < len(above) < 28
    for trained in (fitted(frame, min_variance=2000), fitted(frame, ranker), fitted(frame, plugin)):
        assert trained.model.card.features == above


def detected_in_cases(seed):
    rng, y = np.random.default_rng(seed), np.arange(60) % 2
    frame = pd.DataFrame(rng.normal(20, 2, (60, 15)), columns=GENES[:15]).mask(rng.random((60, 15)) < 0.1)
    return frame.assign(
        g7=np.where(rng.random(60) < np.where(y, 0.9, 0.1), rng.normal(20, 2, 60), np.nan), y=y
    )


@pytest.mark.parametrize("selector", [{"type": "anova", "params": {"k": 1}}, "auto"])
def test_defaults_find_a_protein_that_is_seen_only_in_cases(selector):
    trained, new = fitted(detected_in_cases(0), selector), detected_in_cases(1)
    assert "g7" in trained.model.card.features
    result = fsrun.predict(trained.model, new)
    assert (result.prediction == new.y).mean() > 0.75

    terms = trained.equation.set_index("term")
    values = {"(intercept)": 1, "g7 is missing": new.g7.isna()}
    values |= {name: new[name].fillna(terms.if_missing[name]) for name in trained.model.card.features}
    by_hand = expit(sum(terms.coefficient[term] * values[term] for term in terms.index))
    np.testing.assert_allclose(by_hand, result["probability 1"])


@pytest.mark.parametrize("missing", ["auto", "zero", "min"])
@pytest.mark.parametrize("selector", ["auto", "stable", {"type": "lasso", "params": {"k": 1}}])
def test_such_a_protein_is_found_among_many_others(selector, missing):
    frame = detected_in_cases(0).join(
        pd.DataFrame(np.random.default_rng(1).normal(size=(60, 60))).add_prefix("n")
    )
    if missing == "min":  # The smallest value is a limit of detection, well below the others.
        frame.loc[frame.g7.first_valid_index(), "g7"] = 5
    features = fitted(frame, selector, missing=missing).model.card.features
    assert "g7" in features
    assert len(features) < 10


def test_the_answer_says_that_the_gaps_matter(tmp_path):
    config = {"dataset": {"target": "y"}, "selectors": ["auto"], "classifiers": ["lr"], "splits": ["3-fold"]}
    fsrun.run(config, tmp_path, jobs=0, data=detected_in_cases(0))
    directions = pd.read_csv(tmp_path / "answer-features.csv", index_col=0).Direction
    assert directions["g7"] == "less often missing in y = 1"


def test_gaps_that_say_nothing_get_no_indicator():
    frame = detected_in_cases(0)
    assert Preprocessor("auto").fit(frame[GENES[:15]], frame.y).indicated_.tolist() == [7]


@pytest.mark.parametrize("balance", ["none", "smote"])
def test_fills_and_indicators_are_scikit_learns(balance):
    X, y = detected_in_cases(0)[GENES[:3]].to_numpy(), (np.arange(60) < 20).astype(int)
    rows = Preprocessor("zero", "none", balance=balance, indicator=True, random_state=0).prepare(X, y)
    expected = SimpleImputer(strategy="constant", add_indicator=True).fit_transform(X)[:, [0, 3, 1, 4, 2, 5]]
    np.testing.assert_allclose(rows.X[:60], expected)
    assert rows.owners.tolist() == [0, 0, 1, 1, 2, 2]
    assert set(rows.X[:, 1::2].flat) == {0, 1}
    np.testing.assert_allclose(Preprocessor("min").fit(X).fill_, np.nanmin(X, axis=0))


@pytest.mark.parametrize("target", ["y", "g29"])
def test_an_empty_selection_is_scored_as_the_model_with_no_features(target, tmp_path):
    frame = counts(0, signal=0).assign(g29=np.random.default_rng(1).normal(size=80))
    nothing = {"type": "sklearn.feature_selection.SelectFdr", "name": "none", "params": {"alpha": 1e-9}}
    after = {"type": "anova", "after": nothing}
    config = {
        "dataset": {"target": target},
        "selectors": [nothing, after],
        "classifiers": ["lr"],
        "splits": ["4-fold"],
    }
    config["preprocess"] = {"transform": "log"} if target == "g29" else {}
    frame = frame.drop(columns="y") if target == "g29" else frame
    study = fsrun.run(config, tmp_path, jobs=0, data=frame)
    assert not study.failures
    assert (study.cells.n_features == 0).all()
    assert (study.cells.auc == 0.5).all() if target == "y" else (study.cells.r2 <= 0).all()
    assert (study.answer.features[0], study.answer.beats_chance[0]) == ("[]", False)
    model = fsrun.fit(config, data=frame, method="none+lr").model
    assert fsrun.predict(model, frame).prediction.nunique() == 1
