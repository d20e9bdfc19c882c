"""Tests of ranks, against SciPy."""

import numpy as np
import pytest
from scipy import stats

from fsrun.analysis.statistics import significance


def by_every_choice_of_signs(differences):
    kept = differences[differences != 0]
    ranks = stats.rankdata(abs(kept))
    signs = 1 - 2 * (np.arange(2 ** len(kept))[:, None] >> np.arange(len(kept)) & 1)
    return np.mean(abs(signs @ ranks) >= abs(np.sign(kept) @ ranks))


@pytest.mark.parametrize("size", [2, 6, 13, 14, 30, 50, 51, 200])
def test_signed_rank_without_ties(size):
    differences = np.random.default_rng(size).normal(0.4, size=size)
    assert significance.signed_rank(differences).p_value == pytest.approx(stats.wilcoxon(differences).pvalue)


@pytest.mark.parametrize("size", [14, 15, 30, 80])
@pytest.mark.parametrize("kind", ["ties", "ties and zeros", "one zero"])
def test_signed_rank_with_ties_or_zeros(size, kind):
    generator = np.random.default_rng(size)
    differences = {
        "ties": generator.choice([-2.0, -1, 1, 2, 3], size),
        "ties and zeros": generator.choice([-1.0, 0, 1, 2], size),
        "one zero": np.append(0, generator.normal(0.5, size=size - 1)),
    }[kind]
    expected = stats.wilcoxon(differences, method="approx").pvalue
    assert significance.signed_rank(differences).p_value == pytest.approx(expected)


@pytest.mark.parametrize("size", range(2, 14))
def test_signed_rank_is_exact_for_few_pairs_with_ties(size):
    differences = np.append(1, np.random.default_rng(size).integers(-2, 5, size - 1)).astype(float)
    found = significance.signed_rank(differences).p_value
    assert found == pytest.approx(by_every_choice_of_signs(differences))
    if size == 7 and hasattr(stats, "_wilcoxon"):  # Earlier releases of SciPy have no exact test with ties.
        assert found == pytest.approx(stats.wilcoxon(differences).pvalue)


def test_equal_samples_do_not_differ_and_rounding_makes_no_difference():
    assert significance.signed_rank(np.zeros(30)).p_value == 1
    assert significance.signed_rank(np.full(30, 0.1 + 0.2 - 0.3)).p_value == 1
    assert significance.rank_sum(np.full(30, 0.3), np.full(30, 0.1 + 0.2)).p_value == 1


def test_the_direction_is_that_of_the_ranks_not_of_the_mean():
    differences = np.append(np.full(19, -1.0), 100)
    assert significance.signed_rank(differences).lean < 0 < differences.mean()


@pytest.mark.parametrize("size", [4, 30])
@pytest.mark.parametrize("digits", [0, 6])
def test_rank_sum(size, digits):
    first, second = np.random.default_rng(size).normal([[0], [1]], size=(2, size)).round(digits)
    found = significance.rank_sum(first, second)
    assert found.p_value == pytest.approx(stats.mannwhitneyu(first, second).pvalue)
    assert 2 * found.lean == np.sign(first[:, None] - second).sum()
