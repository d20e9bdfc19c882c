"""How mealpy's optimisers are run. It requires an old NumPy, so it cannot be one of our extras."""

from importlib import import_module
from typing import Any

from fsrun.errors import InputError
from fsrun.search.libraries.box import Box
from fsrun.search.libraries.bridge import Library

MOST_EPOCHS = 100_000  # mealpy refuses more.


class Mealpy(Library):
    name = "mealpy"
    citation = "Van Thieu and Mirjalili 2023"
    base = "mealpy.optimizer.Optimizer"
    reserved = ("pop_size", "epoch")

    def require(self, purpose: str) -> None:
        try:
            import_module("mealpy")
        except ImportError as error:
            raise InputError(
                f"{purpose} needs mealpy ({error}). "
                "To install it and keep your version of NumPy, run: pip install --no-deps 'mealpy>=3.0.3'"
            ) from error

    def settings(self, population: int, iterations: int, seed: int) -> dict[str, int]:
        return {"pop_size": population, "epoch": min(iterations, MOST_EPOCHS)}

    def minimise(self, optimiser: Any, box: Box) -> None:
        bounds = import_module("mealpy").FloatVar(lb=[0.0] * box.n_features, ub=[1.0] * box.n_features)
        iterate = optimiser.evolve

        def evolve(epoch: int) -> None:
            optimiser.epoch = min(box.begin_iteration(), box.iterations)
            optimiser.generator = box.generator
            iterate(epoch)

        optimiser.evolve, optimiser.epoch = evolve, box.iterations
        problem = {"obj_func": box.fitness, "bounds": bounds, "minmax": "min", "log_to": None}
        optimiser.solve(problem, seed=box.seed + 1)  # Its own generators must not repeat the box's draws.
