"""Which kernel serves which estimator."""

from typing import Any


def needs_compiling(estimator: Any) -> bool:
    return False


def compile_for(estimator: Any) -> None:
    pass
