"""How niapy's optimisers are run."""

from typing import Any

from fsrun.errors import import_extra
from fsrun.search.libraries.box import Box
from fsrun.search.libraries.bridge import Library


class Niapy(Library):
    name = "niapy"
    citation = "Vrbančič et al. 2018"
    base = "niapy.algorithms.algorithm.Algorithm"
    reserved = ("population_size", "seed")

    def require(self, purpose: str) -> None:
        import_extra("niapy", "niapy", purpose)

    def settings(self, population: int, iterations: int, seed: int) -> dict[str, int]:
        return {"population_size": population, "seed": seed}

    def minimise(self, optimiser: Any, box: Box) -> None:
        from niapy.problems import Problem
        from niapy.task import Task

        class Subsets(Problem):
            def _evaluate(self, x: Any) -> float:
                return box.fitness(x)

        task = Task(Subsets(box.n_features, 0, 1), max_evals=box.evaluations, max_iters=box.evaluations)
        iterate = optimiser.run_iteration

        def run_iteration(*args: Any, **state: Any) -> Any:
            task.max_iters = box.begin_iteration()
            return iterate(*args, **state)

        task.stopping_condition = lambda: False  # The box ends the run.
        optimiser.run_iteration, optimiser.rng = run_iteration, box.generator
        optimiser.run(task)
        if optimiser.exception is not None:  # In a worker, niapy keeps an error instead of raising it.
            raise optimiser.exception
