"""Filters that do not read the target: on variance, prevalence and missing values."""

import warnings

import numpy as np

from fsrun.arrays import Array
from fsrun.errors import InputError
from fsrun.selection.problem import Problem, Selection
from fsrun.selection.sample import Sample
from fsrun.selection.selectors import DEFAULT_K, Ranker
from fsrun.selection.settings import PreprocessSettings


def passing_filters(sample: Sample, settings: PreprocessSettings) -> Array:
    """The features that these rows let through. Covariates, categories and `always` are never filtered."""
    values, fails = sample.X if sample.raw is None else sample.raw, np.zeros(sample.X.shape[1], dtype=bool)
    if settings.max_missing < 1:
        fails |= np.isnan(values).mean(axis=0) > settings.max_missing
    if settings.min_prevalence:
        fails |= (np.nan_to_num(values) != 0).mean(axis=0) < settings.min_prevalence
    if settings.min_variance:
        fails |= variances(sample) < settings.min_variance
    fails &= sample.measured
    fails[list(sample.always)] = False
    if fails.all():
        raise InputError("no feature passes the filters under `preprocess`; make them less strict")
    return np.flatnonzero(~fails)


def variances(sample: Sample) -> Array:
    """After any transform and before scaling, which would make them all 1."""
    with warnings.catch_warnings(action="ignore"):  # An empty column has none.
        return np.nan_to_num(np.nanvar(sample.X, axis=0))


def most_variable(problem: Problem) -> Array:
    # The numbers of a category's levels have no size.
    return np.where(
        np.isin(np.arange(problem.sample.X.shape[1]), problem.sample.categorical),
        0,
        variances(problem.sample),
    )


class UnscaledRanker(Ranker):
    """`function(problem)` returns an importance for every column of the table, before scaling."""

    def select(self, problem: Problem, k: int = DEFAULT_K, **options: object) -> Selection:
        importance, pool = self.function(problem), problem.allowed.pool
        order = pool[np.argsort(-importance[pool], kind="stable")]
        return Selection(order[: min(k, problem.allowed.most)], importance=importance)
