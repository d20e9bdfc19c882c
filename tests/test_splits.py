import numpy as np
import pytest
from sklearn.model_selection import StratifiedKFold, train_test_split

from fsrun.errors import InputError
from fsrun.splits import Split

CLASSES = np.random.default_rng(0).integers(3, size=120)


def test_splits_are_scikit_learns():
    [(train, test)] = Split.parse("70-30").rows(120, CLASSES, None, 7)
    expected = train_test_split(np.arange(120), test_size=0.3, stratify=CLASSES, random_state=7)
    assert [train.tolist(), test.tolist()] == [rows.tolist() for rows in expected]
    folds = StratifiedKFold(4, shuffle=True, random_state=7).split(CLASSES, CLASSES)
    for (_, ours), (_, theirs) in zip(Split.parse("4-fold").rows(120, CLASSES, None, 7), folds, strict=True):
        assert ours.tolist() == theirs.tolist()


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("name", ["80-20", "3-fold"])
@pytest.mark.parametrize("classes", [CLASSES, None])
def test_a_group_stays_on_one_side(name, classes, seed):
    groups = np.random.default_rng(seed).integers(30, size=120) * 7
    for train, test in Split.parse(name).rows(120, classes, groups, seed):
        assert not set(groups[train]) & set(groups[test])
        assert sorted([*train, *test]) == list(range(120))


@pytest.mark.parametrize("seed", range(10))
def test_a_grouped_hold_out_keeps_a_rare_class_on_both_sides(seed):
    groups = np.repeat(np.arange(50), 3)
    classes = (groups < 5).astype(int)
    [(train, test)] = Split.parse("80-20").rows(150, classes, groups, seed)
    assert (classes[train].sum(), classes[test].sum()) == (12, 3)


@pytest.mark.parametrize(("text", "name"), [("90:10", "90-10"), ("80/20", "80-20"), ("10 Folds", "10-fold")])
def test_other_spellings(text, name):
    assert Split.parse(text).name == name


@pytest.mark.parametrize("text", ["80-30", "1-fold", "0.2", "100-0", ""])
def test_bad_splits(text):
    with pytest.raises(InputError):
        Split.parse(text)
