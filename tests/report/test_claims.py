"""The verdict claims no more than the evidence allows."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fsrun
from fsrun.report import methods

ACCURACY = {"metric": "accuracy"}

STATISTICS = "Statistical analysis"


def right(hits):
    truth = np.arange(40) % 2
    return {"test": {"predicted": np.where(np.arange(40) < hits, truth, 1 - truth).tolist()}}


def of_groups(*groups):
    """Forty test rows that these groups share evenly."""
    size = 40 // len(groups)
    rows = np.concatenate([np.arange(size) + size * group for group in groups])
    return {"rows": rows.tolist(), "groups": (rows // size).tolist()}


def clear_gain(cell, _):
    return right(38 - cell.repeat % 2 if cell.method else 22)


def table_notes(study, name):
    return " ".join(next(table for table in study.further_tables if table.name == name).notes)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr("fsrun.report.write", lambda *_: [])
    return lambda config, data: fsrun.run(config, tmp_path / "run", jobs=0, data=data)


def test_repeating_one_partition_adds_no_evidence(stores):
    def change(cell, _):
        site = (cell.fold + cell.repeat) % 3  # The same folds, in another order.
        return right(30 + cell.method * [2, 4, 8][site]) | of_groups(site)

    pair = [stores.method(name, search=ACCURACY) for name in ("all", "pso")]
    once, often = (stores.study(pair, change=change, splits=["3-fold"], repeats=n) for n in (1, 10))
    pd.testing.assert_frame_equal(once.comparisons, often.comparisons)
    assert often.comparisons.finding[0] == "no detectable difference"
    for said in (
        " ".join(often.verdict),
        table_notes(often, "differences"),
        methods.sections(often)[STATISTICS],
    ):
        assert "count once. Distinct splits: 3 of the 30 at 3-fold" in said
    assert "only 3 groups" in " ".join(often.verdict)


def test_equal_splits_do_not_make_a_selection_look_stable(stores):
    def change(cell, _):
        return of_groups(cell.fold) | {"features": [0, 1 + cell.fold]}

    studies = (stores.study(change=change, splits=["3-fold"], repeats=n) for n in (1, 10))
    once, often = (study.tables["search"]["Stability"].squeeze() for study in studies)
    assert once == often


def test_four_groups_give_three_degrees_of_freedom(stores):
    held_out = [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)]
    gains = np.array([3, 4, 5, 5, 6, 7])
    pair = [stores.method(name, search=ACCURACY) for name in ("all", "pso")]
    study = stores.study(
        pair,
        repeats=6,
        change=lambda c, _: right(30 + c.method * gains[c.repeat]) | of_groups(*held_out[c.repeat]),
    )
    # Five test sets of this size make one pass through the rows, and a sixth adds no weight.
    statistic = gains.mean() / np.sqrt((1 / 5 + 1 / 4) * gains.var(ddof=1))
    assert study.comparisons.p_value[0] == pytest.approx(2 * stats.t.sf(statistic, 3))


def test_two_cases_in_a_test_set_prove_nothing(stores):
    truth = np.arange(40) < 2
    predictions = [(np.arange(40) > 33), truth]

    def change(cell, _):
        return {"truth": truth.astype(int), "test": {"predicted": predictions[cell.method].astype(int)}}

    study = stores.study(change=change)
    assert study.comparisons.difference[0] > 0.5
    assert study.comparisons.finding[0] == "no detectable difference"
    assert "only 2 rows of the rarest class" in " ".join(study.verdict)


def test_a_rare_class_limits_the_degrees_of_freedom(stores):
    truth, alarms = (np.arange(40) < 1).astype(int), np.array([3, 4, 5, 5, 6, 7, 2, 9])

    def change(cell, record):
        predicted = np.arange(40) <= (0 if cell.method else alarms[cell.repeat])
        rows = [9000 + cell.repeat % 4, *record.rows[1:]]  # Four cases take turns.
        return {"rows": rows, "truth": truth, "test": {"predicted": predicted.astype(int)}}

    statistic = alarms.mean() / np.sqrt((1 / 5 + 1 / 4) * alarms.var(ddof=1))
    p_value = stores.study(change=change, repeats=8).comparisons.p_value[0]
    assert p_value == pytest.approx(2 * stats.t.sf(statistic, 3))


def test_an_interval_from_few_groups_is_wide_or_blank(stores):
    def interval(n_groups):
        study = stores.study(change=lambda *_: right(30) | of_groups(*range(n_groups)))
        return study.interval(study.series[0], study.series[0].primary)

    assert np.isnan(interval(4)).all()
    # Two groups of eight are all wrong. Plain percentiles of that binomial would stop at 3/8.
    assert interval(8)[0] <= 3 / 8


@pytest.mark.parametrize(
    ("ours", "theirs", "named"),
    [
        ({"preprocess": {"balance": "weights"}}, {}, "class balancing"),
        ({"preprocess": {"scale": "none"}}, {}, "preprocessing"),
        ({"params": {"n_neighbors": 1}}, {}, "classifier parameters"),
        ({"tune": {"classifier.p": [1, 2]}}, {}, "tuning"),
        (
            {"tune": {"classifier.p": [1, 2]}, "search": ACCURACY},
            {"tune": {"classifier.p": [1, 2]}},
            "tuning",
        ),
    ],
)
def test_selection_gets_no_credit_for_another_change(stores, ours, theirs, named):
    pair = [stores.method("all", **theirs), stores.method("pso", **ours)]
    study = stores.study(pair, repeats=6, change=clear_gain)
    assert study.verdict[0].startswith("This run cannot say what selection changed")
    assert "better than all features" not in " ".join(study.verdict)
    assert study.comparisons.finding[0] == "better, with other changes"
    assert study.tables["differences"]["Finding"].squeeze() == "better, with other changes"
    assert study.comparisons.also_differs_in[0] == named


def test_settings_that_change_nothing_leave_selection_its_credit(stores):
    ours = stores.method(
        "pso",
        preprocess={"missing": "median", "binning": "uniform"},
        search={"folds": 3},
        tune={"selector.w": [0, 1]},
    )
    study = stores.study([stores.method("all"), ours], [stores.data(n_complete=200)], clear_gain, repeats=6)
    assert study.verdict[0] == "Selection helped."


def test_the_headline_rests_on_the_fair_comparisons_alone(stores):
    three = [
        stores.method("all"),
        stores.method("gwo"),
        stores.method("pso", preprocess={"balance": "smote"}),
    ]
    study = stores.study(
        three, repeats=6, change=lambda c, _: right([22, 20 + c.repeat, 38 - c.repeat % 2][c.method])
    )
    assert study.verdict[0].startswith("Selection made no detectable difference")


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"search": {"evaluations": 10}}, "budget (1,000 evaluations against 10)"),
        ({"search": ACCURACY}, "the search metric"),
        ({"search": {"folds": 2}}, "inner folds"),
        ({"search": {"max_features": 2}}, "the size cap"),
        ({"search": {"size_weight": 0.5}}, "the size penalty"),
        ({"search_params": {"p": 1}}, "the model used in the search"),
        ({"selector": {"type": "random", "after": {"type": "anova"}}}, "the features to choose from"),
    ],
)
def test_random_search_must_have_had_the_same_means(stores, settings, named):
    control = stores.method("random")
    fields = control.recipe.model_dump() | settings
    fields["classifier"]["search_params"] = fields.pop("search_params", {})
    control = control.model_copy(update={"recipe": control.recipe.model_validate(fields)})
    study = stores.study([control, stores.method("pso")], repeats=6, change=clear_gain)
    assert study.comparisons.finding[0] == "better, with other changes"
    assert f"pso+knn also differs from random+knn in {named}." in " ".join(study.verdict)


def test_a_few_defined_scores_give_no_verdict(stores):
    def change(cell, _):
        if cell.fold < 3:
            return right(38 - 2 * (cell.fold % 2) if cell.method and not cell.permutation else 22)
        return {"truth": [1] * 40}

    datasets = [stores.data("first"), stores.data("second")]
    pair = [stores.method(name, search={"metric": "fnr"}) for name in ("all", "pso")]
    study = stores.study(pair, datasets, change, splits=["10-fold"], permutations=1)
    assert study.verdict[0] == "No test of selection was possible."
    assert "FNR is undefined in 7 of 10 splits" in " ".join(study.verdict)
    assert study.comparisons[["difference", "p_value"]].isna().all(axis=None)
    assert study.tables["permutations"]["p"].isna().all(axis=None)
    assert "ranks" not in study.tables


def test_dropped_rows_are_not_counted_as_training_rows(run, planted):
    planted.iloc[60:, 5] = np.nan
    config = {"selectors": ["all", {"type": "anova", "params": {"k": 1}}], "classifiers": "lr"}
    settings = {"dataset": {"target": "y"}, "splits": "4-fold", "preprocess": {"missing": "drop"}}
    study = run(config | settings, planted)
    events = (planted.y[:60] == "ill").sum()
    for said in (" ".join(study.notes), methods.paragraphs(study)[0], table_notes(study, "differences")):
        assert "Only 60 of" in said
        assert f"{events} of class ill" in said
        assert f"{study.cells.n_train.min()} to {study.cells.n_train.max()} of its 150 training rows" in said
    assert study.cells.n_train.mean() == 45
    scores = study.cells.pivot(index="fold", columns="selector", values="auc")
    gains = scores["anova"] - scores["all"]
    statistic = gains.mean() / np.sqrt((1 / 4 + 50 / 45) * gains.var())
    assert study.comparisons.p_value[0] == pytest.approx(2 * stats.t.sf(abs(statistic), 3))


def test_one_patient_with_two_labels_does_not_spoil_the_permutation_test(run):
    generator = np.random.default_rng(0)
    patients = np.repeat(np.arange(60), 3)
    y = patients % 2
    visits = pd.DataFrame(generator.normal(size=(180, 3)) + y[:, None]).add_prefix("x")
    y[0] = 1
    config = {"dataset": {"target": "y", "group": "patient"}, "classifiers": "nb", "permutations": 19}
    study = run(config, visits.assign(patient=patients, y=y))
    assert study.tables["permutations"]["p"].squeeze() == 0.05
    for said in (
        " ".join(study.verdict),
        table_notes(study, "permutations"),
        methods.sections(study)[STATISTICS],
    ):
        assert "Whole groups of equal size swapped their targets" in said


def test_guessing_the_class_with_more_visits_does_not_beat_shuffled_targets(run):
    patients = np.repeat(np.arange(40), [8, 1] * 20)
    visits = pd.DataFrame(np.random.default_rng(0).normal(size=(180, 2))).add_prefix("x")
    config = {"dataset": {"target": "y", "group": "patient"}, "classifiers": "nb", "permutations": 19}
    study = run(config | {"search": ACCURACY}, visits.assign(patient=patients, y=patients % 2))
    assert study.cells.accuracy[0] > 0.85
    assert study.tables["permutations"]["p"].squeeze() > 0.1


@pytest.mark.parametrize(("rows", "asks"), [(4000, True), (5000, False)])
def test_more_repeats_are_advised_unless_the_test_set_is_ample(stores, rows, asks):
    methods = [stores.method("all"), stores.method("pso")]
    study = stores.study(
        methods,
        change=lambda cell, _: dict(stores.record(stores.data(), methods[cell.method], cell, rows=rows)),
    )
    assert any("Set repeats" in sentence for sentence in study.verdict) == asks
