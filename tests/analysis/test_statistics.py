import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

from fsrun.analysis.statistics import significance
from fsrun.metrics import Outcome, get_metric
from fsrun.report.figures import curves


def paired(both, gained, lost, neither):
    sizes = [both, gained, lost, neither]
    return np.repeat([True, True, False, False], sizes), np.repeat([True, False, True, False], sizes)


def test_corrected_t_on_paper():
    # Mean 0.02 and variance 0.00025, so the error is sqrt((1/5 + 1/4) * 0.00025) = 0.0106066.
    result = significance.corrected_t(np.array([0.0, 0.01, 0.02, 0.03, 0.04]), 0.25)
    assert result.p_value == pytest.approx(2 * stats.t.sf(0.02 / 0.0106066, 4), rel=1e-5)
    assert (result.low, result.high) == pytest.approx((0.02 - 0.029449, 0.02 + 0.029449), abs=1e-6)


def test_corrected_t_without_overlap_is_the_plain_t_test():
    differences = np.random.default_rng(0).normal(0.3, 1, 12)
    expected = stats.ttest_1samp(differences, 0)
    result = significance.corrected_t(differences, 0)
    assert (result.p_value, result.low, result.high) == pytest.approx(
        (expected.pvalue, *expected.confidence_interval())
    )


@pytest.mark.parametrize("differences", [[], [0.1], [0, 0, 0], [0.3 - 0.2, 0.2 - 0.1, 0.8 - 0.7]])
def test_no_variance_gives_no_p_value(differences):
    assert np.isnan(significance.corrected_t(np.array(differences, dtype=float), 0.25).p_value)


@pytest.mark.parametrize(
    "table", [(36, 12, 2, 0), (50, 0, 0, 7), (0, 5, 0, 0), (20, 3, 3, 4), (1, 40, 60, 9)]
)
def test_mcnemar_and_wilson_agree_with_libraries(table):
    ours, theirs = paired(*table)
    assert significance.mcnemar(ours, theirs).p_value == pytest.approx(
        mcnemar(np.reshape(table, (2, 2))).pvalue
    )
    expected = stats.binomtest(int(ours.sum()), len(ours)).proportion_ci(method="wilson")
    assert significance.wilson(int(ours.sum()), len(ours)) == pytest.approx(tuple(expected))


def test_the_paired_interval_covers_the_truth():
    generator = np.random.default_rng(0)
    results = [
        significance.mcnemar(*paired(*each))
        for each in generator.multinomial(57, [0.8, 0.1, 0.04, 0.06], 1000)
    ]
    assert 0.94 < np.mean([each.low <= 0.06 <= each.high for each in results]) < 0.99


def test_holm_agrees_with_statsmodels_and_skips_missing_values():
    p_values = np.random.default_rng(1).random(12) ** 3
    adjusted = significance.holm([np.nan, *p_values])
    assert np.isnan(adjusted[0])
    assert adjusted[1:] == pytest.approx(multipletests(p_values, method="holm")[1])


def test_friedman_agrees_with_scipy_under_ties():
    losses = np.random.default_rng(2).integers(4, size=(9, 4)).astype(float)
    found = significance.friedman(losses)
    assert found.mean_ranks == pytest.approx(stats.rankdata(losses, axis=1).mean(axis=0))
    assert (found.statistic, found.p_value) == pytest.approx(tuple(stats.friedmanchisquare(*losses.T)))


def test_stability():
    assert significance.stability([5, 5, 5], 5, 10) == 1
    # Subsets {0, 1} and {0, 2} of 4: 1 - 2 * (0.5 / 4) / 0.25.
    assert significance.stability([2, 1, 1], 2, 4) == pytest.approx(0)
    masks = np.random.default_rng(3).random((200, 50)) < 0.3
    assert significance.stability(masks.sum(axis=0), 200, 50) == pytest.approx(0, abs=0.01)
    assert np.isnan(significance.stability([1, 1], 1, 4))
    assert np.isnan(significance.stability([3, 3], 3, 2))


def test_the_bootstrap_of_counts_matches_scikit_learn_on_the_same_resamples():
    generator = np.random.default_rng(4)
    outcome = Outcome(np.arange(90) % 3, generator.integers(3, size=90), None, 3)
    units = significance.units_of(90, np.arange(90) // 2)
    scores = significance.bootstrap(get_metric("balanced_accuracy", "classification"), [outcome], units)[0]
    weights = next(significance.resamples(units))[:20]
    assert (weights[:, ::2] == weights[:, 1::2]).all()
    expected = [
        balanced_accuracy_score(outcome.truth, outcome.predicted, sample_weight=each) for each in weights
    ]
    assert scores[:20] == pytest.approx(expected)


def test_the_bootstrap_error_of_a_mean_is_the_textbook_one():
    errors = np.random.default_rng(5).exponential(size=300)
    scores = significance.bootstrap(
        get_metric("mae", "regression"), [Outcome(np.zeros(300), errors)], np.arange(300)
    )
    assert scores.std() == pytest.approx(stats.sem(errors), rel=0.08)


def test_few_differing_rows_are_worth_a_sign_test_at_most():
    resampled = np.random.default_rng(6).normal(0.1, 0.01, 1000)
    assert significance.paired_bootstrap(0.1, resampled, 50, n_differing=4).p_value == 0.125
    assert significance.paired_bootstrap(0.1, resampled, 50, n_differing=40).p_value < 1e-6


def test_the_bootstrap_of_accuracy_is_near_the_exact_test():
    ours, theirs = paired(300, 25, 12, 40)
    outcomes = [Outcome(np.ones(377, dtype=int), right.astype(int), None, 2, 1) for right in (ours, theirs)]
    first, second = significance.bootstrap(get_metric("accuracy", "classification"), outcomes, np.arange(377))
    result = significance.paired_bootstrap(13 / 377, first - second, 377, n_differing=37)
    assert result.p_value == pytest.approx(stats.binomtest(25, 37).pvalue, abs=0.012)


def test_the_mean_roc_curve_has_the_mean_area():
    generator, truth = np.random.default_rng(7), np.arange(60) % 2
    scores = (generator.random((3, 60)) + 0.4 * truth).round(1)
    curve = curves.mean_roc([Outcome(truth, truth, np.c_[1 - score, score], 2, 1) for score in scores])
    assert curve.mean() == pytest.approx(
        np.mean([roc_auc_score(truth, score) for score in scores]), abs=0.005
    )


def test_the_bootstrap_of_auc_matches_scikit_learn_under_ties():
    generator = np.random.default_rng(8)
    truth = np.arange(60) % 2
    score = (generator.random(60) + 0.4 * truth).round(1)
    outcome, units = Outcome(truth, truth, np.c_[1 - score, score], 2, 1), np.arange(60)
    scores = significance.bootstrap(get_metric("auc", "classification"), [outcome], units)[0]
    weights = next(significance.resamples(units))[:10]
    assert scores[:10] == pytest.approx([roc_auc_score(truth, score, sample_weight=each) for each in weights])


def test_friedman_compares_two_methods():
    # Four wins, one loss and one tie give chi-squared = (4 - 1)² / 5.
    found = significance.friedman(np.array([[0, 1]] * 4 + [[1, 0], [1, 1]], float))
    assert (found.mean_ranks.tolist(), found.p_value) == (
        [1.25, 1.75],
        pytest.approx(stats.chi2.sf(9 / 5, 1)),
    )
    assert np.isnan(significance.friedman(np.ones((3, 2))).p_value)


def test_wilson_solves_the_score_equation():
    bounds = np.array(significance.wilson(81, 263))
    z = (81 / 263 - bounds) / np.sqrt(bounds * (1 - bounds) / 263)
    assert z == pytest.approx([1.959964, -1.959964])
