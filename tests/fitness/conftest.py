import numpy as np
import pytest
from sklearn.datasets import make_classification, make_regression
from sklearn.preprocessing import scale


@pytest.fixture(scope="session")
def table():
    """Standardised columns with a signal. No classes means a numeric target."""

    def make(classes=2, rows=300, columns=12, seed=0):
        if not classes:
            X, y = make_regression(rows, columns, n_informative=5, noise=20, random_state=seed)
            return scale(X), scale(y)
        shares = np.linspace(2, 1, classes)
        X, y = make_classification(
            rows,
            columns,
            n_informative=5,
            n_classes=classes,
            weights=shares / shares.sum(),
            random_state=seed,
        )
        return scale(X), y

    return make
