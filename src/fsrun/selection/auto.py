"""`auto`: few features that hold up on unseen rows.

A search that tries a thousand subsets on a few hundred rows mostly fits its folds' noise. So `auto` first
asks a question with few answers: which of two rankings, cut where? It redoes the rankings inside each fold,
so that the scores are honest. A local search may overrule that choice, but only by a clear margin.
"""

from dataclasses import dataclass

import numpy as np

from fsrun.arrays import Array
from fsrun.fitness import CrossValidation
from fsrun.metrics import Metric, Outcome
from fsrun.search.local import local_search
from fsrun.search.objective import Objective
from fsrun.selection.problem import Problem, Selection, mask_of
from fsrun.selection.quick_rankers import relief, stepwise
from fsrun.splits import Rows

RANKERS = (stepwise, relief)  # The first is preferred.
SIZES = (*range(1, 11), 12, 15, 20, 25, 30, 40, 50, 70, 100, 150, 200, 300)
LARGEST_PANEL = 30
REPEATS, ROWS_FOR_ONE_REPEAT = 3, 1500
MOST_TOLERANCE = 0.02  # On tiny data a standard error is many points, too many to trade for a shorter list.
CLEAR_MARGIN = 3.0  # Standard errors. Fresh folds hold the same rows, so noise alone can gain two.


@dataclass(frozen=True)
class _Cut:
    ranker: int
    size: int
    error: float  # The standard error of a cross-validated loss.
    evaluations: int


def auto(problem: Problem) -> Selection:
    sizes = _sizes(problem)
    cut = _choose_cut(problem, sizes)
    orders = _orders(problem, None, max(sizes))
    order = orders[cut.ranker]
    panel_sizes = sorted({cut.size, *(size for size in sizes if size <= LARGEST_PANEL)})
    reach = max(2 * cut.size, LARGEST_PANEL)
    pool = np.union1d(order[:reach], orders[1 - cut.ranker][: reach // 2])

    scorer = problem.scorer(pool, problem.splits())
    objective = problem.objective(scorer)
    objective.used = cut.evaluations
    panels = {size: mask_of(pool.searchsorted(order[:size]), len(pool)) for size in panel_sizes}
    objective.fitness(np.array(list(panels.values())))
    chosen = panels[cut.size]

    if path := _clear_improvement(problem, pool, objective, chosen, CLEAR_MARGIN * cut.error):
        chosen = path[-1]
        panels |= {int(mask.sum()): mask for mask in path}
    found = [(pool[panels[size]], scorer.score(panels[size])) for size in sorted(panels)]
    return Selection(pool[chosen], scorer.score(chosen), objective.used, objective.curve, found)


def _clear_improvement(
    problem: Problem, pool: Array, objective: Objective, start: Array, margin: float
) -> list[Array]:
    """The path of a local search, if it ends more than `margin` better than it began on fresh folds."""
    if objective.remaining <= 2 or not (folds := problem.splits(REPEATS)):
        return []
    objective.used += 2
    fresh = problem.scorer(pool, folds)
    bar = fresh.losses(start[None])[0] - margin
    if bar <= 0:  # Even a perfect subset would not be clearly better.
        return []
    path = local_search(objective, start)
    return path if fresh.losses(path[-1][None])[0] < bar else []


def _sizes(problem: Problem) -> list[int]:
    """The sizes to try, thinned out if the budget cannot pay for each three times."""
    largest = min(len(problem.allowed.pool), problem.allowed.cap or SIZES[-1])
    sizes = [*(size for size in SIZES if size < largest), largest]
    count = min(len(sizes), max(1, problem.budget.evaluations // 3))
    return [sizes[int((place + 0.5) * len(sizes) / count)] for place in range(count)]


def _orders(problem: Problem, rows: Array | None, depth: int) -> list[Array]:
    request = problem.ranker_input(rows, depth)
    return [
        problem.allowed.pool[ranker(request).of_features(request.rows.owners).order] for ranker in RANKERS
    ]


def _prefixes(problem: Problem, fold: Rows, sizes: list[int]) -> tuple[CrossValidation, Array]:
    """A scorer on a fold's held-out rows, and masks of the top features of its training rows."""
    orders = _orders(problem, fold[0], max(sizes))
    pool = np.unique([order[: max(sizes)] for order in orders])
    masks = [mask_of(pool.searchsorted(order[:size]), len(pool)) for order in orders for size in sizes]
    return problem.scorer(pool, [fold]), np.array(masks)


def _prefix_losses(problem: Problem, folds: list[Rows], sizes: list[int]) -> list[Array]:
    """The loss of each ranking at each size: for each fold, or for all as one if the metric needs that."""
    metric, trials = problem.metric, (_prefixes(problem, fold, sizes) for fold in folds)
    if not (
        isinstance(metric, Metric) and metric.needs_pooling([problem.sample.y[valid] for _, valid in folds])
    ):
        return [scorer.losses(masks) for scorer, masks in trials]
    outcomes = [[scorer.outcomes(mask)[0] for mask in masks] for scorer, masks in trials]
    scores = [metric.score(Outcome.pooled(each), metric.search_fill) for each in zip(*outcomes, strict=True)]
    offset, slope = metric.loss_line(problem.sample.y)
    return [offset + slope * np.array(scores)] * len(folds)


def _choose_cut(problem: Problem, sizes: list[int]) -> _Cut:
    """The smallest size within a standard error of the best, on the ranking that does better."""
    cost = len(RANKERS) * len(sizes)
    affordable = (problem.budget.evaluations - len(sizes)) // cost
    if not affordable:
        return _Cut(0, sizes[0], np.inf, 0)
    repeats = min(affordable, REPEATS if len(problem.sample.y) < ROWS_FOR_ONE_REPEAT else 1)
    draws = filter(None, [problem.splits(), *map(problem.splits, range(1, repeats))])
    folds = [each for draw in draws for each in _prefix_losses(problem, draw, sizes)]
    losses = np.reshape(folds, (len(folds), len(RANKERS), -1))
    means = losses.mean(axis=0)
    at_best = losses[:, range(len(RANKERS)), means.argmin(axis=1)]
    errors = at_best.std(axis=0, ddof=len(folds) > 1) / len(problem.splits()) ** 0.5
    tolerances = np.minimum(errors, MOST_TOLERANCE)[:, None]
    # Neighbouring sizes share most of their features, so small steps between them are noise. Cliffs are not.
    padded = np.pad(means, [(0, 0), (1, 1)], mode="edge")
    curves = means + ((padded[:, :-2] - 2 * means + padded[:, 2:]) / 4).clip(-tolerances / 2, tolerances / 2)
    curves += problem.budget.size_weight * np.log(sizes) / 2  # A share of d would mean nothing on wide data.
    ranker = int(curves[1].min() < curves[0].min() - errors[0])
    good = curves[ranker] <= curves[ranker].min() + tolerances[ranker]
    return _Cut(ranker, sizes[good.argmax()], errors[ranker], cost * len(folds) // len(problem.splits()))
