import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import TargetEncoder

from fsrun import Preprocessor

RNG = np.random.default_rng(0)
CODES = RNG.integers(300, size=(3000, 1)).astype(float)


def prepared(y, X=CODES, **options):
    steps = Preprocessor(categorical=[0], scale="none", random_state=0)
    return steps, steps.prepare(X, y, **options).X


def test_new_rows_get_what_scikit_learn_gives():
    y, new = RNG.integers(2, size=3000), np.array([[0.0], [7], [299], [5000]])
    expected = TargetEncoder(smooth=10).fit(CODES, y).transform(new) - y.mean()
    assert prepared(y)[0].apply(new) == pytest.approx(expected * 2**0.5)  # The classes are 2**0.5 apart.


def test_a_row_does_not_see_its_own_target_or_its_groups():
    y = RNG.integers(2, size=3000)
    steps, X = prepared(y)
    assert roc_auc_score(y, steps.apply(CODES)[:, 0]) > 0.65
    assert roc_auc_score(y, X[:, 0]) == pytest.approx(0.5, abs=0.04)
    groups = CODES[:, 0].astype(int)
    assert not prepared(groups % 2, groups=groups)[1].any()


def test_levels_that_decide_among_three_classes_stay_apart():
    y = CODES[:, 0].astype(int) % 5 // 2
    _, X = prepared(y)
    assert np.diff(np.sort([X[y == number].mean() for number in range(3)])).min() > 0.05


def test_a_hundred_levels_still_get_a_column_each():
    assert prepared(RNG.integers(2, size=3000), CODES % 100)[1].shape == (3000, 100)
