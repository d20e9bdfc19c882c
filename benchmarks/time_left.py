"""How right the time left is that a run shows, from a tenth of its time on.

python benchmarks/time_left.py CONFIG ...
"""

import sys
import tempfile
from time import monotonic

import numpy as np

import fsrun


def ratios(config):
    """The seconds that the cells took, when a time was first shown, and each one shown over the true one."""
    events = []
    with tempfile.TemporaryDirectory() as folder:
        fsrun.run(config, folder, progress=lambda event: events.append((monotonic(), event)))
    start, *_, end = (at for at, event in events if event.stage == "cells")
    shown = [(at, event.seconds_left) for at, event in events if event.seconds_left]
    # A second is the unit on the screen, so the last two cannot be right within a factor of two.
    late = [left / (end - at) for at, left in shown if start + (end - start) / 10 <= at <= end - 2]
    return end - start, (shown[0][0] - start) / (end - start), np.array(late)


if __name__ == "__main__":
    for path in sys.argv[1:]:
        seconds, first, found = ratios(path)
        within = np.mean((found >= 0.5) & (found <= 2))
        print(
            f"{path}: {seconds:.0f} s; first shown at {first:.0%}; {found.min():.2f} to {found.max():.2f} "
            f"times the truth; within a factor of two {within:.0%} of the time"
        )
