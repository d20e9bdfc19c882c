"""Time loading a 100 MB CSV file, with every check, against plain `pandas.read_csv`.

python benchmarks/loading.py [MEGABYTES]
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from fsrun.data import DataSpec, load

BYTES_A_NUMBER = 8.4
TRIES = 2


def numbers(size, columns):
    rng = np.random.default_rng(0)
    rows = int(size / BYTES_A_NUMBER / columns)
    frame = pd.DataFrame(rng.normal(size=(rows, columns)).round(5)).add_prefix("x")
    return pd.concat([frame, pd.Series(rng.choice(["ill", "well"], rows), name="y")], axis=1)


def clinical(size):
    """A text id, five text columns, and 30 numbers of which 5% are missing."""
    rng = np.random.default_rng(1)
    frame = numbers(size * 0.87, 30)
    measured = frame.columns[:30]
    frame[measured] = frame[measured].mask(rng.random((len(frame), 30)) < 0.05)
    texts = {f"kind{n}": rng.choice(["low", "middle", "high"], len(frame)) for n in range(5)}
    return frame.assign(**texts, patient_id=[f"P{n:07d}" for n in range(len(frame))])


def cpu_seconds(work):
    times = []
    for _ in range(TRIES):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def compare(name, frame, path):
    frame.to_csv(path, index=False)
    plain = cpu_seconds(lambda: pd.read_csv(path))
    ours = cpu_seconds(lambda: load(DataSpec(path=path, target="y"), Path()))
    megabytes = path.stat().st_size / 1e6
    print(
        f"{name:9} {frame.shape!s:15} {megabytes:4.0f} MB  pandas {plain:5.2f} s  fsrun {ours:5.2f} s", end=""
    )
    print(f"  {ours / plain:.2f}x", flush=True)


if __name__ == "__main__":
    size = 1e6 * float(sys.argv[1] if len(sys.argv) > 1 else 100)
    with TemporaryDirectory() as folder:
        file = Path(folder, "table.csv")
        compare("numbers", numbers(size, 100), file)
        compare("clinical", clinical(size), file)
        compare("wide", numbers(size, 20_000), file)
