"""What the runner adds to each cell of a large grid, and whether its memory stays flat.

python benchmarks/overhead.py [CELLS]
"""

import sys
import tempfile
import time

import numpy as np
import psutil
from sklearn.datasets import load_iris

import fsrun
from fsrun.config.load import load
from fsrun.runner.plan import expand
from fsrun.runner.work import Fit, attempt

cells = int(sys.argv[1]) if len(sys.argv) > 1 else 20_000
frame = load_iris(as_frame=True).frame
config = {"dataset": {"target": "target"}, "classifiers": ["nb", "majority"], "splits": ["5-fold"]}
config["repeats"] = cells // 10
me, marks, memory = psutil.Process(), {}, []


def watch(event):
    marks.setdefault(event.stage, time.perf_counter())
    if event.stage == "cells":
        worker = max(child.memory_info().rss for child in me.children())
        memory.append((event.done, me.memory_info().rss / 1e6, worker / 1e6))


with tempfile.TemporaryDirectory() as out:
    started = time.perf_counter()
    fsrun.run(config, out, jobs=1, data=frame, progress=watch)
    finished = time.perf_counter()
    reported = me.memory_info().rss / 1e6

loaded = load(config, frame=frame)
sample = [job for _, job in expand(loaded)][:2000]
bare = np.mean(
    [attempt(Fit(job.partition, job.recipe, None, {}), loaded.datasets[0]).seconds for job in sample]
)
each = (marks["report"] - started) / cells
print(f"{cells:,} cells on one worker: {1000 * each:.2f} ms each, own work {1000 * bare:.2f}")
print(f"overhead (planning, start-up, hand-over, store): {1000 * (each - bare):.2f} ms a cell")
print(f"report: {finished - marks['report']:.1f} s, ending at {reported:.0f} MB")
for done, parent, worker in (memory[len(memory) * tenth // 10 - 1] for tenth in (1, 5, 10)):
    print(f"after {done:,} cells: parent {parent:.0f} MB, worker {worker:.0f} MB")
