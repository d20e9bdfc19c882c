"""Calibration, net benefit and intervals, against independent implementations."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from dcurves import dca
from scipy import stats
from scipy.special import expit, logit

from fsrun.analysis.statistics.risks import Pool, net_benefit, smooth
from fsrun.metrics import Outcome
from fsrun.report.figures import risks as figures


def pool_of(events, risks, rows=None, units=None):
    rows = np.arange(len(risks)) if rows is None else rows
    outcome = Outcome(1 - events, (risks < 0.5).astype(int), np.column_stack([risks, 1 - risks]), 2, 0)
    return Pool(outcome, rows, rows if units is None else units)


RNG = np.random.default_rng(0)
RISKS = expit(RNG.normal(-1, 1.5, 300))
EVENTS = RNG.random(300) < expit(0.7 * logit(RISKS) + 0.3)


def test_net_benefit_matches_dcurves():
    risks, thresholds = RISKS.round(1), [0.05, 0.1, 0.25, 0.5, 0.9]  # Some risks equal a threshold.
    frame = pd.DataFrame({"event": EVENTS.astype(int), "risk": risks})
    theirs = dca(frame, "event", ["risk"], thresholds).groupby("model").net_benefit.apply(list)
    assert net_benefit(risks, EVENTS, np.array(thresholds)) == pytest.approx(theirs["risk"])
    assert net_benefit(np.ones(300), EVENTS, np.array(thresholds)) == pytest.approx(theirs["all"])


def test_the_smooth_curve_matches_statsmodels_and_survives_ties():
    points = np.linspace(0.05, 0.8, 9)
    expected = sm.nonparametric.lowess(EVENTS, RISKS, it=0, xvals=points)
    assert smooth(RISKS, EVENTS, points) == pytest.approx(expected)
    assert smooth(np.full(300, 0.2), EVENTS, np.array([0.1, 0.2])) == pytest.approx([EVENTS.mean()] * 2)


@pytest.mark.parametrize("size", [1, 5])
def test_the_intervals_match_the_sandwich_of_statsmodels(size):
    units = np.arange(300) // size
    pool, n_units = pool_of(EVENTS, RISKS, units=units), 300 // size
    options = {"cov_type": "cluster", "cov_kwds": {"groups": units, "use_correction": False}}
    fits = {
        pool.slope: sm.GLM(EVENTS, sm.add_constant(logit(RISKS)), sm.families.Binomial()),
        pool.intercept: sm.GLM(EVENTS, np.ones(300), sm.families.Binomial(), offset=logit(RISKS)),
        pool.brier: sm.OLS((EVENTS - RISKS) ** 2, np.ones(300)),
    }
    reach = stats.t.ppf(0.975, min(len(set(units[EVENTS])), len(set(units[~EVENTS]))) - 1)
    for ours, model in fits.items():
        fit = model.fit(**options)
        value, half = fit.params[-1], reach * fit.bse[-1] * (n_units / (n_units - 1)) ** 0.5
        assert ours() == pytest.approx((value, value - half, value + half), abs=1e-5)


def test_repeats_narrow_no_interval():
    once, thrice = (
        pool_of(EVENTS, RISKS),
        pool_of(*(np.tile(each, 3) for each in (EVENTS, RISKS, np.arange(300)))),
    )
    assert (thrice.n_rows, thrice.n_events) == (300, EVENTS.sum())
    for name in ("slope", "intercept", "brier"):
        assert getattr(thrice, name)() == pytest.approx(getattr(once, name)())
    assert figures.risk_groups(thrice) == pytest.approx(figures.risk_groups(once))


def test_the_points_of_the_plot_are_tenths_of_the_rows():
    tenths = pd.DataFrame({"risk": RISKS, "event": EVENTS}).groupby(pd.qcut(RISKS, 10), observed=True).mean()
    assert figures.risk_groups(pool_of(EVENTS, RISKS))[:2] == pytest.approx(tenths.to_numpy().T)


def test_a_cross_validated_interval_on_paper(stores):
    study = stores.study([stores.method("all")], splits=["5-fold"], repeats=2)
    scores = study.cells.accuracy
    half = stats.t.ppf(0.975, 9) * scores.std() * (1 / 10 + 1 / 4) ** 0.5
    shown = study.tables["intervals"]["Accuracy", "95% interval"].iloc[0]
    assert shown == f"[{scores.mean() - half:.3f}, {scores.mean() + half:.3f}]"


def test_calibration_shows_few_methods_unless_listed_and_only_for_two_classes(stores):
    methods = [stores.method(selector, model) for selector in ("all", "pso") for model in ("knn", "lr", "nb")]
    study = stores.study(methods)
    shown = study.tables["calibration"].index
    answer = study.answers[0].series.method
    assert len(shown) == 3
    assert {(answer.classifier, answer.selector), (answer.classifier, "all")} <= set(shown)
    assert len(stores.study(methods, tables=[{"name": "t", "kind": "calibration"}]).tables["t"]) == 6
    for classes in ("abc", ""):
        assert "calibration" not in stores.study(datasets=[stores.data(classes=classes)]).tables


def test_a_few_sites_give_an_interval_only_about_themselves():
    sites, patients = (pool_of(EVENTS, RISKS, units=np.arange(300) % count) for count in (3, 30))
    assert np.isnan(sites.slope().low)
    assert sites.within_few_groups().slope() == pool_of(EVENTS, RISKS).slope()
    assert patients.within_few_groups() is patients
    events_in_five = pool_of(EVENTS, RISKS, units=np.arange(300) % np.where(EVENTS, 5, 8))
    assert np.isnan(events_in_five.within_few_groups().slope().low)
    assert events_in_five.within_few_groups(are_sites=True).slope() == pool_of(EVENTS, RISKS).slope()
