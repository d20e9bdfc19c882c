import numpy as np
import pytest
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression

from fsrun.selection.information import mutual_information


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("classify", [True, False])
def test_it_gives_what_scikit_learn_gives(seed, classify):
    rng = np.random.default_rng(seed)
    n, k = rng.integers(60, 200), int(rng.integers(1, 6))
    X = rng.normal(size=(n, 7)) * [1, 1e4, 1, 3, 1, 1, 1]
    y = X[:, 0] + X[:, 3] / 3 + (X[:, 4] > 0) + rng.normal(size=n)
    X[:, 3], X[:, 4], X[:, 5], X[:, 6] = X[:, 3].round(), X[:, 4] > 0, 1, np.arange(n) == 0
    if classify:
        y = np.digitize(y, np.quantile(y, [0.3, 0.6]))
        y[0] = 3  # A class of one row.
    estimate = mutual_info_classif if classify else mutual_info_regression
    expected = estimate(X, y, discrete_features=[4, 5, 6], n_neighbors=k, random_state=seed)
    assert expected.max() > 0.05
    assert mutual_information(X, y, classify, k, seed) == pytest.approx(expected, abs=1e-12)
