import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, Normalizer, RobustScaler, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from fsrun.fitness import CrossValidation
from fsrun.metrics import get_metric
from fsrun.models.calibrated import with_probabilities
from fsrun.models.preprocess import Preprocessor
from fsrun.search.de import de
from fsrun.search.gwo import gwo
from fsrun.search.objective import Objective
from fsrun.search.pso import pso

FOLDS = KFold(4, shuffle=True, random_state=0)
MASK = np.arange(12) % 3 != 1


def validation(estimator, X, y, metric="accuracy", task="classification", **options):
    metric = get_metric(metric, task) if isinstance(metric, str) else metric
    return CrossValidation(estimator, X, y, list(FOLDS.split(X)), metric, **options)


def reference(estimator, X, y, scoring="accuracy"):
    return cross_val_score(estimator, X[:, MASK], y, cv=FOLDS, scoring=scoring)


@pytest.mark.parametrize("estimator", [GaussianNB(), SVC(), KNeighborsClassifier(), LogisticRegression()])
@pytest.mark.parametrize(
    ("metric", "scoring", "classes", "positive"),
    [
        ("balanced_accuracy", "balanced_accuracy", 3, None),
        ("f1", "f1", 2, 1),
        ("f1", "f1_macro", 3, None),
        ("mcc", "matthews_corrcoef", 3, None),
        ("auc", "roc_auc", 2, 1),
    ],
)
def test_fold_scores_are_scikit_learns(table, estimator, metric, scoring, classes, positive):
    X, y = table(classes)
    folds, expected = (
        validation(estimator, X, y, metric, positive=positive),
        reference(estimator, X, y, scoring),
    )
    assert folds.fold_scores(MASK) == pytest.approx(expected, abs=1e-3)
    assert folds.losses(MASK[None]) == pytest.approx([1 - expected.mean()], abs=1e-3)


def test_an_error_in_units_is_divided_by_that_of_the_mean(table):
    X, y = table(0)
    folds = validation(Ridge(), X, 50 * y, "mse", "regression")
    expected = -reference(Ridge(), X, 50 * y, "neg_mean_squared_error")
    assert folds.losses(MASK[None])[0] == pytest.approx(expected.mean() / 2500)


def test_an_svm_is_calibrated_for_the_error_in_probability(table):
    X, y = table()
    score = lambda model, X, y: 1 - model.predict_proba(X)[np.arange(len(y)), y].mean()  # noqa: E731
    expected = reference(with_probabilities(SVC()), X, y, score)
    assert validation(SVC(), X, y, "mae").fold_scores(MASK) == pytest.approx(expected, abs=1e-4)


def test_a_scorer_is_never_stopped_early(table):
    X, y = table()
    folds = validation(LogisticRegression(), X, y, get_scorer("neg_log_loss"))
    expected = 1 - reference(LogisticRegression(), X, y, "neg_log_loss").mean()
    assert folds.engine == "generic"
    assert folds.losses(MASK[None], np.array([-5.0])) == pytest.approx([expected])


def test_finished_folds_are_kept_for_a_looser_limit(table):
    fits = []

    class Counting(GaussianNB):
        def fit(self, X, y):
            fits.append(len(y))
            return super().fit(X, y)

    X, y = table()
    folds = validation(Counting(), X, y)
    assert (folds.losses(MASK[None], np.array([0.0])).tolist(), len(fits)) == ([np.inf], 1)
    for _ in range(2):
        assert folds.losses(MASK[None]) == pytest.approx([1 - reference(GaussianNB(), X, y).mean()])
        assert len(fits) == 4


def test_only_a_strictly_worse_mask_is_stopped(table):
    X, y = table()
    masks = np.random.default_rng(0).random((60, 12)) < 0.6
    true = validation(KNeighborsClassifier(), X, y).losses(masks)
    assert validation(KNeighborsClassifier(), X, y).losses(masks, true).tolist() == true.tolist()
    limit = np.quantile(true, 0.2)
    losses = validation(KNeighborsClassifier(), X, y).losses(masks, np.full(60, limit))
    stopped = np.isinf(losses)
    assert stopped.any()
    assert (true[stopped] > limit).all()
    assert losses[~stopped].tolist() == true[~stopped].tolist()


@pytest.mark.parametrize("search", [pso, gwo, de])
@pytest.mark.parametrize("estimator", [KNeighborsClassifier(), SVC(), DecisionTreeClassifier(random_state=0)])
def test_memory_and_early_stopping_change_no_result(table, estimator, search):
    X, y = table(3, rows=150)
    results = []
    for saving in True, False:
        folds = validation(estimator, X, y, "f1", remember=saving, early_stopping=saving)
        objective = Objective(folds.losses, 12, 200)
        search(objective, 10, np.random.default_rng(0))
        results.append((objective.best_mask.tolist(), objective.curve))
    assert results[0] == results[1]


@pytest.mark.parametrize("balance", ["none", "weights", "smote"])
def test_preprocessing_is_fitted_per_fold_and_a_category_brings_all_its_columns(table, balance):
    X, y = table(3)
    X[:, 0] = np.digitize(X[:, 0], [-1, 0, 1])
    X[::9, :4] = np.nan
    preprocessor, expected = Preprocessor(categorical=[0], balance=balance, random_state=0), []
    for train, valid in FOLDS.split(X):
        rows = preprocessor.prepare(X[train], y[train])
        kept = MASK[rows.owners]
        model = LogisticRegression().fit(rows.X[:, kept], rows.y, rows.weights)
        expected.append(model.score(preprocessor.apply(X[valid])[:, kept], y[valid]))
    for kernels, engine in (True, "lr"), (False, "generic"):
        folds = validation(LogisticRegression(), X, y, preprocessor=preprocessor, kernels=kernels)
        assert (folds.engine, folds.fold_scores(MASK)) == (engine, pytest.approx(expected))


@pytest.mark.parametrize(
    ("steps", "engine"),
    [
        ([SimpleImputer(), StandardScaler()], "knn"),
        ([RobustScaler(), "passthrough", SimpleImputer(strategy="median"), MinMaxScaler()], "knn"),
        ([SimpleImputer(add_indicator=True)], "generic"),
        ([SimpleImputer(), Normalizer()], "generic"),
        ([SimpleImputer(), PCA(3)], "generic"),
    ],
)
def test_only_per_column_steps_are_shared_between_subsets(table, steps, engine):
    X, y = table()
    X = X * np.arange(1, 13) ** 2
    X[::7, 2] = np.nan
    pipeline = make_pipeline(*steps, KNeighborsClassifier())
    folds = validation(pipeline, X, y)
    assert (folds.engine, folds.fold_scores(MASK)) == (engine, pytest.approx(reference(pipeline, X, y)))


@pytest.mark.filterwarnings("ignore:Skipping features")
def test_an_imputer_that_drops_a_column_keeps_its_pipeline_whole(table):
    X, y = table()
    X[:, 0] = np.nan
    pipeline = make_pipeline(SimpleImputer(), SVC())
    assert validation(pipeline, X, y).fold_scores(MASK) == pytest.approx(reference(pipeline, X, y))


@pytest.mark.parametrize("metric", ["balanced_accuracy", "auc"])
@pytest.mark.parametrize("estimator", [KNeighborsClassifier(), LogisticRegression(), SVC()])
def test_a_training_fold_may_lack_a_class(table, estimator, metric):
    X, y = table(3)
    y = y + (y > 0)
    y[0] = 1
    fast, slow = (validation(estimator, X, y, metric, kernels=kernels) for kernels in (True, False))
    assert fast.fold_scores(MASK) == pytest.approx(slow.fold_scores(MASK), abs=2e-3)
