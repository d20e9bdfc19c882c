"""The cross-validated score of a subset."""

from fsrun.fitness.engines import compile_for, needs_compiling
from fsrun.fitness.validation import CrossValidation

__all__ = ["CrossValidation", "compile_for", "needs_compiling"]
