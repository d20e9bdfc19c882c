"""Classes that are too small to be in every fold."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

import fsrun
from fsrun.analysis.statistics.best import pick_method
from fsrun.analysis.statistics.risks import Pool
from fsrun.config.load import load
from fsrun.data.builtin import bundled
from fsrun.data.checks.splittable import require_splittable
from fsrun.data.dataset import Dataset
from fsrun.errors import InputError
from fsrun.metrics import Outcome, get_metric
from fsrun.splits import Cohort, parse_split


def of_sizes(*sizes):
    y = np.repeat(np.arange(len(sizes)), sizes)
    return Dataset("d", y[:, None], y, ("x",), classes=tuple("abcdefgh"[: len(sizes)]))


def guesses(truth, n_classes, signal, seed=0):
    scores = np.random.default_rng(seed).random((len(truth), n_classes)) + signal * np.eye(n_classes)[truth]
    return Outcome(truth, scores.argmax(axis=1), scores / scores.sum(axis=1, keepdims=True), n_classes)


def metric(name):
    return get_metric(name, "classification")


@pytest.mark.parametrize("split", ["80-20", "10-fold"])
@pytest.mark.parametrize("sizes", [(50, 1), (50, 3, 2), (2,) * 8])
def test_two_classes_must_reach_every_test_set(split, sizes):
    with pytest.raises(InputError, match=r"needs two classes of at least \d+ rows, but .*'b' has"):
        require_splittable(of_sizes(*sizes), parse_split(split), 5)


@pytest.mark.parametrize("name", ["90-10", "80-20", "50-50", "30-70", "2-fold", "10-fold"])
def test_every_split_that_is_allowed_can_be_learnt_and_scored(name):
    split, generator, n_allowed = parse_split(name), np.random.default_rng(0), 0
    for seed in range(40):
        data = of_sizes(*generator.choice([1, 2, 4, 7, 11, 30], generator.integers(2, 9)))
        try:
            require_splittable(data, split, 5)
        except InputError:
            continue
        n_allowed += 1
        for train, test in split.outer_folds(data.cohort, seed):
            assert sorted([*train, *test]) == list(range(len(data.y)))
            y = data.y[train]
            with warnings.catch_warnings(action="error"):
                inner = split.inner_folds(Cohort(len(y), y), 5, seed)
            assert np.ptp(data.y[test])
            assert all(np.ptp(y[rows]) for rows, _ in inner)
    assert n_allowed >= 10


def test_a_hold_out_tests_a_row_of_a_small_class_as_often_as_any_other():
    data, tested = of_sizes(81, 61, 4, 2, 1), []
    for seed in range(500):
        [(_, test)] = parse_split("80-20").outer_folds(data.cohort, seed)
        tested.append(np.bincount(data.y[test], minlength=5))
    expected = np.bincount(data.y) * 30 / 149
    assert np.abs(tested - expected).max() < 1
    np.testing.assert_allclose(np.mean(tested, axis=0), expected, atol=0.07)


def test_a_small_class_may_occur_only_in_the_latest_rows():
    y = np.append(np.arange(58) % 2, [2, 2])
    split, cohort = parse_split("by-date"), Cohort(60, y, dates=np.arange(60))
    split.require_usable(cohort, 3)
    with pytest.raises(InputError, match="only in the latest rows"):
        split.require_usable(replace(cohort, strata=np.append(y[:54], [2] * 6)), 3)


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
@pytest.mark.parametrize("signal", [0.3, 0.9])
def test_an_average_over_the_tested_classes_is_scikit_learns(signal):
    outcome = guesses(np.resize([0, 1, 3], 40), 4, signal)
    truth, predicted = outcome.truth, outcome.predicted
    expected = {
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, predicted),
        "f1": metrics.f1_score(truth, predicted, average="macro"),
        "precision": metrics.precision_score(truth, predicted, average="macro"),
        "auc": np.mean([metrics.roc_auc_score(truth == n, outcome.scores[:, n]) for n in (0, 1, 3)]),
    }
    assert {name: metric(name).score(outcome) for name in expected} == pytest.approx(expected)
    assert metric("f1").score_counts(outcome.confusion()[None], None) == pytest.approx([expected["f1"]])


@pytest.mark.parametrize("name", ["balanced_accuracy", "recall", "auc"])
def test_one_tested_class_or_a_resample_that_lacks_one_has_no_average(name):
    assert np.isnan(metric(name).score(guesses(np.zeros(9, int), 3, 0.5)))
    outcome = guesses(np.resize([0, 1, 2], 30), 4, 0.5)
    weights = np.array([np.ones(30), outcome.truth != 2])
    assert np.isnan(metric(name).scores(replace(outcome, weights=weights))).tolist() == [False, True]


@pytest.mark.parametrize("with_scores", [True, False])
def test_chance_is_judged_on_the_classes_that_are_large_enough(with_scores):
    y = of_sizes(60, 40, 2).y

    def pick(name, signal, seed=0):
        outcome = guesses(y, 3, signal, seed)
        outcome = outcome if with_scores else replace(outcome, scores=None)
        return pick_method([Pool(outcome, np.arange(len(y)), np.arange(len(y)))], [1], metric(name))

    macro, by_row = pick("balanced_accuracy", 0.6), pick("accuracy", 0.6)
    assert macro.beats_chance
    assert np.isnan(macro.low)
    assert by_row.low < by_row.score < by_row.high
    assert sum(pick("accuracy", 0, seed).beats_chance for seed in range(20)) <= 2


def test_zoo_and_lymphography_run_whole(tmp_path):
    config = {"dataset": ["zoo", "lymphography"], "classifiers": ["knn"], "splits": ["80-20", "10-fold"]}
    config |= {"selectors": ["all", "random"], "search": {"evaluations": 4, "kernels": False}, "figures": []}
    study = fsrun.run(config, tmp_path, jobs=0)
    notes = " ".join(study.notes)
    assert not study.failures
    assert not study.warnings
    assert "'amphibian' has 4" in notes
    assert "fibrosis in 6 and normal in 8 of 10 test sets (Lymphography, 10-fold)" in notes
    assert all(series.n_undefined("auc") == 0 for series in study.series)
    assert [answer.estimate.beats_chance for answer in study.answers] == [True, True]


def test_init_keeps_the_small_classes_of_lymphography(tmp_path):
    bundled.read("lymphography")[0].to_csv(tmp_path / "lymph.csv", index=False)
    proposal = fsrun.init(tmp_path / "lymph.csv", "diagnosis", tmp_path / "study.yaml")
    assert len(load(proposal.path).datasets[0].y) == 148


def config_with_labels(tmp_path, rare, usual=("good", "bad"), **keys):
    labels = [*usual] * 30 + rare
    values = np.random.default_rng(0).random((len(labels), 2))
    lines = (f"{a},{b},{label}\n" for (a, b), label in zip(values, labels, strict=True))
    (tmp_path / "d.csv").write_text("".join(lines), encoding="utf-8")
    return {"dataset": {"path": str(tmp_path / "*.csv"), "target": "last", **keys}, "classifiers": ["nb"]}


@pytest.mark.parametrize("rare", [["goood"], ["goood"] * 4, ["goood", "bda"]])
def test_a_stray_label_does_not_make_a_third_class(tmp_path, rare):
    with pytest.raises(InputError, match=r"d: nearly all rows are in two classes, but .*'goood' has"):
        load(config_with_labels(tmp_path, rare))
    assert len(load(config_with_labels(tmp_path, rare, drop_classes=rare)).datasets[0].classes) == 2
    assert "goood" in load(config_with_labels(tmp_path, rare, drop_classes=[])).datasets[0].classes


@pytest.mark.parametrize("rare", [["c"], ["fair"] * 3, ["c"] * 5, ["c"] * 4 + ["d"] * 2, ["c"] * 30 + ["d"]])
def test_other_small_classes_are_kept(tmp_path, rare):
    assert set(load(config_with_labels(tmp_path, rare)).datasets[0].classes) == {"good", "bad", *rare}


def test_a_small_class_that_continues_the_others_is_no_typing_error(tmp_path):
    for rare, usual in (["type 3"], ["type 1", "type 2"]), ([2], [0, 1]), ([0], [1, 2]), ([2], [1, 3]):
        assert len(load(config_with_labels(tmp_path, rare, usual, header=False)).datasets[0].classes) == 3
    with pytest.raises(InputError, match="'9' has 1"):
        load(config_with_labels(tmp_path, [9], [0, 1], header=False))
