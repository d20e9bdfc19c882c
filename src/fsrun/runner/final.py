"""Fit the method of the answer on all rows, and describe the features that it keeps."""

import warnings

import numpy as np
from scipy.stats import rankdata

from fsrun.arrays import Array
from fsrun.data.dataset import Dataset
from fsrun.models.gaps import informative_gaps
from fsrun.runner.records import FeatureFacts, FinalFit
from fsrun.selection.pipeline import choices
from fsrun.selection.problem import mask_of
from fsrun.selection.sample import Sample
from fsrun.selection.settings import Recipe

MOST_ROWS = 20_000  # More would not change a correlation's second decimal.
COLUMNS_AT_ONCE = 500  # Ranking takes several times the memory of its input.
MOST_WITH_SUBSTITUTES = 300
MOST_SUBSTITUTES = 3
SUBSTITUTE_CORRELATION = 0.8
CLEAR_DIRECTION = 2.0  # Standard errors.


def final_fit(data: Dataset, recipe: Recipe, seed: int) -> FinalFit:
    sample = Sample.whole(data)
    with warnings.catch_warnings(action="ignore"):  # The splits have given the same warnings.
        params, selection, threshold = choices(recipe, sample, seed)
        rows = np.random.default_rng(seed).permutation(len(sample.y))[:MOST_ROWS]
        mask = mask_of(selection.features, sample.X.shape[1])
        features = describe_features(sample.take(rows).transformed(recipe.preprocess), mask)
    return FinalFit(
        features=features,
        false_share=selection.false_share,
        params=params,
        decision_threshold=threshold,
    )


def describe_features(sample: Sample, mask: Array) -> list[FeatureFacts]:
    starts = range(0, sample.X.shape[1], COLUMNS_AT_ONCE)
    ranks = np.hstack([_ranks(sample.X[:, start : start + COLUMNS_AT_ONCE]) for start in starts])
    classes, targets = _targets(sample)
    unordered = [column for column in sample.categorical if len(np.unique(ranks[:, column])) > 2]
    others = np.setdiff1d(np.flatnonzero(~mask), unordered)
    left_out, facts = ranks[:, others], []
    for column in np.flatnonzero(mask).tolist():
        values, levels = ranks[:, [column]], None
        if column in sample.categorical:
            levels = np.unique(sample.X[~np.isnan(sample.X[:, column]), column])
            values = _standardised(sample.X[:, [column]] == levels)
        links, gaps = values.T @ targets, np.isnan(sample.X[:, [column]])
        by_gaps = False
        if len(informative_gaps(gaps, sample.y)):
            gap_links = _standardised(gaps).T @ targets
            if by_gaps := bool(np.abs(gap_links).max() > np.abs(links).max()):
                values, links, levels = _standardised(gaps), gap_links, None
        # Where there is a choice of level or class, name the one that goes up.
        level, target = np.unravel_index(links.argmax(), links.shape)
        link = float(links[level, target])
        error = _chance_error(values[:, level], targets[:, target], sample.groups)
        alike = np.zeros(0)
        if column not in unordered and mask.sum() <= MOST_WITH_SUBSTITUTES:
            alike = ranks[:, column] @ left_out
        nearest = [
            n
            for n in np.argsort(-np.abs(alike))[:MOST_SUBSTITUTES]
            if abs(alike[n]) >= SUBSTITUTE_CORRELATION
        ]
        facts.append(
            FeatureFacts(
                column=column,
                strength=abs(link),
                direction=int(np.sign(link)) if abs(link) > CLEAR_DIRECTION * error else 0,
                towards=classes[target],
                level=None if levels is None else int(levels[level]),
                by_gaps=by_gaps,
                substitutes=[(int(others[n]), float(alike[n])) for n in nearest],
            )
        )
    return facts


def _ranks(columns: Array) -> Array:
    """Standardised, with a missing value ranked as the median."""
    if (gaps := np.isnan(columns)).any():
        columns = np.where(gaps, np.nanmedian(columns, axis=0), columns)
    return _standardised(rankdata(columns, axis=0))


def _chance_error(first: Array, second: Array, groups: Array | None) -> float:
    """The standard error of the correlation of two unrelated, standardised columns.

    What varies between groups has as many cases as there are groups, and the rest has as many as rows.
    """
    if groups is None:
        return float(len(first) ** -0.5)
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    between = np.array([(np.bincount(groups, each) ** 2 / sizes).sum() for each in (first, second)])
    within = np.maximum(1 - between, 0)
    return float(np.sqrt(between.prod() / len(sizes) + within.prod() / max(len(first) - len(sizes), 1)))


def _targets(sample: Sample) -> tuple[list[int | None], Array]:
    """The positive class, or each of several classes, or the ranks of a numeric target."""
    kind = sample.kind
    if not kind.has_classes:
        return [None], _standardised(rankdata(sample.y)[:, None])
    classes = list(range(len(kind.labels))) if kind.positive is None else [kind.positive]
    return [*classes], _standardised(sample.y[:, None] == classes)


def _standardised(columns: Array) -> Array:
    """Centred and of length 1, so that the product of two columns is their correlation."""
    centred = np.nan_to_num(columns - columns.mean(axis=0))
    return centred / np.maximum(np.linalg.norm(centred, axis=0), np.finfo(float).tiny)
