"""What a run tells its caller as it goes."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from fsrun.runner.plan import Job


@dataclass(frozen=True)
class Progress:
    stage: Literal["download", "plan", "compile", "cells", "report", "note"]
    text: str = ""
    done: int = 0  # Bytes for a download; else cells, the stored ones included.
    total: int | None = None
    seconds_left: float | None = None


Listener = Callable[[Progress], None]


class Forecast:
    """The work left. Cells differ a thousandfold, so each kind is timed for itself."""

    def __init__(self, jobs: list[Job]) -> None:
        self._left = Counter(job.kind for job in jobs)
        self._cost = {job.kind: job.cost for job in jobs}
        self._count: Counter[tuple[int, int]] = Counter()
        self._seconds: dict[tuple[int, int], float] = defaultdict(float)

    def finished(self, job: Job, seconds: float) -> None:
        self._left[job.kind] -= 1
        self._count[job.kind] += 1
        self._seconds[job.kind] += seconds

    def seconds_left(self, workers: int) -> float | None:
        if not self._count:
            return None
        rate = sum(self._seconds.values()) / sum(self._cost[kind] * n for kind, n in self._count.items())
        work = sum(
            left
            * (self._seconds[kind] / self._count[kind] if kind in self._count else rate * self._cost[kind])
            for kind, left in self._left.items()
        )
        return work / max(1, min(workers, self._left.total()))
