import numpy as np
import pytest
from sklearn.model_selection import LeaveOneGroupOut, StratifiedKFold, train_test_split

from fsrun.errors import InputError
from fsrun.splits import Cohort, parse_split

CLASSES = np.random.default_rng(0).integers(3, size=120)


def test_splits_are_scikit_learns():
    [(train, test)] = parse_split("70-30").outer_folds(Cohort(120, CLASSES), 7)
    expected = train_test_split(np.arange(120), test_size=0.3, stratify=CLASSES, random_state=7)
    assert [train.tolist(), test.tolist()] == [rows.tolist() for rows in expected]
    folds = StratifiedKFold(4, shuffle=True, random_state=7).split(CLASSES, CLASSES)
    for (_, ours), (_, theirs) in zip(
        parse_split("4-fold").outer_folds(Cohort(120, CLASSES), 7), folds, strict=True
    ):
        assert ours.tolist() == theirs.tolist()


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("name", ["80-20", "3-fold"])
@pytest.mark.parametrize("classes", [CLASSES, None])
def test_a_group_stays_on_one_side(name, classes, seed):
    groups = np.random.default_rng(seed).integers(30, size=120) * 7
    for train, test in parse_split(name).outer_folds(Cohort(120, classes, groups), seed):
        assert not set(groups[train]) & set(groups[test])
        assert sorted([*train, *test]) == list(range(120))


@pytest.mark.parametrize("seed", range(10))
def test_a_grouped_hold_out_keeps_a_rare_class_on_both_sides(seed):
    groups = np.repeat(np.arange(50), 3)
    classes = (groups < 5).astype(int)
    [(train, test)] = parse_split("80-20").outer_folds(Cohort(150, classes, groups), seed)
    assert (classes[train].sum(), classes[test].sum()) == (12, 3)


@pytest.mark.parametrize(("text", "name"), [("90:10", "90-10"), ("80/20", "80-20"), ("10 Folds", "10-fold")])
def test_other_spellings(text, name):
    assert parse_split(text).name == name


@pytest.mark.parametrize("text", ["80-30", "1-fold", "0.2", "100-0", ""])
def test_bad_splits(text):
    with pytest.raises(InputError):
        parse_split(text)


@pytest.mark.parametrize(("n_groups", "fewest"), [(4, 3), (8, 9), (30, 10)])
def test_repeats_of_few_groups_differ(n_groups, fewest):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(n_groups), 30)
    cohort = Cohort(len(groups), rng.random(len(groups)) < rng.uniform(0.2, 0.6, n_groups)[groups], groups)
    partitions = {
        frozenset(frozenset(groups[test]) for _, test in parse_split("3-fold").outer_folds(cohort, seed))
        for seed in range(10)
    }
    assert len(partitions) >= fewest


@pytest.mark.parametrize("seed", range(20))
def test_grouped_folds_share_out_a_rare_class_and_test_each_row_once(seed):
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(40), rng.integers(1, 9, 40))
    classes = np.isin(groups, rng.choice(40, 5, replace=False)).astype(int)
    tests = [
        test for _, test in parse_split("5-fold").outer_folds(Cohort(len(groups), classes, groups), seed)
    ]
    assert all(set(classes[test]) == {0, 1} for test in tests)
    assert sorted(np.concatenate(tests)) == list(range(len(groups)))


@pytest.mark.parametrize("seed", range(20))
def test_dated_folds_train_on_earlier_rows_of_other_groups(seed):
    rng = np.random.default_rng(seed)
    groups = rng.integers(50, size=120)
    dates = rng.integers(25, size=50)[groups] + rng.integers(4, size=120)
    cohort, design = Cohort(120, CLASSES, groups, dates=dates), parse_split("by-date")
    inner = design.inner_folds(cohort, 4, seed)
    for train, test in [*design.outer_folds(cohort, seed), *inner]:
        assert dates[train].max() < dates[test].min()
        assert not set(groups[train]) & set(groups[test])
    held_out = np.concatenate([test for _, test in inner])
    assert len(set(held_out)) == len(held_out) > 40


def test_the_latest_fifth_is_tested_and_equal_dates_stay_together():
    dates = np.array([9, 1, 2, 3, 4, 5, 6, 7, 8, 8, 8, 0, 0, 0, 0])
    [(train, test)] = parse_split("by-date").outer_folds(Cohort(15, dates=dates), 0)
    assert (len(train), test.tolist()) == (11, [0, 8, 9, 10])


def test_by_group_leaves_one_group_out_as_scikit_learn_does():
    groups = np.random.default_rng(1).integers(4, size=120)
    ours = parse_split("by-group").outer_folds(Cohort(120, CLASSES, groups), 0)
    theirs = LeaveOneGroupOut().split(CLASSES, CLASSES, groups)
    assert [test.tolist() for _, test in ours] == [test.tolist() for _, test in theirs]
