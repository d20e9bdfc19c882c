"""Tuned values, contributions, members' disagreement, and tests of preprocessing and over data sets."""

import numpy as np
import pytest
from scipy import stats


def texts(study, name):
    table = next(each for each in study.further_tables if each.name == name)
    return table.texts(), " ".join(table.notes)


def test_tuned_values_are_counted_and_the_end_of_a_range_is_named(stores):
    tune = {"classifier.C": [1, 10, 100], "classifier.kernel": ["rbf", "linear"]}

    def chosen(cell, record):
        return {"params": {"classifier.C": [100, 100, 10][cell.repeat], "classifier.kernel": "rbf"}}

    rows, notes = texts(
        stores.study([stores.method("all", "svm", tune=tune)], change=chosen, repeats=3), "tuning"
    )
    assert [row[-1] for row in rows] == ["1 (0), 10 (1), 100 (2)", "rbf (3), linear (0)"]
    assert "for classifier.C of" in notes
    assert "classifier.kernel" not in notes


def test_contributions_count_a_split_that_dropped_the_feature_as_zero(stores):
    kept = [{"features": [1, 4], "ranking": [0.2, 0.5]}, {"features": [4, 6], "ranking": [0.3, 0.1]}]
    methods = [stores.method("rf_importance"), stores.method("rf_importance", "lr"), stores.method("anova")]
    study = stores.study(methods, change=lambda cell, record: kept[cell.repeat], repeats=2)
    assert [row[-4:] for row in texts(study, "contributions")[0]] == [
        ["1", "x4", "40.00", "40.00"],
        ["2", "x1", "10.00", "50.00"],
        ["3", "x6", "5.00", "55.00"],
    ]


def test_a_members_differing_labels_are_counted(stores):
    def with_member(cell, record):
        labels = np.array(record.test.predicted)
        labels[:10] = 1 - labels[:10]
        member = {"predicted": labels.tolist(), "scores": record.test.scores}
        return {"members": {"nb": member}, "member_gaps": {"nb": 0.125}, "member_widths": [0.1, 0.3] * 20}

    rows, notes = texts(stores.study([stores.method("all", "ensemble")], change=with_member), "ensemble")
    assert rows[0][-2:] == ["25.0", "0.125"]
    assert "0.200 wide" in notes


def test_preprocessing_is_tested_against_the_first_method_that_differs_only_in_it(stores):
    methods = [
        stores.method("all", name="raw", preprocess={"scale": "none"}),
        stores.method("pso", name="searched", preprocess={"bins": 5}),
        stores.method("all", name="binned", preprocess={"bins": 5}),
    ]
    study = stores.study(methods, repeats=6)
    scores = study.cells.pivot(index="repeat", columns="method", values="balanced_accuracy")
    gaps = scores["binned"] - scores["raw"]
    t = gaps.mean() / np.sqrt((1 / 6 + 1 / 4) * gaps.var())
    table = study.tables["preprocessing"]
    assert table.index.tolist() == [("binned", "raw")]
    assert table["Difference"].item() == pytest.approx(gaps.mean())
    assert table["p"].item() == pytest.approx(2 * stats.t.sf(abs(t), 5))


@pytest.mark.parametrize(("metric", "sign"), [("r2", 1), ("rmse", -1)])
def test_six_wins_in_six_have_the_chance_of_six_equal_coins(stores, metric, sign):
    methods = [stores.method("all", kind, search={"metric": metric}) for kind in ("svm", "lr")]

    def second_is_worse(cell, record):
        return {"test": {"predicted": [y + 1 + cell.method * (1 + cell.dataset) for y in record.truth]}}

    datasets = [stores.data(f"set {n}", classes=()) for n in range(6)]
    (row,) = texts(stores.study(methods, datasets, second_is_worse), "wins")[0]
    assert row[1:3] + row[4:8] == ["all+svm", "all+lr", "6", "0", "0", f"{2 / 2**6:.3f}"]
    assert sign * float(row[3].split()[0]) > 0
