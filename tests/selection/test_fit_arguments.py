"""The scikit-learn selectors take what a scikit-learn user would pass."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import average_precision_score, jaccard_score, make_scorer
from sklearn.model_selection import cross_val_score, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from fsrun import InputError, Preprocessor, RankSelector, WrapperSelector


@pytest.fixture
def xy(planted):
    return planted[["x0", "x1", "x2", "x3"]], planted.y


@pytest.mark.parametrize("candidates", [[0, 0, 1, 1], [False, False, True, True], [3, 2, 3], ["x3", "x2"]])
def test_candidates_as_a_mask_numbers_or_names(candidates, xy):
    selector = WrapperSelector(GaussianNB(), "forward", random_state=0).fit(*xy, candidates=candidates)
    assert selector.support_.tolist()[:3] == [False, False, True]


@pytest.mark.parametrize("candidates", [[], [0, 0, 0, 0], [7], ["x9"], [True, False]])
def test_candidates_that_pick_nothing_are_refused(candidates, xy):
    with pytest.raises(InputError, match="candidate"):
        WrapperSelector(GaussianNB()).fit(*xy, candidates=candidates)


@pytest.mark.parametrize("positive", ["ill", "well"])
@pytest.mark.parametrize(
    ("scoring", "function", "method"),
    [
        ("average_precision", average_precision_score, "predict_proba"),
        (make_scorer(jaccard_score), jaccard_score, "predict"),
    ],
)
def test_positive_reaches_a_scikit_learn_scorer(scoring, function, method, positive, xy):
    selector = WrapperSelector(GaussianNB(), "forward", 4, scoring=scoring, positive=positive, random_state=0)
    scorer = make_scorer(function, response_method=method, pos_label=positive)
    scores = cross_val_score(
        GaussianNB(), selector.fit_transform(*xy), xy[1], cv=selector.splits_, scoring=scorer
    )
    assert selector.best_score_ == pytest.approx(scores.mean())


def test_random_state_also_seeds_the_resampling(xy):
    steps = {"preprocessor": Preprocessor(balance="undersample"), "random_state": 3}
    assert (
        len({WrapperSelector(GaussianNB(), "forward", **steps).fit(*xy).best_score_ for _ in range(3)}) == 1
    )
    assert len({RankSelector(k=2, **steps).fit(*xy).scores_.tobytes() for _ in range(3)}) == 1


@pytest.mark.parametrize("scoring", ["accuracy", "roc_auc", "neg_log_loss", "r2"])
def test_sample_weight_counts_in_fitting_and_scoring(scoring, xy):
    (X, y), weights = xy, np.random.default_rng(0).exponential(size=200)
    y, model = (X.x0 + X.x1**2, Ridge()) if scoring == "r2" else (y, LogisticRegression(tol=1e-8))
    selector = WrapperSelector(
        make_pipeline(StandardScaler(), model), "forward", 4, scoring=scoring, random_state=0
    )
    kept = selector.fit(X, y, sample_weight=weights).transform(X)
    with sklearn.config_context(enable_metadata_routing=True):
        steps = (
            StandardScaler().set_fit_request(sample_weight=False),
            model.set_fit_request(sample_weight=True),
        )
        scorer = sklearn.metrics.get_scorer(scoring).set_score_request(sample_weight=True)
        expected = cross_validate(
            make_pipeline(*steps),
            kept,
            y,
            cv=selector.splits_,
            scoring=scorer,
            params={"sample_weight": weights},
        )
    assert selector.best_score_ == pytest.approx(expected["test_score"].mean(), abs=1e-3)


@pytest.fixture
def with_text():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"noise": rng.normal(size=90), "site": rng.choice(list("abc"), 90), "arm": rng.choice(list("xy"), 90)}
    )
    return X, X.site == "b"


@pytest.mark.parametrize("search", ["forward", "auto"])
@pytest.mark.parametrize("picked", [make_column_selector(dtype_exclude="number"), ["site", "arm"], [1, 2]])
def test_text_columns_with_a_pipeline_that_encodes_them(picked, search, with_text):
    encoder = make_column_transformer((OneHotEncoder(), picked), remainder="passthrough")
    selector = WrapperSelector(make_pipeline(encoder, LogisticRegression()), search, 9, cv=2, random_state=0)
    kept = selector.set_output(transform="pandas").fit_transform(*with_text)
    pd.testing.assert_frame_equal(kept, with_text[0][["site"]])


@pytest.mark.parametrize(
    "selector",
    [RankSelector(k=1), WrapperSelector(LogisticRegression(), "forward", preprocessor=Preprocessor())],
)
def test_text_columns_are_categories_to_the_preprocessor(selector, with_text):
    assert selector.fit(*with_text).get_feature_names_out().tolist() == ["site"]


def test_the_preprocessor_names_its_columns():
    X = pd.DataFrame({"age": [50, 61, 72], "stage": [1, 2, 3], "sex": [0, 1, 0]})
    result = Preprocessor(categorical=[1, 2]).set_output(transform="pandas").fit_transform(X)
    assert list(result) == ["age", "stage_1", "stage_2", "stage_3", "sex_1"]
    assert result.stage_2.tolist() == [0, 1, 0]
