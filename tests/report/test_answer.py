"""The answer: which method, which features, and how good."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score
from typer.testing import CliRunner

import fsrun
from fsrun.analysis.statistics.best import pick_method
from fsrun.analysis.statistics.risks import Pool
from fsrun.cli import app
from fsrun.metrics import get_metric
from fsrun.runner.final import describe_features
from fsrun.selection.sample import Sample
from fsrun.targets import Classes, kind_of

KIND = Classes(("well", "ill"), 1)
AUC = KIND.metric("auc")


def scored(y, risks):
    return KIND.outcome(y, risks > 0.5, np.column_stack([1 - risks, risks]))


def picked(outcomes, complexity, units, metric, are_sites=False):
    pools = [Pool(outcome, np.arange(len(units)), units) for outcome in outcomes]
    return pick_method(pools, complexity, metric, are_sites)


def test_a_large_test_set_needs_fewer_draws_for_the_same_interval():
    y = np.arange(10_000) % 2
    pick = picked([scored(y, np.random.default_rng(0).random(len(y)))], [1], np.arange(len(y)), AUC)
    error = (3 * len(y) / np.e) ** -0.5  # Of a guess's AUC, on the rows that a draw leaves.
    assert pick.n_draws == 200
    assert pick.high - pick.low == pytest.approx(2 * 1.96 * error * (1 - 1 / np.e) ** 0.5, rel=0.2)


def test_picking_the_best_of_many_guesses_is_corrected():
    rng, y = np.random.default_rng(0), np.arange(100) % 2
    picks = [
        picked([scored(y, rng.random(100)) for _ in range(20)], [1] * 20, np.arange(100), AUC)
        for _ in range(12)
    ]
    assert np.mean([pick.pooled_scores.max() for pick in picks]) > 0.59
    assert np.mean([pick.score for pick in picks]) == pytest.approx(0.5, abs=0.03)
    assert not any(pick.beats_chance for pick in picks)


def test_the_simplest_method_wins_only_if_it_is_about_as_good():
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    good = y + rng.normal(size=400)
    outcomes = [scored(y, good), scored(y, good - 0.02 * y), scored(y, good - 0.6 * y)]
    pick = picked(outcomes, [30, 10, 2], np.arange(400), AUC)
    assert (pick.best, pick.chosen, pick.beats_chance) == (0, 1, True)
    assert pick.low < pick.pooled_scores[1] < pick.high


def test_repeats_and_a_groups_rows_do_not_narrow_the_interval():
    y = np.arange(60) % 2
    risks = y + np.random.default_rng(0).normal(size=60)
    once = picked([scored(y, risks)], [1], np.arange(60), AUC)
    copied = picked([scored(np.tile(y, 5), np.tile(risks, 5))], [1], np.tile(np.arange(60), 5), AUC)
    assert (copied.low, copied.high) == pytest.approx((once.low, once.high))


def test_a_perfect_score_is_not_certain_and_five_cases_give_no_interval():
    y = np.arange(40) % 2
    assert picked([scored(y, y * 1.0)], [1], np.arange(40), AUC).low == pytest.approx(0.95)
    y = (np.arange(100) < 5) * 1
    pick = picked([scored(y, y * 1.0)], [1], np.arange(100), AUC)
    assert np.isnan(pick.low)
    assert not pick.beats_chance


def test_one_site_gives_an_interval_from_its_rows():
    y, rows = np.arange(60) % 2, np.arange(60)
    outcome = scored(y, y + np.random.default_rng(0).normal(size=60))
    plain, site = (picked([outcome], [1], units, AUC, are_sites=True) for units in (rows, np.zeros(60)))
    assert (site.low, site.high, site.n_sites, site.beats_chance) == (plain.low, plain.high, 1, True)


def test_putting_a_few_sites_in_the_right_order_does_not_beat_chance():
    rng, rows = np.random.default_rng(0), np.arange(600)
    sites = rows % 3
    y = (rng.random(600) < np.array([0.1, 0.5, 0.9])[sites]) * 1
    pick = picked([scored(y, (sites + rng.random(600)) / 3)], [1], sites, AUC, are_sites=True)
    assert pick.low > 0.7
    assert not pick.beats_chance
    subjects = picked([scored(rows % 2, rows % 2 * 1.0)], [1], rows % 4, AUC, are_sites=True)
    assert np.isnan(subjects.low)


def test_a_direction_counts_the_rows_of_a_site_but_not_the_copies_of_a_subject():
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    sites = Sample((y + rng.normal(size=200))[:, None], y, KIND, groups=np.arange(200) // 70)
    assert describe_features(sites, np.array([True]))[0].direction == 1
    subjects = np.arange(200) % 10
    copies = Sample(rng.normal(size=(10, 200))[subjects], y, KIND, groups=subjects)
    assert np.mean([each.direction != 0 for each in describe_features(copies, np.ones(200, bool))]) < 0.1


CONFIG = """
dataset: {path: table.csv, target: y, positive: ill}
selectors: [all, {type: forward}]
classifiers: [lr]
splits: [3-fold]
search: {evaluations: 40, max_features: 3, folds: 3}
threshold: youden
"""


def test_the_answer_comes_first_and_fit_saves_that_model(planted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    planted.assign(twin=planted.x0 + np.random.default_rng(1).normal(0, 0.4, 200)).to_csv(
        "table.csv", index=False
    )
    (tmp_path / "study.yaml").write_text(CONFIG)
    shown = CliRunner().invoke(app, ["run", "study.yaml", "--jobs", "0"]).stdout
    assert shown.split()[:9] == ["Answer", "-", "To", "predict", "'y',", "use", "forward+lr", "with", "3"]

    (answer,) = pd.read_csv("results/study/answer.csv").to_dict("records")
    assert list(answer) == [
        "dataset",
        "method",
        "features",
        "metric",
        "score",
        "ci_low",
        "ci_high",
        "beats_chance",
    ]
    assert (answer["method"], answer["metric"], answer["beats_chance"]) == ("forward+lr", "auc", True)
    assert 0.9 < answer["ci_low"] < answer["score"] < answer["ci_high"] <= 1
    features = pd.read_csv("results/study/answer-features.csv", index_col=0)
    assert features.Direction.to_dict() == {
        "x0": "higher in y = ill",
        "x1": "higher in y = ill",
        "x2": "lower in y = ill",
    }
    assert features["Near substitutes"].dropna().str.split().str[0].to_dict() == {"x0": "twin"}

    card = fsrun.fit("study.yaml").model.card
    assert (card.method, card.features) == ("forward+lr", sorted(json.loads(answer["features"])))
    assert f"at a risk of {card.decision_threshold:.2g} or more" in " ".join(shown.split())
    assert fsrun.rebuild_report("results/study").answer.features[0] == answer["features"]


def test_noise_is_called_noise_and_a_class_that_is_never_predicted_is_named(planted, tmp_path):
    frame = planted.assign(y=np.where(np.arange(200) % 13 == 0, "ill", "well")).iloc[:, -4:]
    config = {
        "dataset": {"target": "y"},
        "selectors": ["all", "anova"],
        "classifiers": ["lr"],
        "splits": ["5-fold"],
    }
    study = fsrun.run(config, tmp_path, jobs=0, data=frame)
    assert not study.answer.beats_chance[0]
    assert study.answer_texts[0][1][0].startswith("No method was shown to predict 'y' better than chance")
    assert study.verdict[0].startswith("No method was shown to beat chance")
    assert any("'ill' was never predicted by all and anova" in sentence for sentence in study.verdict)
    assert "answer-features" not in study.tables


def test_a_single_method_keeps_its_own_score():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=16)
    predicted = truth + rng.normal(0, 0.5, 16)
    outcome = kind_of((), None).outcome(truth, predicted, None)
    pick = picked([outcome], [1], np.arange(16) // 2, get_metric("r2", "regression"))
    assert pick.score == pytest.approx(r2_score(truth, predicted))
    assert pick.low < pick.score < pick.high


def test_many_answers_are_one_table_and_a_shared_note_is_said_once(planted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    noise = np.random.default_rng(2).normal(size=(4, 200))
    targets = {f"t{n}": planted.x0 * (n < 3) + noise[n] for n in range(4)}
    planted[["x0", "x1"]].assign(constant=1, **targets).to_csv("table.csv", index=False)
    (tmp_path / "study.yaml").write_text(
        "{dataset: {path: table.csv, target: [t0, t1, t2, t3]}, selectors: [all], classifiers: [lr], "
        "splits: [2-fold]}"
    )
    shown = CliRunner().invoke(app, ["run", "study.yaml", "--jobs", "0"]).stdout
    rows = [line for line in shown.splitlines() if " to " in line and "all+lr" in line]
    assert [row.endswith("yes") for row in rows] == [True, True, True, False]
    assert shown.count("'constant'") == 1
    assert "The answer for each data set" in (tmp_path / "results/study/report.html").read_text("utf-8")
