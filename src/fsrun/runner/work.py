"""What a worker process can be asked to do. Every answer is a value, even a failure."""

from dataclasses import dataclass
from time import perf_counter

from fsrun.data.dataset import Dataset
from fsrun.errors import InputError
from fsrun.fitness import compile_for
from fsrun.metrics import Task
from fsrun.models.registry import MODELS, make_estimator
from fsrun.runner.cell import Partition, first_line, rank_for_cells, run_cell
from fsrun.runner.final import final_fit
from fsrun.selection.registry import count_searches
from fsrun.selection.settings import Recipe
from fsrun.selection.stages import SharedWork
from fsrun.user_code import plugin_line


@dataclass(frozen=True)
class Done:
    value: str | SharedWork | None = None  # A cell's record as JSON, or rankings.
    failure: str | None = None
    seconds: float = 0.0


@dataclass(frozen=True)
class Warm:
    """Import a recipe's estimator and compile its kernel, so that no cell's clock pays for that."""

    partition: Partition
    recipe: Recipe

    def __call__(self, data: Dataset) -> None:
        estimator = search_estimator(self.recipe, data.kind.task)
        if uses_kernel(self.recipe):
            compile_for(estimator)


@dataclass(frozen=True)
class Rank:
    partition: Partition
    recipes: list[Recipe]

    def __call__(self, data: Dataset) -> SharedWork:
        return rank_for_cells(data, self.partition, self.recipes)


@dataclass(frozen=True)
class Fit:
    partition: Partition
    recipe: Recipe
    shared: SharedWork | None
    versions: dict[str, str]

    def __call__(self, data: Dataset) -> str:
        return run_cell(data, self.partition, self.recipe, self.shared, self.versions).model_dump_json()


@dataclass(frozen=True)
class FitOnAllRows:
    partition: Partition  # Only its data and seed count.
    recipe: Recipe

    def __call__(self, data: Dataset) -> str:
        return final_fit(data, self.recipe, self.partition.seed).model_dump_json()


Work = Warm | Rank | Fit | FitOnAllRows


def uses_kernel(recipe: Recipe) -> bool:
    model = MODELS.get(recipe.classifier.type)
    return (recipe.search.kernels and count_searches(recipe) > 0) or (model is not None and model.compiled)


def search_estimator(recipe: Recipe, task: Task) -> object:
    classifier = recipe.classifier
    return make_estimator(classifier.type, classifier.while_searching, task, 0)


def attempt(work: Work, data: Dataset) -> Done:
    started = perf_counter()
    try:
        return Done(work(data), seconds=perf_counter() - started)
    except (Exception, SystemExit) as error:  # One cell's fault must not stop the rest.
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        return Done(failure=kind + first_line(error) + plugin_line(error), seconds=perf_counter() - started)
