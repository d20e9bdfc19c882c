import os

# Tests run side by side, so each keeps to one thread. This must come before NumPy loads.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

settings.register_profile("quick", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--bounds-checks", action="store_true", help="Compile the kernels with bounds checks.")


def pytest_configure(config):
    if config.getoption("--bounds-checks"):
        # numba's cache does not record the setting, so checked and unchecked code need separate folders.
        os.environ.update(
            NUMBA_BOUNDSCHECK="1", NUMBA_CACHE_DIR=str(config.rootpath / "build/kernels-bounds")
        )


@pytest.fixture
def planted():
    """200 rows whose class depends on x0, x1 and x2, among 12 columns."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 12)), columns=[f"x{i}" for i in range(12)])
    signal = frame.x0 + frame.x1 - frame.x2 + rng.normal(0, 0.3, 200)
    return frame.assign(y=np.where(signal > 0.3, "ill", "well"))
