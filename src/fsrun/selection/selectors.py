"""The selector protocol: from a Problem and typed options to a Selection."""

from dataclasses import dataclass, replace
from functools import cached_property
from inspect import Parameter, signature
from typing import Any, ClassVar

import numpy as np
from pydantic import BaseModel, ConfigDict, PositiveInt, create_model

from fsrun.arrays import Array
from fsrun.errors import InputError
from fsrun.fitness import CrossValidation
from fsrun.models.registry import make_estimator
from fsrun.private_apis import check_parameters
from fsrun.schemas import validated
from fsrun.search.forward import forward
from fsrun.search.objective import Objective
from fsrun.selection.problem import Problem, Selection
from fsrun.selection.rankers import anova
from fsrun.selection.settings import SearchSettings

DEFAULT_K = 10
FORWARD_STEPS = 20  # `forward` narrows wide data until the budget pays for this many steps.


@dataclass(frozen=True)
class Selector:
    """`function(problem, **options)` returns a Selection. Its keyword-only parameters are the options."""

    label: str
    description: str
    function: Any
    citation: str = ""
    is_search: ClassVar[bool] = False  # It spends the budget on scoring subsets with the classifier.

    def select(self, problem: Problem, **options: Any) -> Selection:
        return self.function(problem, **options)

    def option_types(self) -> dict[str, Any]:
        """The type and the default of each option."""
        parameters = signature(self.function).parameters.values()
        return {p.name: (p.annotation, p.default) for p in parameters if p.kind is Parameter.KEYWORD_ONLY}

    @cached_property
    def _options(self) -> type[BaseModel]:
        config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)
        return create_model("Options", __config__=config, **self.option_types())

    def check(self, options: dict[str, Any], problem: Problem) -> None:
        """Refuse an option that the selector lacks, or a value that it cannot use."""
        for name in sorted(options.keys() - self.option_types().keys()):
            if self.is_search and name in SearchSettings.model_fields:
                raise InputError(f"{self.label} has no parameter `{name}`; that belongs under `search`")
            if not self.option_types():
                raise InputError(f"{self.label} takes no parameters")
        validated(self._options, options, "parameter")


class SearchSelector(Selector):
    is_search = True


class Swarm(SearchSelector):
    """`function(objective, population, rng, **options)` proposes masks, and the best one is selected."""

    objective_type: ClassVar[type[Objective]] = Objective

    def select(self, problem: Problem, **options: Any) -> Selection:
        scorer = problem.scorer(problem.allowed.pool, problem.fitness_splits())
        objective = problem.objective(scorer, self.objective_type)
        self.function(objective, problem.budget.population, np.random.default_rng(problem.seed), **options)
        return _best_of(objective, scorer, problem.allowed.pool, [])


class Ranker(Selector):
    """`function(ranker_input, **options)` returns a Ranking, whose top `k` features are selected."""

    def select(self, problem: Problem, k: int = DEFAULT_K, **options: Any) -> Selection:
        given, pool = problem.ranker_input(), problem.allowed.pool
        depth = k + len(given.rows.owners) - len(pool)  # A category has several columns.
        ranking = self.function(replace(given, depth=depth), **options).of_features(given.rows.owners)
        importance = np.full(problem.sample.X.shape[1], np.nan)
        importance[pool] = ranking.importance
        kept = pool[ranking.order[: min(k, problem.allowed.most)]]
        return Selection(kept, importance=importance, oob_error=ranking.oob_error)

    def option_types(self) -> dict[str, Any]:
        return {"k": (PositiveInt, DEFAULT_K), **super().option_types()}


class ForestRanker(Ranker):
    """Its further options are those of scikit-learn's forest."""

    def check(self, options: dict[str, Any], problem: Problem) -> None:
        forest = dict(options)
        super().check({"k": forest.pop("k", DEFAULT_K)}, problem)
        check_parameters(make_estimator("rf", forest, problem.sample.kind.task, 0))


def keep_all(problem: Problem) -> Selection:
    return Selection(problem.allowed.pool)


def forward_selection(problem: Problem) -> Selection:
    """Forward selection, among the features with the highest F statistic if the budget cannot cover all."""
    pool, evaluations = problem.allowed.pool, problem.budget.evaluations
    steps = min(problem.allowed.cap or FORWARD_STEPS, int((2 * evaluations) ** 0.5))
    affordable = (evaluations + steps * (steps - 1) // 2) // steps
    if affordable < len(pool):
        given = problem.ranker_input()
        pool = np.sort(pool[anova(given).of_features(given.rows.owners).order[:affordable]])
    scorer = problem.scorer(pool, problem.fitness_splits())
    objective = problem.objective(scorer)
    return _best_of(objective, scorer, pool, forward(objective))


def _best_of(objective: Objective, scorer: CrossValidation, pool: Array, path: list[Array]) -> Selection:
    best = objective.best_mask
    if not best.any():
        raise ValueError("the search found no subset with a finite score")
    panels = [(pool[mask], scorer.score(mask)) for mask in path]
    return Selection(pool[best], scorer.score(best), objective.used, objective.curve, panels)
