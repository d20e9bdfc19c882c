"""With `--bounds-checks`, a kernel that leaves its array really does fail."""

import numpy as np
import pytest

from fsrun.fitness.kernels.algebra import add_scaled, dot
from fsrun.fitness.kernels.base import entry
from fsrun.fitness.kernels.vectors import WIDTH

pytestmark = pytest.mark.skipif("not config.getoption('--bounds-checks')", reason="needs --bounds-checks")


@entry
def read_number(whole, cut):
    return cut[len(whole) - 1]


@entry
def read_vector(whole, cut):
    return dot(whole, cut)


@entry
def write_vector(whole, cut):
    add_scaled(whole, 1.0, whole, cut)


@pytest.mark.parametrize("access", [read_number, read_vector, write_vector])
def test_one_place_past_the_end_is_an_error(access):
    whole = np.ones(2 * WIDTH, np.float32)
    access(whole, whole)
    with pytest.raises(IndexError):
        access(whole, whole[:-1])  # A view, so that even an unchecked access stays in our own memory.
