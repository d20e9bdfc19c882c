"""Join the features that are in every subset to those that a selector chose from the pool."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fsrun.selection.problem import Problem, Selection
from fsrun.selection.selectors import Selector


def with_forced(selector: Selector, problem: Problem, select: Callable[[Problem], Selection]) -> Selection:
    """What `select` chooses from the pool, after the forced features. Those alone are a subset too."""
    allowed, budget = problem.allowed, problem.budget
    if not len(allowed.forced):
        return select(problem)
    if not selector.is_search:
        return _joined(problem, select(problem) if allowed.most else Selection(allowed.pool[:0]))
    if not allowed.most or budget.evaluations == 1:
        return _joined(problem, _or_nothing(problem, Selection(allowed.pool[:0])))
    rest = budget.model_copy(update={"evaluations": budget.evaluations - 1})  # One is for the forced alone.
    return _joined(problem, _or_nothing(problem, select(replace(problem, budget=rest))))


def _or_nothing(problem: Problem, found: Selection) -> Selection:
    """A search never proposes to add nothing, so that is tried here, by the same fitness."""
    added = np.sort(found.features)
    scorer = problem.scorer(added, problem.splits())
    nothing, everything = np.zeros(len(added), dtype=bool), np.ones(len(added), dtype=bool)
    score = scorer.score(nothing)
    panels = [(added[:0], score), *found.panels] if found.panels else []
    found = replace(found, evaluations=found.evaluations + 1, panels=panels)
    if len(added):
        alone, extended = problem.objective(scorer).fitness(np.array([nothing, everything])).tolist()
        if extended < alone:
            return found
        if found.curve and alone < found.curve[-1][1]:
            found = replace(found, curve=[*found.curve, (found.evaluations, alone)])
    return replace(found, features=added[:0], score=score)


def _joined(problem: Problem, found: Selection) -> Selection:
    forced = problem.allowed.forced
    panels = [(np.concatenate([forced, features]), score) for features, score in found.panels]
    return replace(found, features=np.concatenate([forced, found.features]), panels=panels)
