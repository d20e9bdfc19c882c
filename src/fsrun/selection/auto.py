"""`auto`: as accurate as it can be, and then as short as it can be.

A search that tries a thousand subsets on a few hundred rows mostly fits its folds' noise. So `auto` asks a
question with few answers: which of a few rankings, cut where? It redoes the rankings inside each fold, so
that the scores are honest, and it returns the top of the folds' average ranking.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import clone

from fsrun.arrays import Array
from fsrun.fitness.folds import per_column_steps
from fsrun.metrics import Metric, Outcome
from fsrun.models.preprocess import Preprocessor
from fsrun.selection import quick_rankers
from fsrun.selection.auto_choice import choose
from fsrun.selection.auto_rows import drawn_folds, enough_folds, sampled
from fsrun.selection.problem import Problem, Selection, mask_of
from fsrun.splits import Rows

SIZES = (*range(1, 11), 12, 15, 20, 25, 30, 40, 50, 70, 100, 150, 200, 300, 500, 1000, 2000, 5000)
LARGEST_FOR_FEW_ROWS = 200  # With more rows than this, `auto` may keep as many features as there are rows.
PANEL_SIZES = (1, 2, 3, 5, 10, 15, 20, 30)  # Few, since a study fits the full model again for each.
MOST_FOR_EVERY_PANEL = 10
LINEAR_MODELS = ("sklearn.linear_model.", "fsrun.models.elastic_net")

Ranker = Callable[[Array], list[Array]]  # From training rows to orders of the pool's features.


def auto(problem: Problem) -> Selection:
    problem, draws = sampled(problem, drawn_folds(problem))
    folds = draws[0]
    if len(draws) == 1 and not _needs_pooling(problem, folds):
        draws = [enough_folds(problem, folds)]
    budget, n_features = problem.budget, len(problem.allowed.pool)
    rank, n_rankings = _ranker(problem)
    # Each size is scored once for each ranking, and once more for the panels.
    sizes = _sizes(problem, budget.evaluations // (n_rankings + 1))
    affordable = (budget.evaluations - len(sizes)) // (n_rankings * len(sizes))
    draws = draws[:affordable]
    if draws:
        orders = [[rank(train) for train, _ in draw] for draw in draws]
        losses = np.concatenate([_losses(problem, *each, sizes) for each in zip(draws, orders, strict=True)])
        ranking, size = choose(losses, sizes, n_features, budget.size_weight, len(draws[0]))
        order = quick_rankers.consensus([each[ranking] for draw in orders for each in draw], n_features)
    else:
        order, size = rank(np.union1d(*folds[-1]))[0], sizes[0]

    every_panel = sizes[-1] <= MOST_FOR_EVERY_PANEL
    panel_sizes = [each for each in sizes if every_panel or each == size or each in PANEL_SIZES]
    pool, masks = _prefixes(problem, [order], panel_sizes)
    scorer = problem.scorer(pool, folds)
    objective = problem.objective(scorer)
    objective.used = len(draws) * n_rankings * len(sizes)
    objective.fitness(masks)
    panels = [(pool[mask], scorer.score(mask)) for mask in masks]
    return Selection(*panels[panel_sizes.index(size)], objective.used, objective.curve, panels)


def _sizes(problem: Problem, most: int) -> list[int]:
    """The sizes to try, thinned out evenly if there are more than `most`."""
    largest = min(problem.allowed.most, max(LARGEST_FOR_FEW_ROWS, len(problem.sample.y)))
    sizes = [*(size for size in SIZES if size < largest), largest]
    if most < 2:
        return [sizes[len(sizes) // 2]]
    return [
        sizes[place]
        for place in np.unique(np.linspace(0, len(sizes) - 1, min(most, len(sizes))).round().astype(int))
    ]


def _ranker(problem: Problem) -> tuple[Ranker, int]:
    """The function that ranks, and how many rankings it gives.

    Columns are filled and scaled once for all folds. Only the choice of indicators for gaps reads the target.
    """
    sample = problem.sample
    preprocessor = clone(problem.preprocessor or Preprocessor(categorical=sample.categorical))
    missing = "mean" if preprocessor.missing == "drop" else preprocessor.missing
    prepared = preprocessor.set_params(missing=missing, balance="none").prepare(sample.X, sample.y)
    forced = quick_rankers.standardised(prepared.X[:, np.isin(prepared.owners, problem.allowed.forced)])
    pool = prepared.restricted_to(mask_of(problem.allowed.pool, sample.X.shape[1]))
    table = quick_rankers.Columns(quick_rankers.standardised(pool.X), pool.owners, forced)
    linear = _is_linear(problem.estimator)

    def rank(rows: Array) -> list[Array]:
        rows = rows if sample.weights is None else _in_proportion(rows, sample.weights[rows])
        fold = table.screened(rows, sample.y[rows], sample.kind.has_classes, problem.seed)
        return quick_rankers.linear_rankings(fold) if linear else quick_rankers.general_rankings(fold)

    return rank, 2 if linear else 3


def _is_linear(estimator: Any) -> bool:
    model = per_column_steps(estimator)[1]
    return type(model).__module__.startswith(LINEAR_MODELS)


def _in_proportion(rows: Array, weights: Array) -> Array:
    """As many rows again, each as often as its weight says. Equal weights give the same rows."""
    ends = weights.cumsum()
    return rows[ends.searchsorted((np.arange(len(rows)) + 0.5) * ends[-1] / len(rows))]


def _prefixes(problem: Problem, orders: list[Array], sizes: list[int]) -> tuple[Array, Array]:
    """The features at the top of any order, and a mask over them for each order and size."""
    top = np.unique([order[: max(sizes)] for order in orders])
    masks = [mask_of(top.searchsorted(order[:size]), len(top)) for order in orders for size in sizes]
    return problem.allowed.pool[top], np.array(masks)


def _needs_pooling(problem: Problem, folds: list[Rows]) -> bool:
    metric = problem.metric
    return isinstance(metric, Metric) and metric.needs_pooling(
        [problem.sample.y[valid] for _, valid in folds]
    )


def _losses(problem: Problem, folds: list[Rows], orders: list[list[Array]], sizes: list[int]) -> Array:
    """Folds x rankings x sizes. If the metric is undefined in some fold, each gets the loss of all as one."""
    prefixes = (_prefixes(problem, each, sizes) for each in orders)
    trials = (
        (problem.scorer(pool, [fold]), masks) for fold, (pool, masks) in zip(folds, prefixes, strict=True)
    )
    if _needs_pooling(problem, folds):
        metric = problem.metric
        outcomes = zip(
            *([scorer.outcomes(mask)[0] for mask in masks] for scorer, masks in trials), strict=True
        )
        scores = np.array([metric.score(Outcome.pooled(each), metric.search_fill) for each in outcomes])
        offset, slope = metric.loss_line(problem.sample.y)
        losses = [offset + slope * scores] * len(folds)
    else:
        losses = [scorer.losses(masks) for scorer, masks in trials]
    return np.reshape(losses, (len(folds), -1, len(sizes)))
