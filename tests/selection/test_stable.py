"""`stable` keeps planted features, few false ones, and nothing of noise."""

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

import fsrun
from fsrun import InputError, Preprocessor, StableSelector
from fsrun.selection.quick_rankers import standardised
from fsrun.selection.stable import longest_list
from fsrun.selection.stand_ins import doubts, gains, gains_if_added
from fsrun.selection.subsamples import Paths, subsamples_of


def planted(seed, rows=120, width=60, shared=0.0):
    """Columns 0, 10 and 20 make the target. Each block of ten has the correlation `shared`."""
    rng = np.random.default_rng(seed)
    blocks = rng.normal(size=(rows, width // 10)).repeat(10, axis=1)
    X = shared**0.5 * blocks + (1 - shared) ** 0.5 * rng.normal(size=(rows, width))
    return X, X[:, 0] - X[:, 10] + X[:, 20] + rng.normal(size=rows)


def kept(X, y, task="regression", groups=None, **options):
    selector = StableSelector(task=task, random_state=0, **options).fit(X, y, groups)
    assert 0 <= selector.false_share_ <= selector.false_share
    return set(selector.get_support(indices=True).tolist())


def config(**dataset):
    return {"dataset": {"target": "y", **dataset}, "selectors": ["stable"], "classifiers": ["lr"]}


@pytest.mark.parametrize("cuts", [None, [0], [-1, 1]], ids=["number", "two classes", "three classes"])
def test_planted_features_are_found_among_correlated_ones(cuts):
    task, lists = "classification" if cuts else "regression", []
    for seed in range(15):
        X, y = planted(seed, rows=200, shared=0.6)
        lists.append(kept(X, np.digitize(y, cuts) if cuts else y, task))
    assert np.mean([len(each & {0, 10, 20}) for each in lists]) > 2.5
    assert np.mean([len(each - {0, 10, 20}) / max(1, len(each)) for each in lists]) <= 0.1


def test_few_rows_and_many_columns_give_few_false_features():
    lists = [kept(*planted(seed, rows=50, width=2000)) for seed in range(15)]
    assert np.mean([len(each - {0, 10, 20}) / max(1, len(each)) for each in lists]) <= 0.1
    assert any(lists)


def test_repeated_rows_of_a_patient_are_no_new_evidence():
    grouped = ungrouped = 0
    for rng in map(np.random.default_rng, range(15)):
        groups = np.arange(30).repeat(rng.integers(2, 8, 30))
        X, y = rng.normal(size=(30, 50))[groups], rng.normal(size=30)[groups]
        X += 0.3 * rng.normal(size=X.shape)
        grouped, ungrouped = grouped + bool(kept(X, y, groups=groups)), ungrouped + bool(kept(X, y))
    assert grouped <= 3 < 12 <= ungrouped


def test_a_signal_within_a_few_sites_is_found():
    assert kept(*planted(0), groups=np.arange(120) % 3) >= {0, 10, 20}


def test_subsamples_hold_whole_groups():
    groups = np.arange(40) % 10
    masks = subsamples_of(groups, np.zeros(40), np.random.default_rng(0))
    assert all(len(set(groups[mask])) == 8 and mask.sum() == 32 for mask in masks)


def test_balancing_adds_no_evidence():
    X, y = planted(0)
    balanced = kept(X, y > 2, "classification", preprocessor=Preprocessor(balance="oversample"))
    assert balanced == kept(X, y > 2, "classification")


def test_one_of_two_copies_is_kept_and_a_constant_is_not():
    X, y = planted(0)
    X[:, 1], X[:, 2] = X[:, 0], 7
    assert len(kept(X, y) & {0, 1, 2}) == 1
    assert kept(X, np.ones(len(X))) == set()


def test_a_decoy_has_the_frequency_that_it_would_have_as_a_column():
    X, y = planted(0, width=30)
    X, targets = standardised(X), standardised(y[:, None])
    masks = subsamples_of(np.arange(120), np.zeros(120), np.random.default_rng(0))
    without, among = Paths.fitted(X[:, :-1], targets, masks), Paths.fitted(X, targets, masks)
    assert without.frequency(X[:, -1:])[0] == pytest.approx(among.own_frequency[-1])
    assert among.own_frequency[-1] > 0


def test_gains_and_doubts_agree_with_plain_least_squares():
    X, y = planted(0, rows=40, width=30, shared=0.8)
    X, y = standardised(X[:, [0, 10, 1, 2]]), standardised(y[:, None])

    def log_likelihood(columns):
        return -(40 - 2 - 1) / 2 * np.log(np.linalg.lstsq(X[:, columns], y, rcond=None)[1][0])

    both = log_likelihood([0, 1])
    assert gains(X[:, :2], y) == pytest.approx([both - log_likelihood([n]) for n in (1, 0)], rel=1e-4)
    assert gains_if_added(X[:, 2:3], X[:, :2], y) == pytest.approx(log_likelihood([0, 1, 2]) - both)
    odds = sum(np.exp(log_likelihood([rival, 1]) - both) for rival in (2, 3))
    assert doubts(X, y, np.array([0, 1]))[0] == pytest.approx(odds / (1 + odds), rel=1e-4)


def test_the_longest_list_within_the_limit():
    risks = np.array([0.2, 0.0, 0.9, 0.01])
    places, estimate = longest_list(risks, 0.05, 0.1, most=4)
    assert (places.tolist(), estimate) == ([0, 1, 3], pytest.approx(0.26 / 3))
    assert longest_list(risks, 0.05, 0.1, most=1)[0].tolist() == [1]
    assert longest_list(risks + 0.2, 0.05, 0.1, most=4)[0].tolist() == []


def test_a_feature_must_add_to_those_in_always():
    X, y = planted(0)
    rows = pd.DataFrame(X).add_prefix("x").assign(echo=X[:, 0] + 0.5 * X[:, 1], y=y)
    rows["x20"] = np.where(rows.x20 > 0, "high", "low")
    features = set(fsrun.fit(config(always=["x0"]), data=rows).model.card.features)
    assert features >= {"x0", "x10", "x20"}
    assert "echo" not in features


@pytest.mark.parametrize("share", [0, 0.001, 10, "0.1"])
def test_a_false_share_out_of_range_is_refused(share):
    with pytest.raises(InputError, match="false_share"):
        StableSelector(share, task="regression").fit(*planted(0))


def test_it_cannot_follow_a_selector_that_has_seen_the_target():
    X, y = planted(0)
    chained = config() | {"selectors": [{"type": "stable", "after": {"type": "anova"}}]}
    with pytest.raises(InputError, match="cannot run `after`"):
        fsrun.fit(chained, data=pd.DataFrame(X).add_prefix("x").assign(y=y))


@pytest.mark.filterwarnings("ignore")
def test_estimator_checks():
    check_estimator(StableSelector(), on_skip=None)


def test_the_answer_states_the_false_share(tmp_path):
    X, y = planted(0)
    rows = pd.DataFrame(X).add_prefix("x").assign(y=y)
    fsrun.run(config() | {"figures": [], "splits": ["5-fold"]}, data=rows, out=tmp_path, jobs=0)
    page = (tmp_path / "report.html").read_text("utf-8")
    selector = StableSelector(task="regression", random_state=42).fit(X, y)
    assert f"with {selector.support_.sum()} of the 60 features" in page
    assert f"An estimated {selector.false_share_:.0%} of the selected features are false discoveries" in page


def test_an_empty_selection_is_an_answer_and_a_model(tmp_path):
    X, _ = planted(0)
    rows = pd.DataFrame(X).add_prefix("x").assign(y=np.where(np.arange(120) % 3, "control", "case"))
    study = fsrun.run(config() | {"splits": ["7-fold"]}, data=rows, out=tmp_path / "study", jobs=0)
    assert not (tmp_path / "study" / "figures" / "frequency.png").exists()
    assert study.tables["calibration"]["Slope", "Value"].isna().all()
    page = (tmp_path / "study" / "report.html").read_text("utf-8")
    assert "kept no feature" in page
    assert "youden" not in page
    model = fsrun.fit(config(), data=rows).model
    assert model.card.features == []
    assert fsrun.predict(model, rows)["probability case"].tolist() == pytest.approx([1 / 3] * 120)
