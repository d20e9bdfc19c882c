"""Scores can be rebuilt with plain scikit-learn, and test rows decide nothing."""

import json

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE
from sklearn import metrics as sk
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import fsrun
from fsrun.selection.selectors import Ranker

X, Y = load_breast_cancer(return_X_y=True, as_frame=True)  # Malignant is 0, and comes first.


def sides(seed, y=Y, split="80-20", fold=0):
    if split == "3-fold":
        return list(StratifiedKFold(3, shuffle=True, random_state=seed).split(y, y))[fold]
    return train_test_split(np.arange(len(y)), test_size=0.2, stratify=y, random_state=seed)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_cells_csv_can_be_rebuilt_with_plain_scikit_learn(tmp_path):
    small_forest, small_network = {"n_estimators": 10}, {"hidden_layer_sizes": [5], "max_iter": 30}
    models = {
        "svm": SVC(),
        "knn": KNeighborsClassifier(),
        "lr": LogisticRegression(),
        "rf": RandomForestClassifier(**small_forest),
        "mlp": MLPClassifier(**small_network),
    }
    config = {
        "dataset": "wdbc",
        "selectors": ["all", "gwo"],
        "classifiers": ["svm", "knn", "lr", {"type": "rf", "params": small_forest},
                        {"type": "mlp", "params": small_network}],
        "splits": ["80-20", "3-fold"],
        "repeats": 2,
        "search": {"evaluations": 12},
    }  # fmt: skip
    fsrun.run(config, tmp_path, jobs=0)
    cells = pd.read_csv(tmp_path / "cells.csv")
    assert len(cells) == 80
    for cell in cells.itertuples():
        assert cell.seed == 42 + cell.repeat
        train, test = sides(cell.seed, Y, cell.split, cell.fold)
        columns, model = X[json.loads(cell.features)], models[cell.classifier]
        if "random_state" in model.get_params():
            model.set_params(random_state=cell.seed)
        pipeline = make_pipeline(StandardScaler(), model).fit(columns.iloc[train], Y[train])
        predicted = pipeline.predict(columns.iloc[test])
        assert cell.accuracy == pytest.approx(sk.accuracy_score(Y[test], predicted))
        assert cell.recall == pytest.approx(sk.recall_score(Y[test], predicted, pos_label=0))
        if cell.classifier == "knn" and cell.selector == "gwo":
            folds = StratifiedKFold(5, shuffle=True, random_state=cell.seed)
            inner = cross_val_score(pipeline, columns.iloc[train], Y[train], cv=folds, scoring="roc_auc")
            assert cell.search_score == pytest.approx(inner.mean())


def test_tuning_is_a_grid_search_over_the_whole_pipeline(run):
    tune = {"selector.k": [2, 5, 12], "classifier.C": [0.03, 3]}
    study = run(
        {
            "methods": [{"name": "T", "selector": "anova", "classifier": "svm", "tune": tune}],
            "repeats": 2,
            "search": {"metric": "balanced_accuracy"},
        }
    )
    for cell in study.cells.itertuples():
        train, test = sides(cell.seed)
        search = GridSearchCV(
            make_pipeline(StandardScaler(), SelectKBest(), SVC()),
            {"selectkbest__k": tune["selector.k"], "svc__C": tune["classifier.C"]},
            cv=StratifiedKFold(5, shuffle=True, random_state=cell.seed),
            scoring="balanced_accuracy",
        ).fit(X.iloc[train], Y[train])
        assert list(json.loads(cell.params).values()) == list(search.best_params_.values())
        assert cell.balanced_accuracy == pytest.approx(search.score(X.iloc[test], Y[test]))


def test_resampling_sees_all_columns_and_training_rows_only(run):
    selector = {"type": "pso", "after": {"type": "anova", "params": {"k": 4}}}
    config = {"preprocess": {"balance": "smote"}, "search": {"evaluations": 5, "metric": "balanced_accuracy"}}
    [cell] = run({**config, "selectors": selector, "classifiers": "knn"}).cells.itertuples()
    kept = X.columns.isin(json.loads(cell.features))

    def score(train, test):
        scaler = StandardScaler().fit(X.iloc[train])
        rows, classes = SMOTE(random_state=42).fit_resample(scaler.transform(X.iloc[train]), Y[train])
        model = KNeighborsClassifier().fit(rows[:, kept], classes)
        return sk.balanced_accuracy_score(Y[test], model.predict(scaler.transform(X.iloc[test])[:, kept]))

    train, test = sides(42)
    folds = StratifiedKFold(5, shuffle=True, random_state=42).split(train, Y[train])
    assert cell.balanced_accuracy == pytest.approx(score(train, test))
    assert cell.search_score == pytest.approx(np.mean([score(train[a], train[b]) for a, b in folds]))


@pytest.mark.parametrize(
    "preprocess", [{}, {"scale": "minmax", "bins": 5, "balance": "smote", "missing": "drop"}]
)
def test_changing_test_rows_changes_no_selection(run, planted, preprocess):
    planted.iloc[::9, 1] = np.nan
    config = {
        "preprocess": preprocess,
        "selectors": ["pso", "deboa", "auto", "forward", "mrmr", "rf_importance"],
        "classifiers": ["knn"],
        "methods": [
            {"name": "T", "selector": "anova", "classifier": "lr", "tune": {"selector.k": [2, 3, 9]}}
        ],
        "search": {"evaluations": 40},
    }
    before = run(config, planted).cells
    test = run.records[0]["rows"]
    planted.iloc[test, :12] = np.random.default_rng(1).normal(50, 100, size=(len(test), 12))
    after = run(config, planted).cells
    assert run.computed == 7
    decided = ["features", "params", "search_score"]
    pd.testing.assert_frame_equal(before[decided], after[decided])
    assert (before.mae != after.mae).all()


def test_pure_noise_scores_at_chance_however_good_the_search_looks(run):
    rng = np.random.default_rng(0)
    noise = (
        pd.DataFrame(rng.normal(size=(300, 150))).add_prefix("x").assign(y=rng.permutation(["a", "b"] * 150))
    )
    selectors = [{"type": "gwo", "after": {"type": "anova", "params": {"k": 20}}}, "auto"]
    config = {"selectors": selectors, "classifiers": "lr", "splits": "3-fold", "search": {"evaluations": 100}}
    means = run(config, noise).cells.groupby("selector")[["search_score", "accuracy"]].mean()
    assert (means.search_score > 0.6).all()
    assert (abs(means.accuracy - 0.5) < 2.6 * 0.5 / 300**0.5).all()


def test_a_numeric_target_is_cut_at_the_training_median_or_regressed(run, planted):
    planted["y"] = np.exp(planted.x0 / 2) + planted.x1
    train, test = train_test_split(np.arange(200), test_size=0.2, random_state=42)
    run({"dataset": {"target": "y", "cut": "median"}, "classifiers": "lr"}, planted)
    assert run.records[0]["threshold"] == pytest.approx(planted.y[train].median())
    assert run.records[0]["truth"] == (planted.y[test] >= planted.y[train].median()).tolist()

    config = {"dataset": {"target": "y", "task": "regression"}, "selectors": "de", "classifiers": "lr"}
    [cell] = run({**config, "search": {"evaluations": 200}}, planted).cells.itertuples()
    columns = planted[json.loads(cell.features)]
    assert {"x0", "x1"} <= set(columns)
    model = LinearRegression().fit(columns.iloc[train], planted.y[train])
    assert cell.r2 == pytest.approx(model.score(columns.iloc[test], planted.y[test]))


def test_a_patients_rows_cannot_be_recognised_in_outer_or_inner_splits(run):
    rng = np.random.default_rng(0)
    rows = np.repeat(rng.normal(size=(100, 6)), 4, axis=0) + rng.normal(0, 0.01, size=(400, 6))
    visits = pd.DataFrame(rows).add_prefix("x")
    visits = visits.assign(
        patient=np.repeat(np.arange(100), 4), y=np.repeat(rng.permutation(["a", "b"] * 50), 4)
    )
    config = {"selectors": "random", "classifiers": "knn", "splits": "4-fold", "search": {"evaluations": 3}}
    cells = run({"dataset": {"target": "y", "group": "patient"}, **config}, visits).cells
    assert cells.accuracy.mean() < 0.65
    assert cells.search_score.mean() < 0.65


def test_a_ranking_is_made_once_for_each_training_set(run, monkeypatch):
    calls, rank = [], Ranker.select
    monkeypatch.setattr(
        Ranker,
        "select",
        lambda *args, **options: calls.append(args[1].sample.digest) or rank(*args, **options),
    )
    selectors = [{"type": "mrmr", "name": f"top {k}", "params": {"k": k}} for k in (3, 8)]
    tuned = {"selector": "mrmr", "tune": {"selector.k": [2, 20]}}
    run({
        "selectors": selectors,
        "classifiers": ["knn", "lr"],
        "methods": [{"name": kind, "classifier": kind, **tuned} for kind in ("nb", "dt")],
        "search": {"folds": 3},
        "repeats": 2,
    })  # fmt: skip
    assert len(calls) == len(set(calls)) == 2 * (1 + 3) + 1  # The last is the answer's, on all rows.
    together = run.records[0]
    run({"selectors": selectors[0], "classifiers": "knn"}, out="alone")
    assert run.records == [together]


def test_progress_says_when_cells_wait_for_a_ranking(run, monkeypatch):
    monkeypatch.setattr("fsrun.runner.execute.WAKE_SECONDS", 0)
    run({"selectors": "anova", "classifiers": ["knn", "lr"], "repeats": 3}, jobs=1)
    told = [event.text for event in run.events if event.stage == "cells"]
    assert (told[0], told[-1]) == ("ranking features", "")


def test_max_features_binds_only_the_last_selector_of_a_chain(run):
    a, b, *noise = np.random.default_rng(0).normal(size=(6, 300))
    frame = pd.DataFrame({"a": a, "near_a": a + 0.1 * noise[0], "b": b, "n1": noise[1], "n2": noise[2]})
    chain = {"type": "forward", "after": {"type": "anova", "params": {"k": 4}}}
    config = {"selectors": chain, "classifiers": "lr", "search": {"max_features": 2}}
    assert json.loads(run(config, frame.assign(y=a + 0.6 * b > 0)).cells.features[0])[1:] == ["b"]
