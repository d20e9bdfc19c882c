"""From a real number to the chance that a bit is set, or that it flips.

The eight named functions are those of Mirjalili and Lewis (2013), "S-shaped versus V-shaped transfer
functions for binary particle swarm optimization", Swarm and Evolutionary Computation 9:1-14.
"""

from collections.abc import Callable
from math import pi, sqrt

import numpy as np
from scipy.special import erf, expit

from fsrun.arrays import Array
from fsrun.errors import InputError

TRANSFERS: dict[str, Callable[[Array], Array]] = {
    "s1": lambda x: expit(2 * x),
    "s2": expit,
    "s3": lambda x: expit(x / 2),
    "s4": lambda x: expit(x / 3),
    "v1": lambda x: np.abs(erf(sqrt(pi) / 2 * x)),
    "v2": lambda x: np.abs(np.tanh(x)),
    "v3": lambda x: np.abs(x / np.hypot(1, x)),
    "v4": lambda x: np.abs(2 / pi * np.arctan(pi / 2 * x)),
}


def transfer_name(name: object) -> str:
    """The name in lower case, since papers write S1 and V2."""
    if (lower := str(name).lower()) not in TRANSFERS:
        raise InputError(f"unknown transfer function {name!r}. Choose from: {', '.join(TRANSFERS)}")
    return lower


def flips(transfer: str) -> bool:
    return transfer[0] in "vV"


def bit_chances(transfer: str, values: Array, masks: Array | None) -> Array:
    """The chance that each bit is set next. An S shape gives it; a V shape gives the chance of a flip."""
    chances = TRANSFERS[transfer_name(transfer)](values)
    if not flips(transfer):
        return chances
    if masks is None:
        raise InputError(f"the transfer function {transfer!r} flips bits, so it needs the current masks")
    return np.abs(masks - chances)


def position_chances(transfer: str, positions: Array, masks: Array) -> Array:
    """The same for agents that move from their masks to positions on the scale of 0 to 1.

    An S shape reads the position, stretched as by Emary et al. (2016): without that, a bit at 0 would be a
    coin toss. A V shape reads the step towards the other value of the bit.
    """
    values = positions.clip(0, 1) - masks if flips(transfer) else 10 * (positions - 0.5)
    return bit_chances(transfer, values, masks)
