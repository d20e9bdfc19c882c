import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics


def right(hits, rows=40):
    """Predictions with exactly this many right, the wrong ones last."""
    truth = np.arange(rows) % 2
    return {"test": {"predicted": np.where(np.arange(rows) < hits, truth, 1 - truth).tolist()}}


def table(study, name):
    return next(each for each in (*study.main_tables, *study.further_tables) if each.name == name)


def texts(study, name):
    return {labels: [entry.text for entry in entries] for labels, entries in table(study, name).rows}


def notes(study, name):
    return " ".join(table(study, name).notes)


def test_cells_agree_with_scikit_learn(stores):
    records = []
    study = stores.study(repeats=2, change=lambda cell, record: records.append((cell, record)) or {})
    cells = study.cells.set_index(["method", "repeat"])
    assert len(cells) == 4
    for cell, record in records:
        line = cells.loc[study.experiment.methods[cell.method].name, cell.repeat]
        truth, made = np.array(record.truth), record.test
        assert line.precision == pytest.approx(metrics.precision_score(truth, made.predicted, pos_label=0))
        assert line.kappa == pytest.approx(metrics.cohen_kappa_score(truth, made.predicted))
        assert line.auc == pytest.approx(metrics.roc_auc_score(truth == 0, np.array(made.scores)[:, 0]))
        assert json.loads(line.features) == [f"x{column}" for column in record.features]
        assert (line.seed, line.n_features, line.params) == (42 + cell.repeat, len(record.features), "{}")


def test_a_pivot_agrees_with_pandas_and_says_what_it_averages(stores):
    methods = [stores.method(selector, model) for selector in ("all", "pso") for model in ("knn", "lr")]
    spec = {"name": "t", "rows": "selector", "columns": "split", "metrics": "f1", "percent": "f1"}
    study = stores.study(methods, splits=["80-20", "70-30"], repeats=3, tables=[spec])
    expected = study.cells.groupby(["selector", "split"]).f1.agg(["mean", "std"]) * 100
    frame = study.tables["t"]
    for (selector, split), row in expected.iterrows():
        assert frame.loc[selector, split].tolist() == pytest.approx(row.tolist())
    assert "over 2 classifiers and 3 repeats (6 results)" in notes(study, "t")
    assert "Positive class: ill" in notes(study, "t")


def test_where_filters_and_orders(stores):
    methods = [stores.method(selector) for selector in ("all", "pso", "gwo")]
    study = stores.study(
        methods, tables=[{"name": "t", "rows": "selector", "where": {"selector": ["gwo", "all"]}}]
    )
    assert list(study.tables["t"].index) == ["gwo", "all"]


def test_shuffled_cells_enter_only_the_permutation_test(stores):
    plain, shuffled = stores.study(repeats=2), stores.study(repeats=2, permutations=19)
    pd.testing.assert_frame_equal(plain.cells, shuffled.cells)
    pd.testing.assert_frame_equal(plain.tables["scores"], shuffled.tables["scores"])
    assert shuffled.tables["permutations"]["p"].squeeze().tolist() == [0.05, 0.05]
    assert "2 of 2 results beat shuffled targets" in " ".join(shuffled.verdict)
    tied = stores.study(permutations=4, change=lambda cell, _: right(20))
    assert tied.tables["permutations"]["p"].squeeze().tolist() == [1, 1]


def test_undefined_is_blank_and_a_failure_is_a_gap(stores):
    def change(cell, record):
        never_ill = {"test": {"predicted": [1] * 40}}
        return [never_ill, never_ill if cell.repeat else right(40), "out of memory", None][cell.method]

    methods = [stores.method(selector) for selector in ("all", "pso", "gwo", "de")]
    study = stores.study(methods, change=change, repeats=2, tables=[{"name": "t", "metrics": "precision"}])
    assert list(texts(study, "t").values()) == [[""], ["1.000†"], ["n/a"], ["n/a"]]
    for expected in ("a class is never predicted", "1 of 2", "4 of 8 results failed or did not finish"):
        assert expected in notes(study, "t")
    assert {cause: len(cells) for cause, cells in study.failures.items()} == {"out of memory": 2}
    assert len(study.cells) == 4


def test_each_class_against_the_rest(stores):
    records = []
    spec = {"name": "t", "rows": "class", "metrics": ["recall", "auc"]}
    data = stores.data(classes=("a", "b", "c"))
    study = stores.study(
        [stores.method("all")], [data], lambda _, record: records.append(record) or {}, [spec]
    )
    truth, made = records[0].truth, records[0].test
    assert study.tables["t"].Recall.tolist() == pytest.approx(
        metrics.recall_score(truth, made.predicted, average=None)
    )
    expected = metrics.roc_auc_score(truth, made.scores, average=None, multi_class="ovr")
    assert study.tables["t"].AUC.tolist() == pytest.approx(expected)


def test_one_table_reads_each_metric_from_its_own_data_set(stores):
    datasets = [stores.data("cut"), stores.data("dose", classes=())]
    spec = {"name": "t", "rows": "method", "metrics": ["mae", "r2", "auc"], "metric_from": {"mae": "dose"}}
    study = stores.study(datasets=datasets, tables=[spec])
    cells = study.cells.set_index("dataset")
    expected = np.c_[cells.mae["dose"], cells.r2["dose"], cells.auc["cut"]]
    assert study.tables["t"].to_numpy() == pytest.approx(expected)
    assert "MAE and R² from dose; AUC from cut" in notes(study, "t")
    assert {"scores-classification", "scores-regression"} < set(stores.study(datasets=datasets).tables)


def test_the_verdict_on_paper(stores):
    # Differences of 0, -1, 1, -2 and 0 rows in 40: mean -0.01, error sqrt(0.45 * 0.0008125) = 0.0191.
    methods = [stores.method(selector, search={"metric": "accuracy"}) for selector in ("all", "gwo")]
    study = stores.study(
        methods, repeats=5, change=lambda c, _: right(36 + c.method * [0, -1, 1, -2, 0][c.repeat])
    )
    assert study.verdict[1] == (
        "gwo kept 4 of 8 features; accuracy changed by -1.0 points (95% interval -6.3 to 4.3): "
        "no detectable difference. It costs at most 6.3 points."
    )
    assert study.comparisons.p_value[0] == pytest.approx(2 * stats.t.sf(0.01 / 0.0191213, 4), rel=1e-4)
    assert "6.0 points better than on test rows" in study.verdict[2]


@pytest.mark.parametrize(
    ("metric", "hits", "answer"), [("accuracy", 38, "helped"), ("accuracy", 8, "hurt"), ("fnr", 38, "helped")]
)
def test_the_verdict_follows_the_metrics_direction(stores, metric, hits, answer):
    methods = [stores.method(selector, search={"metric": metric}) for selector in ("all", "gwo")]
    study = stores.study(
        methods, repeats=6, change=lambda c, _: right(hits + c.repeat % 2 if c.method else 22)
    )
    assert f"Selection {answer}." in study.verdict[:2]


def test_holm_is_applied_within_each_split_and_decides_the_finding(stores):
    # Six rows gained and none lost give p = 1/32, which three comparisons take to 3/32.
    methods = [stores.method(name, search={"metric": "accuracy"}) for name in ("all", "random", "pso")]
    study = stores.study(
        methods, splits=["80-20", "70-30"], change=lambda c, _: right(36 if c.method == 2 else 30)
    )
    ours = study.comparisons.query("selector == 'pso'")
    assert ours.baseline.tolist() == ["all", "random"] * 2
    assert (set(ours.test), set(ours.finding)) == ({"McNemar"}, {"no detectable difference"})
    assert ours[["p_value", "p_adjusted"]].to_numpy() == pytest.approx(np.tile([1 / 32, 3 / 32], (4, 1)))


def test_the_test_suits_the_design(stores):
    methods = [stores.method(name, search={"metric": "accuracy"}) for name in ("all", "pso")]

    def test_used(**settings):
        return stores.study(methods, **settings).comparisons.test[0]

    assert test_used(splits=["5-fold"]) == test_used(repeats=2) == "corrected t"
    assert test_used(splits=["test-file"], repeats=3) == "paired bootstrap"
    assert test_used(change=lambda *_: {"groups": np.arange(40) // 4}) == "paired bootstrap"
    assert test_used(splits=["test-file"], repeats=3, change=lambda c, _: right(30 + c.method)) == "McNemar"


def test_rows_of_one_patient_are_not_independent_evidence(stores):
    methods = [stores.method(name, search={"metric": "accuracy"}) for name in ("all", "pso")]
    groups = {"groups": np.arange(40) // 4}
    alone = stores.study(methods, change=lambda c, _: right(32 + 8 * c.method))
    grouped = stores.study(methods, change=lambda c, _: right(32 + 8 * c.method) | groups)
    assert alone.comparisons.p_value[0] < 0.01
    assert grouped.comparisons.p_value[0] >= 0.5


def test_named_methods_get_the_likest_baseline(stores):
    methods = [
        stores.method("all", "svm", "Other C", params={"C": 9}),
        stores.method("all", "svm", "Plain"),
        stores.method("all", "lr", "LR"),
        stores.method("pso", "svm", "Ours", preprocess={"scale": "minmax"}),
        stores.method("pso", "rf", "Alone"),
    ]
    study = stores.study(methods, repeats=2)
    assert study.comparisons[["method", "baseline_method"]].to_numpy().tolist() == [["Ours", "Plain"]]
    for said in (notes(study, "differences"), " ".join(study.verdict)):
        assert "Ours also differs from Plain in preprocessing" in said
    assert "cannot say" in stores.study(methods[-1:]).verdict[0]


def test_several_data_sets_get_ranks_and_friedman(stores):
    methods = [stores.method(name) for name in ("all", "pso", "gwo")]
    datasets = [stores.data(f"set{i}") for i in range(5)]
    study = stores.study(methods, datasets, lambda c, _: right(20 + c.dataset + 4 * c.method))
    assert study.tables["ranks"].droplevel(0)["Mean rank"].to_dict() == {
        "gwo+knn": 1,
        "pso+knn": 2,
        "all+knn": 3,
    }
    assert "the methods differ (p = 0.007)" in " ".join(study.verdict)  # Chi-squared is 10, on 2 degrees.


def test_panels_rankings_and_ensembles(stores):
    def change(cell, record):
        panels = [
            {"features": [3], "search_score": 0.7, **right(24)},
            {"features": [3, 1], "search_score": 0.9, **right(32)},
        ]
        ranked = {
            "features": [1, 3],
            "ranking": [0.1, 0.4 + 0.2 * cell.repeat],
            "importance": [0.3, 0.7],
            "oob_error": 0.2,
        }
        return {"panels": panels, "members": {"svm": right(28)["test"]}, **ranked, **right(32)}

    study = stores.study([stores.method("rf_importance", "ensemble")], change=change, repeats=2)
    assert list(texts(study, "panels").values())[1] == ["0.900 ± 0.000", "0.800 ± 0.000", "x1, x3"]
    assert list(texts(study, "ranking").values()) == [
        ["x3", "2", "0.500", "0.700"],
        ["x1", "2", "0.100", "0.300"],
    ]
    assert "out-of-bag error of 0.200" in notes(study, "ranking")
    (member,) = texts(study, "ensemble").values()
    assert member[:3] == ["0.700 ± 0.000", "0.800 ± 0.000", "0.100 ± 0.000"]
    assert study.tables["search"]["Stability"].squeeze() == 1
    assert study.frequencies[["feature", "chosen"]].to_numpy().tolist() == [["x1", 2], ["x3", 2]]


def test_nothing_is_silent(stores):
    settings = {"preprocess": {"fit_on": "all_rows"}, "search_params": {"max_iter": 5}}
    data = stores.data(features=400, notes=["Dropped 3 rows with no label."])
    methods = [stores.method("all", **settings), stores.method("pso", **settings)]
    study = stores.study(methods, [data], lambda *_: {"warnings": {"did not converge": 2}}, repeats=2)
    said = " ".join(study.notes)
    for expected in (
        "Dropped 3 rows",
        "positive class is ill",
        "max_iter = 5",
        "200 of toy's 400",
        "8 times: did not",
    ):
        assert expected in said
    assert all("all_rows" in notes(study, name) for name in study.tables)


def test_published_numbers_are_marked(stores):
    (stores.folder / "paper.csv").write_text(
        "selector,accuracy,recall\nall,90.0,90.0\npso,95.0,\ngwo,50.0,50.0\nde,91.2,90.0\n"
    )
    methods = [stores.method(name) for name in ("all", "pso", "gwo", "de", "boa")]
    scores = ["accuracy", "recall"]
    spec = {"name": "t", "rows": "selector", "metrics": scores, "percent": scores, "published": "paper.csv"}
    single = stores.study(methods, change=lambda *_: right(36), tables=[spec]).tables["t-published"]
    assert single["Accuracy (%)", "Mark"].tolist() == [
        "matched",
        "within spread",
        "outside spread",
        "not possible",
        "",
    ]
    assert single["Recall (%)", "Mark"].tolist() == ["matched", "", "outside spread", "matched", ""]
    # A mean over repeats need fit no one confusion matrix.
    repeated = stores.study(methods, change=lambda c, _: right(35 + 2 * c.repeat), tables=[spec], repeats=2)
    marks = repeated.tables["t-published"]["Accuracy (%)", "Mark", ""].tolist()
    assert marks == ["matched", "outside spread", "outside spread", "within spread", ""]


def test_published_tables_are_checked_against_each_other(stores):
    (stores.folder / "recall.csv").write_text("selector,recall\nall,0.61\npso,0.61\n")
    (stores.folder / "fnr.csv").write_text("selector,fnr\nall,0.75\npso,0.39\n")
    specs = [
        {"name": name, "rows": "selector", "metrics": name, "published": f"{name}.csv"}
        for name in ("recall", "fnr")
    ]
    study = stores.study(tables=specs, repeats=2, change=lambda c, _: right(36 + c.repeat))
    assert [row[-1] for row in texts(study, "fnr-published").values()] == ["not possible", "outside spread"]
    assert "recall + fnr must be 1" in notes(study, "fnr-published")
