"""Time `fsrun init` and `fsrun run`, from file to report, beside the same study written with RFECV.

    python benchmarks/default_study.py [5000x10 ...] [--full 5000x10 ...] > benchmarks/default_study.csv

Needs Linux, where the time of every worker can be counted. The peer's time is estimated at each shape, and
the shapes after `--full` also run it in full.
"""

import argparse
import csv
import ctypes
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

SHAPES = ["5000x10", "500x100", "5000x500", "20000x100", "100000x30", "1000000x30", "500x50000"]
PEER = Path(__file__).resolve().with_name("default_study_peer.py")
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
PR_SET_CHILD_SUBREAPER = 36


def write_table(path, shape):
    """Five useful features and two mixtures of them, among noise. One label in twenty is wrong."""
    import pandas as pd
    from sklearn.datasets import make_classification

    rows, width = map(int, shape.split("x"))
    X, y = make_classification(rows, width, n_informative=5, n_redundant=2, flip_y=0.1, random_state=0)
    pd.DataFrame(X.round(4)).add_prefix("x").assign(y=y).to_csv(path, index=False)


def measure(folder, *arguments):
    """A Python command's output, the CPU seconds of all its processes, and the megabytes of the largest."""
    with tempfile.TemporaryFile("w+", encoding="utf-8") as output:
        command = [sys.executable, *map(str, arguments)]
        child = subprocess.Popen(command, cwd=folder, stdout=output, env=os.environ | ONE_THREAD)
        seconds = megabytes = 0
        with suppress(ChildProcessError):  # No process is left.
            while True:
                pid, status, usage = os.wait4(-1, 0)
                if pid == child.pid and status:
                    raise SystemExit(f"{command} failed")
                seconds += usage.ru_utime + usage.ru_stime
                megabytes = max(megabytes, usage.ru_maxrss * 1024 / 1e6)
        output.seek(0)
        return output.read(), seconds, megabytes


def timings(shape, in_full):
    """Each step, with its CPU seconds and megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        with ProcessPoolExecutor(1) as pool:  # A child's peak memory starts at its parent's.
            pool.submit(write_table, Path(folder, "t.csv"), shape).result()
        yield "fsrun init", *measure(folder, "-m", "fsrun", "init", "t.csv", "--target", "y")[1:]
        yield "fsrun run", *measure(folder, "-m", "fsrun", "run", "t.yaml", "--jobs", 2)[1:]
        with Path(folder, "results/t/answer.csv").open(encoding="utf-8-sig") as answers:
            answer = next(csv.DictReader(answers))
        print(shape, answer["method"], answer["score"], file=sys.stderr)
        final = answer["method"].rpartition("+")[2]
        printed, _, megabytes = measure(folder, PEER, "t.yaml", final, "--estimate")
        yield "RFECV estimated", float(printed), megabytes
        if in_full:
            printed, seconds, megabytes = measure(folder, PEER, "t.yaml", final)
            print(shape, printed, file=sys.stderr)
            yield "RFECV in full", seconds, megabytes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=SHAPES)
    parser.add_argument("--full", nargs="*", default=[])
    options = parser.parse_args()
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # Workers that outlive a command count too.
    list(timings("3000x10", False))  # Compiles the kernels.
    print("shape,step,cpu_seconds,peak_megabytes")
    for shape in options.shapes:
        for step, seconds, megabytes in timings(shape, shape in options.full):
            print(f"{shape},{step},{seconds:.1f},{megabytes:.0f}", flush=True)


if __name__ == "__main__":
    main()
