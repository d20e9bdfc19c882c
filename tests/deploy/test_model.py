import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import fsrun
from fsrun.deploy.model import Model
from fsrun.errors import InputError
from fsrun.models.registry import MODELS

TOP_THREE = {"type": "anova", "params": {"k": 3}}
QUICK = {"rf": {"n_estimators": 5}, "gb": {"n_estimators": 5}, "mlp": {"max_iter": 20}}


def fit(frame, out=None, selector="all", classifier="lr", keys=(), **options):
    config = {"dataset": {"target": "y", **dict(keys)}, "selectors": [selector], "classifiers": [classifier]}
    return fsrun.fit(config, out, data=frame, **options)


def test_predictions_are_scikit_learns_and_need_only_the_selected_columns(planted, tmp_path):
    fit(planted.assign(patient_id=range(200)), tmp_path / "m.skops", TOP_THREE)
    chosen = ["x0", "x1", "x2"]
    new = planted[chosen[::-1]][:3].assign(patient_id=["007", "=1+1", "9"])
    new.to_csv(tmp_path / "new.csv", index=False, sep=";", decimal=",")
    result = fsrun.predict(tmp_path / "m.skops", tmp_path / "new.csv", tmp_path / "out.csv")
    theirs = make_pipeline(StandardScaler(), LogisticRegression()).fit(planted[chosen], planted.y)
    assert result.prediction.tolist() == theirs.predict(new[chosen]).tolist()
    assert result["probability ill"].tolist() == pytest.approx(theirs.predict_proba(new[chosen])[:, 0])
    assert pd.read_csv(tmp_path / "out.csv").patient_id.tolist() == ["007", "'=1+1", "9"]


def test_one_row_of_one_feature(planted, tmp_path):
    frame = planted[["x0", "y"]].rename(columns={"x0": "worst radius"})
    (tmp_path / "new.csv").write_text("Worst radius\n3.5\n")
    assert fsrun.predict(fit(frame).model, tmp_path / "new.csv").prediction.tolist() == ["ill"]


def test_categories_are_matched_by_name(planted):
    frame = planted.assign(kind=np.where(planted.x0 > 0, "a", np.where(planted.x1 > 0, "b", "c")))
    model = fit(frame).model
    rows = frame.kind == "c"
    expected = fsrun.predict(model, frame)["probability ill"][rows].tolist()
    assert fsrun.predict(model, frame[rows].assign(kind=" C"))["probability ill"].tolist() == pytest.approx(
        expected
    )
    with pytest.raises(InputError, match="never 'd'"):
        fsrun.predict(model, frame.assign(kind="d"))


def test_columns_with_no_names_cannot_shift(planted, tmp_path):
    frame = planted[["y", "x0", "x1", "x2", "x5"]]
    frame.to_csv(tmp_path / "all.data", header=False, index=False)
    frame.drop(columns="y").to_csv(tmp_path / "new.data", header=False, index=False)
    dataset = {"path": str(tmp_path / "all.data"), "target": 1}
    model = fsrun.fit({"dataset": dataset, "selectors": [TOP_THREE], "classifiers": ["lr"]}).model
    assert (fsrun.predict(model, tmp_path / "all.data").prediction == frame.y).mean() > 0.9
    with pytest.raises(InputError, match="4 columns and the training file 5"):
        fsrun.predict(model, tmp_path / "new.data")


CASES = [(name, "y") for name in MODELS] + [(name, "x0") for name in MODELS if MODELS[name].regressor]


@pytest.mark.parametrize(("name", "target"), CASES)
def test_every_built_in_model_survives_saving(planted, tmp_path, name, target):
    frame = planted[["x0", "x1", "x2", "y"]][:60]
    classifier = {"type": name, "params": QUICK.get(name, {})}
    trained = fit(frame, tmp_path / "m.skops", classifier=classifier, keys={"target": target})
    pd.testing.assert_frame_equal(
        fsrun.predict(tmp_path / "m.skops", frame), fsrun.predict(trained.model, frame)
    )


def test_a_file_with_other_types_is_refused_unless_trusted(planted, tmp_path):
    model = fit(planted).model
    path = tmp_path / "m.skops"
    path.write_bytes(Model(model.card, model.preprocessor, FunctionTransformer(sorted)).to_bytes())
    with pytest.raises(InputError, match=r"builtins\.sorted.*--trust"):
        Model.load(path)
    assert Model.load(path, ["builtins.sorted"]).estimator.func is sorted
    for content in (b"text", skops.io.dumps([1])):
        path.write_bytes(content)
        with pytest.raises(InputError, match="not a model"):
            Model.load(path)


def test_no_file_is_replaced_unless_asked(planted, tmp_path):
    path, table = tmp_path / "mine", tmp_path / "t.csv"
    path.write_text("mine")
    planted.to_csv(table, index=False)
    model = fit(planted).model
    for command in (
        lambda: fit(planted, path),
        lambda: fit(planted, odds_ratios=path),
        lambda: fsrun.predict(model, table, path),
        lambda: fsrun.init(table, "y", path),
    ):
        with pytest.raises(InputError, match="already exists"):
            command()
    assert path.read_text() == "mine"
    with pytest.raises(InputError, match="named twice"):
        fsrun.predict(model, table, table, overwrite=True)
    fit(planted, path, overwrite=True)
    assert Model.load(path).card == model.card


def test_odds_ratios_match_a_table_worked_on_paper():
    counts = [30, 10, 20, 40]
    frame = pd.DataFrame({"dose": np.repeat([10, 10, 0, 0], counts), "y": np.repeat([1, 0, 1, 0], counts)})
    odds = fit(frame, keys={"duplicates": "keep"}, odds_ratios=True).odds
    dose = odds.terms.iloc[1]
    error = np.sqrt(sum(1 / n for n in counts))
    assert dose.odds_ratio**10 == pytest.approx(6)
    assert dose.low**10 == pytest.approx(6 * np.exp(-1.959964 * error))
    assert dose.z == pytest.approx(np.log(6) / error)
    likelihood = np.dot(counts, np.log([3 / 4, 1 / 4, 1 / 3, 2 / 3]))
    assert (odds.aic, odds.bic) == pytest.approx((4 - 2 * likelihood, 2 * np.log(100) - 2 * likelihood))


def test_odds_ratios_refuse_separation_and_collinearity(planted):
    with pytest.raises(InputError, match="separate the classes"):
        fsrun.fit({"dataset": "wdbc", "selectors": ["all"], "classifiers": ["lr"]}, odds_ratios=True)
    partly = planted[["x5", "y"]].assign(rare=(planted.y == "ill") & (planted.x6 > 1))
    with pytest.raises(InputError, match="separate the classes"):
        fit(partly, odds_ratios=True)
    with pytest.raises(InputError, match="'both' is constant in these rows, or a sum"):
        fit(planted.assign(both=planted.x4 + planted.x5), odds_ratios=True)


def test_selected_noise_is_not_significant():
    """The best 3 of 300 noise features would nearly all have p < 0.05 on the rows that chose them."""
    p = []
    for seed in range(8):
        noise = pd.DataFrame(np.random.default_rng(seed).normal(size=(120, 300))).add_prefix("x")
        odds = fit(noise.assign(y=[0, 1] * 60), selector=TOP_THREE, odds_ratios=True).odds
        assert odds.n_rows == 60
        p += odds.terms.p[1:].tolist()
    assert np.mean(np.array(p) < 0.05) < 0.25


@pytest.mark.parametrize(
    ("field", "value"), [("children_left", 10**6), ("children_right", 0), ("feature", 99)]
)
def test_a_tree_that_points_outside_itself_is_refused(planted, tmp_path, field, value):
    model = fit(planted, classifier={"type": "rf", "params": QUICK["rf"]}).model
    getattr(model.estimator.estimators_[3].tree_, field)[0] = value
    (tmp_path / "m.skops").write_bytes(model.to_bytes())
    with pytest.raises(InputError, match="decision tree in it is damaged"):
        Model.load(tmp_path / "m.skops")


def test_a_tree_of_neighbours_is_built_anew(planted, tmp_path):
    model = fit(planted, classifier="knn").model
    expected = fsrun.predict(model, planted)
    model.estimator._tree.get_arrays()[1][:] = 0
    (tmp_path / "m.skops").write_bytes(model.to_bytes())
    pd.testing.assert_frame_equal(fsrun.predict(tmp_path / "m.skops", planted), expected)
