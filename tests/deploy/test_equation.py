"""The equation, worked by hand on raw rows, gives what `predict` gives."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

import fsrun
from fsrun.deploy.model import Model
from fsrun.errors import InputError


def patients(seed, outcome="two"):
    rng, n = np.random.default_rng(seed), 150
    rows = pd.DataFrame({"age": rng.normal(60, 9, n), "crp": rng.gamma(2, 0.004, n)})
    rows["sex"], rows["stage"] = rng.choice(["F", "M"], n), rng.choice(["I", "II", "III"], n)
    risk = (rows.age - 60) / 9 + 100 * rows.crp + (rows.stage == "III") + rng.normal(size=n)
    outcomes = {"two": np.where(risk > 2.2, "dead", "alive"), "number": 40 + 7 * risk}
    outcomes["three"] = np.array(["a", "b", "c"])[np.digitize(risk, [0.5, 2])]
    return rows.mask(rng.random(rows.shape) < 0.05).assign(y=outcomes[outcome])


def by_hand(terms, rows):
    total = np.full(len(rows), terms.coefficient.iloc[0])
    for term in terms.iloc[1:].itertuples():
        if pd.isna(term.level):
            total += term.coefficient * rows[term.feature].fillna(float(term.if_missing)).to_numpy()
        else:
            total += term.coefficient * (rows[term.feature].fillna(term.if_missing) == term.level).to_numpy()
    return total


def worked(tmp_path, outcome, classifier, dataset=(), **settings):
    config = {"dataset": {"target": "y", **dict(dataset)}, "classifiers": [classifier], **settings}
    model = fsrun.fit(config, data=patients(0, outcome), equation=tmp_path / "equation.csv").model
    terms, new = pd.read_csv(tmp_path / "equation.csv"), patients(1, outcome)
    assert terms.term[0] == "(intercept)"
    sums = [by_hand(block, new) for _, block in terms.groupby("sum_gives", sort=False)]
    return terms, np.column_stack(sums), fsrun.predict(model, new)


@pytest.mark.parametrize("positive", ["dead", "alive"])
@pytest.mark.parametrize(
    ("classifier", "settings"),
    [
        ("lr", {}),
        ("lr", {"preprocess": {"balance": "weights", "scale": "minmax", "missing": "median"}}),
        ("lr", {"selectors": [{"type": "anova", "params": {"k": 2}}], "threshold": {"sensitivity": 0.9}}),
        ("elastic_net", {"preprocess": {"balance": "weights", "missing": "drop"}}),
        ("bayes_net", {"preprocess": {"balance": "weights", "scale": "none"}, "threshold": 0.2}),
    ],
)
def test_the_equation_gives_the_risks_and_the_labels(tmp_path, classifier, settings, positive):
    terms, sums, predicted = worked(tmp_path, "two", classifier, {"positive": positive}, **settings)
    risks = expit(sums[:, 0])
    assert terms.sum_gives[0] == f"log-odds of {positive}"
    np.testing.assert_allclose(risks, predicted[f"probability {positive}"], atol=1e-9)
    np.testing.assert_array_equal(risks >= terms.threshold[0], predicted.prediction == positive)


@pytest.mark.parametrize("classifier", ["lr", "elastic_net", "bayes_net"])
def test_the_equation_gives_a_number(tmp_path, classifier):
    _, sums, predicted = worked(tmp_path, "number", classifier)
    np.testing.assert_allclose(sums[:, 0], predicted.prediction)


def test_a_category_with_many_levels_has_a_term_for_each(tmp_path):
    rng = np.random.default_rng(0)
    places, effects = rng.integers(120, size=1500), rng.normal(size=120)
    rows = pd.DataFrame({"age": rng.normal(size=1500), "place": [f"P{n}" for n in places]})
    rows["y"], rows.loc[::20, "place"] = rows.age + effects[places] + rng.normal(size=1500), None
    config = {"dataset": {"target": "y", "categorical": ["place"]}, "classifiers": ["lr"]}
    fsrun.fit(config, data=rows, out=tmp_path / "model.zip", equation=tmp_path / "equation.csv")
    terms = pd.read_csv(tmp_path / "equation.csv")
    np.testing.assert_allclose(by_hand(terms, rows), fsrun.predict(tmp_path / "model.zip", rows).prediction)
    of_levels = terms.set_index("level").coefficient[[f"P{n}" for n in range(120)]]
    assert np.corrcoef(of_levels, effects)[0, 1] > 0.8


def test_each_of_three_classes_has_an_equation(tmp_path):
    terms, sums, predicted = worked(tmp_path, "three", "lr", threshold="youden")
    first = terms[terms.term == "(intercept)"]
    classes, risks = first.sum_gives.str.removeprefix("logit of ").to_numpy(), softmax(sums, axis=1)
    np.testing.assert_allclose(risks, predicted[[f"probability {name}" for name in classes]], atol=1e-9)
    assert classes[(risks / first.threshold.to_numpy()).argmax(axis=1)].tolist() == list(predicted.prediction)


@pytest.mark.parametrize(
    ("settings", "method", "message"),
    [
        ({"classifiers": ["rf", "svm"]}, None, "No method of this config has one"),
        ({"classifiers": ["rf", "lr"]}, "all+rf", r"--method: 'all\+lr'"),
        ({"classifiers": ["lr"], "preprocess": {"bins": 4}}, None, "`bins`"),
        ({"classifiers": ["lr"], "preprocess": {"balance": "weights"}}, None, "more than two"),
    ],
)
def test_a_method_with_no_equation_is_refused_before_any_work(tmp_path, settings, method, message):
    config, rows = {"dataset": {"target": "y"}, **settings}, patients(0, "three")
    with pytest.raises(InputError, match=message):
        fsrun.fit(config, tmp_path / "m.skops", method=method, data=rows, equation=True, progress=pytest.fail)
    assert not list(tmp_path.iterdir())


def test_odds_ratios_say_what_they_are_and_their_failure_costs_no_model(tmp_path):
    config, rows = {"dataset": {"target": "y"}, "classifiers": ["lr"]}, patients(0)
    fsrun.fit(config, data=rows, odds_ratios=tmp_path / "odds.csv")
    assert pd.read_csv(tmp_path / "odds.csv").source.str.contains("not the saved model").all()
    with pytest.raises(InputError, match=r"sum of other terms.*The model was saved"):
        fsrun.fit(config, tmp_path / "m.skops", data=rows.assign(months=12 * rows.age), odds_ratios=True)
    assert "months" in Model.load(tmp_path / "m.skops").card.features
