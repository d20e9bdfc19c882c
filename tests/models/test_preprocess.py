import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, MinMaxScaler, OneHotEncoder, StandardScaler
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.estimator_checks import check_estimator

from fsrun import InputError, Preprocessor

SCALERS = {
    "standard": StandardScaler(),
    "minmax": MinMaxScaler(),
    "symmetric": MinMaxScaler((-1, 1)),
    "none": "passthrough",
}


def table(seed, rows=80):
    """Three numbers, a two-level and a four-level category, with gaps."""
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.lognormal(size=(rows, 3)), rng.random(rows) < 0.3, rng.integers(4, size=rows)])
    X[rng.random(X.shape) < 0.08] = np.nan
    return X


@pytest.mark.parametrize("scale", SCALERS)
@pytest.mark.parametrize("missing", ["mean", "median"])
@pytest.mark.parametrize(("bins", "binning"), [(None, "quantile"), (4, "quantile"), (5, "uniform")])
def test_matches_a_scikit_learn_pipeline(scale, missing, bins, binning):
    binner = KBinsDiscretizer(bins, encode="ordinal", strategy=binning) if bins else "passthrough"
    reference = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy=missing), binner, SCALERS[scale]), [0, 1, 2]),
        (make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder(drop="if_binary")), [3, 4]),
        sparse_threshold=0,
    )
    ours = Preprocessor(missing, scale, bins, binning, categorical=[3, 4]).fit(table(0))
    np.testing.assert_allclose(
        ours.transform(table(1)), reference.fit(table(0)).transform(table(1)), atol=1e-12
    )
    assert ours.owners_.tolist() == [0, 1, 2, 3, 4, 4, 4, 4]


def test_a_restricted_fit_needs_only_the_selected_features():
    whole, mask = (
        Preprocessor(bins=3, categorical=[3, 4]).fit(table(0)),
        np.array([0, 1, 0, 0, 1], dtype=bool),
    )
    expected = whole.transform(table(1))[:, mask[whole.owners_]]
    np.testing.assert_array_equal(whole.restricted_to(mask).transform(table(1)[:, mask]), expected)


def test_constant_and_empty_columns_become_zero():
    X = np.column_stack([np.full(7, 0.1), np.full(7, np.nan), [0.1] * 6 + [np.nan]])
    np.testing.assert_allclose(Preprocessor().fit_transform(X), 0, atol=1e-15)


def test_dropping_removes_training_rows_only():
    X, y = table(0), np.arange(80) % 2
    preprocessor = Preprocessor(missing="drop", categorical=[3, 4])
    assert preprocessor.prepare(X, y).y.tolist() == y[~np.isnan(X).any(axis=1)].tolist()
    assert np.isfinite(preprocessor.apply(X)).all(axis=1).sum() == 80
    with pytest.raises(InputError, match="leaves 0 of 80"):
        preprocessor.prepare(np.column_stack([X, np.full(80, np.nan)]), y)


@pytest.mark.parametrize(("balance", "each"), [("oversample", 70), ("smote", 70), ("undersample", 10)])
def test_resampling_evens_the_classes_and_keeps_categories_whole(balance, each):
    y = (np.arange(80) < 10).astype(int)
    rows = Preprocessor(balance=balance, categorical=[3, 4], random_state=0).prepare(table(0), y)
    assert np.bincount(rows.y).tolist() == [each, each]
    assert (rows.X[:, rows.owners == 4].sum(axis=1) == 1).all()


def test_weights_are_scikit_learns():
    y = (np.arange(80) < 10).astype(int)
    rows = Preprocessor(balance="weights").prepare(table(0), y)
    np.testing.assert_allclose(rows.weights, compute_sample_weight("balanced", y))


def test_estimator_checks():
    check_estimator(Preprocessor(), on_skip=None)
