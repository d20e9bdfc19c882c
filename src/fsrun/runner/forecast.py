"""The time that a run has left, and an order of work that makes it known early."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from fsrun.runner.plan import Job
from fsrun.selection.registry import get_selector
from fsrun.selection.selectors import Swarm

SECONDS_TO_PASS_ON = 0.003  # To send a cell to a worker and store its result.
MOST_GUESSED = 0.5  # No time is told while a larger share of it rests on no similar step.


@dataclass(frozen=True)
class Step:
    """A cell, or a ranking that several cells share. Equal steps take about as long as each other."""

    dataset: int
    method: Hashable
    family: Hashable  # The same for methods that do the same kind of work.
    cost: float

    @property
    def likenesses(self) -> list[Hashable]:
        """What it can share with another step, the most telling first."""
        return [self, ("method", self.method), (self.dataset, self.family), ("family", self.family)]


class Forecast:
    """Cells differ a thousandfold, so each step is timed for itself, or by the most similar ones."""

    def __init__(self, tasks: list[list[Job]]) -> None:
        self._known: dict[Hashable, Step] = {}
        self._left = Counter(step for task in tasks for step in self._steps(task))
        self._rates: dict[Hashable, list[float]] = defaultdict(lambda: [0.0, 0.0])  # Seconds and cost.

    def _step(self, task: list[Job]) -> Step:
        job, kinds = task[0], tuple(each.kind for each in task)
        if kinds not in self._known:
            recipe, methods = job.recipe, tuple(method for _, method in kinds)
            work = [
                "swarm" if isinstance(get_selector(stage.type), Swarm) else stage.type
                for stage in recipe.selector.stages
            ]
            model = recipe.classifier.type if len(task) == 1 else None
            self._known[kinds] = Step(job.kind[0], methods, (model, *work, bool(recipe.tune)), job.cost)
        return self._known[kinds]

    def _steps(self, task: list[Job]) -> Iterator[Step]:
        yield self._step(task)
        yield from (self._step([job]) for job in task if len(task) > 1)

    def examples_first(self, tasks: list[list[Job]]) -> list[list[Job]]:
        """One task of each family, then of each method, and so on. The others keep their order."""
        turns, seen = {}, set()
        for turn, likeness in enumerate((3, 2, 1, 0)):
            for number, task in enumerate(tasks):
                step = self._step(task)
                if step.likenesses[likeness] not in seen:
                    turns[number] = turn
                    seen.update(step.likenesses)
        return [tasks[number] for number in sorted(range(len(tasks)), key=lambda n: turns.get(n, 4))]

    def finished(self, task: list[Job], seconds: float) -> None:
        step = self._step(task)
        self._left[step] -= 1
        for likeness in (*step.likenesses, None):
            self._rates[likeness][0] += seconds + SECONDS_TO_PASS_ON
            self._rates[likeness][1] += step.cost

    def seconds_left(self, workers: int, running: list[tuple[list[Job], float]]) -> float | None:
        """`running` holds the tasks that workers have begun, with the seconds since then."""
        if not self._rates:
            return None
        seconds, guessed = {}, 0.0
        for step, left in self._left.items():
            likeness = next((each for each in step.likenesses if each in self._rates), None)
            spent, cost = self._rates[likeness]
            seconds[step] = step.cost * spent / cost
            guessed += left * seconds[step] * (likeness is None)
        work = sum(left * seconds[step] for step, left in self._left.items())
        if guessed > MOST_GUESSED * work:
            return None
        # A step that is overdue is taken to be nearly done.
        work -= sum(min(spent, 0.9 * seconds[self._step(task)]) for task, spent in running)
        return work / max(1, min(workers, self._left.total()))
