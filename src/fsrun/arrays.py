"""The type of every NumPy array in the program."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
