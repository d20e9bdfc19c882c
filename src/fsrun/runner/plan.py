"""From an Experiment to its cells, and from unfinished cells to jobs."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from itertools import product
from math import prod

from fsrun.config.load import Loaded, splits_of
from fsrun.data.dataset import Dataset
from fsrun.models.registry import MODELS
from fsrun.runner.cell import Partition
from fsrun.runner.keys import digest, method_digest
from fsrun.runner.records import Cell
from fsrun.selection.fixed import with_column_numbers
from fsrun.selection.registry import count_searches
from fsrun.selection.settings import Recipe
from fsrun.selection.stages import ranking_key

UNKNOWN_MODEL_COST = 50
PLAIN_FIT_COST = 30  # A fit through scikit-learn, against one compiled evaluation of a subset.


@dataclass(frozen=True, slots=True)
class Job:
    key: str
    partition: Partition
    recipe: Recipe
    kind: tuple[int, int]  # Data set and method: cells of a kind take about as long as each other.
    cost: float


def expand(loaded: Loaded) -> Iterator[tuple[Cell, Job]]:
    experiment = loaded.experiment
    split_seed = experiment.seed if experiment.same_split else None
    for d, dataset in enumerate(loaded.datasets):
        recipes = [with_column_numbers(method.recipe, dataset) for method in experiment.methods]
        methods = [
            ((d, m), method_digest(recipe, dataset, loaded.code), _cost(recipe, dataset))
            for m, recipe in enumerate(recipes)
        ]
        designs = splits_of(experiment.splits, dataset)
        for permutation, split in product(range(experiment.permutations + 1), designs):
            repeats, folds = split.count_repeats(experiment.repeats), split.count_folds(dataset.cohort)
            for repeat, fold in product(range(repeats), range(folds)):
                seed = experiment.seed + repeat
                partition = Partition(dataset.digest, split.name, seed, fold, permutation, split_seed)
                where = astuple(partition)
                place = {"split": split.name, "repeat": repeat, "fold": fold, "permutation": permutation}
                for recipe, (kind, method, cost) in zip(recipes, methods, strict=True):
                    key = digest(method, where)
                    cell = Cell.model_validate({"key": key, "dataset": d, "method": kind[1], **place})
                    yield cell, Job(key, partition, recipe, kind, cost)


def _cost(recipe: Recipe, dataset: Dataset) -> float:
    """A rough guess, to start long cells first and to tell the time left before any has finished."""
    model = MODELS.get(recipe.classifier.type)
    fits = PLAIN_FIT_COST + count_searches(recipe) * recipe.search.evaluations * recipe.search.folds
    tuning = prod(map(len, recipe.tune.values())) * recipe.search.folds if recipe.tune else 0
    return (model.cost if model else UNKNOWN_MODEL_COST) * fits * (1 + tuning) * len(dataset.y)


def tasks(jobs: list[Job]) -> list[list[Job]]:
    """Group the jobs that start from the same ranking. The longest come first."""
    groups: dict[object, list[Job]] = defaultdict(list)
    for job in sorted(jobs, key=lambda job: -job.cost):
        ranking = ranking_key(job.recipe.selector.stages[0])
        groups[(job.partition, job.recipe.preprocess, ranking) if ranking else job.key].append(job)
    return list(groups.values())
