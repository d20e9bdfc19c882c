"""From a real position to the chance that a bit is set."""

from scipy.special import expit

from fsrun.arrays import Array

sigmoid = expit


def steep_sigmoid(position: Array) -> Array:
    """For positions on [0, 1] (Emary 2016)."""
    return expit(10 * (position - 0.5))
