"""Odds ratios from a logistic regression with no penalty, in the features' own units."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fsrun.arrays import Array
from fsrun.data.dataset import Dataset
from fsrun.errors import InputError, import_extra
from fsrun.selection.fixed import FIXED
from fsrun.selection.pipeline import Fitted, fit_recipe
from fsrun.selection.sample import Sample
from fsrun.selection.settings import Recipe
from fsrun.splits import parse_split
from fsrun.wording import count, quoted

HALVES = parse_split("50-50")
SOURCE = "a separate refit without a penalty, not the saved model"


@dataclass(frozen=True)
class OddsRatios:
    terms: pd.DataFrame  # term, coefficient, standard_error, odds_ratio, low, high (95%), z, p, source.
    n_rows: int
    log_likelihood: float
    aic: float
    bic: float
    notes: list[str]


def require_applicable(recipe: Recipe, sample: Sample) -> None:
    if recipe.classifier.type != "lr" or len(sample.kind.labels) != 2:
        raise InputError("odds ratios need a method whose classifier is `lr`, and a target with two classes")
    import_extra("statsmodels", "stats", "--odds-ratios")


def odds_ratios(data: Dataset, recipe: Recipe, fitted: Fitted, seed: int) -> OddsRatios:
    """Rows that chose the features would make them look significant, so such rows are never used."""
    from statsmodels.discrete.discrete_model import Logit

    assert data.positive is not None
    sample, mask, origin = _untouched_rows(data, recipe, fitted, seed)
    notes = [
        f"Odds of {quoted(data.classes[data.positive])} per unit of each feature, {origin}",
        f"These figures come from {SOURCE}. For the saved model, use --equation.",
    ]
    complete = ~np.isnan(sample.X[:, mask]).any(axis=1)
    if not complete.all():
        notes.append(f"Left out {count((~complete).sum(), 'row')} with a missing value.")
    sample = sample.take(np.flatnonzero(complete))
    design = _design(data, sample.X, mask)
    event = sample.y == data.positive
    _require_estimable(design, event)
    errors = {}
    if sample.groups is not None:
        errors = {"cov_type": "cluster", "cov_kwds": {"groups": sample.groups}}
        notes.append("Standard errors allow for the groups.")
    result = Logit(event.astype(float), design).fit(disp=False, maxiter=200, **errors)
    if not result.mle_retvals["converged"]:
        raise InputError("no odds ratios: the fit without a penalty does not converge. Use fewer features.")
    with np.errstate(over="ignore"):
        low, high = np.exp(result.conf_int().to_numpy()).T
        ratios = np.exp(result.params)
    terms = pd.DataFrame(
        {
            "coefficient": result.params,
            "standard_error": result.bse,
            "odds_ratio": ratios,
            "low": low,
            "high": high,
            "z": result.tvalues,
            "p": result.pvalues,
            "source": SOURCE,
        }
    )
    return OddsRatios(terms.reset_index(names="term"), len(event), result.llf, result.aic, result.bic, notes)


def _untouched_rows(data: Dataset, recipe: Recipe, fitted: Fitted, seed: int) -> tuple[Sample, Array, str]:
    """Rows that had no say in the choice of features, those features, and a sentence about both."""
    own, external = np.split(np.arange(len(data.y)), [data.n_own])
    everything = Sample.of(data, own)
    if all(stage.type in ("all", FIXED) for stage in recipe.selector.stages):
        return everything, fitted.mask, "from all training rows."
    if data.n_external:
        return (
            Sample.of(data, external, everything.cut_at),
            fitted.mask,
            "from the test file's rows only.",
        )
    ((choosing, held_out),) = HALVES.outer_folds(everything.cohort, seed)
    mask = fit_recipe(recipe, everything.take(choosing), seed).mask
    origin = "from half of the rows. The features were chosen again on the other half"
    same = np.array_equal(mask, fitted.mask)
    return everything.take(held_out), mask, origin + ("." if same else ", and differ from the saved model's.")


def _design(data: Dataset, X: Array, mask: Array) -> pd.DataFrame:
    """An intercept, each number as it is, and each level against its feature's commonest."""
    columns = [("(intercept)", np.ones(len(X)))]
    for column in np.flatnonzero(mask).tolist():
        name, values = data.features[column], X[:, column]
        if column not in data.categories:
            columns.append((name, values))
            continue
        levels, counts = data.categories[column], np.bincount(values.astype(int), minlength=1)
        reference = counts.argmax()
        columns += [
            (f"{name}: {levels[level]} against {levels[reference]}", values == level)
            for level in np.flatnonzero(counts)
            if level != reference
        ]
    return pd.DataFrame(np.array([v for _, v in columns], dtype=float).T, columns=[n for n, _ in columns])


def _require_estimable(design: pd.DataFrame, event: Array) -> None:
    from scipy.optimize import linprog

    n_rows, n_terms = design.shape
    if n_rows <= n_terms:
        raise InputError(
            f"no odds ratios: {n_terms} terms are too many for {n_rows} complete rows. Use fewer features."
        )
    X = design.to_numpy(copy=True)
    X[:, 1:] -= X[:, 1:].mean(axis=0)
    X /= np.maximum(np.linalg.norm(X, axis=0), np.finfo(float).tiny)
    if (novelty := np.abs(np.diag(np.linalg.qr(X, mode="r")))).min() < 1e-8:
        raise InputError(
            f"no odds ratios: {quoted(design.columns[np.argmax(novelty < 1e-8)])} is constant in "
            "these rows, or a sum of other terms. Add it to `drop`."
        )
    # The classes are separated if some direction puts no row on the wrong side and one on the right side.
    signed = np.where(event[:, None], X, -X) * np.sqrt(n_rows)
    best = linprog(-signed.sum(axis=0), A_ub=-signed, b_ub=np.zeros(n_rows), bounds=(-1, 1))
    if best.success and -best.fun > 1e-6:
        raise InputError(
            f"no odds ratios: in these {n_rows} rows the features separate the classes, wholly or in part, "
            "so some odds ratios are infinite. Use fewer features, as with `search: {max_features: 3}`."
        )
