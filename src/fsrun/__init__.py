"""Feature-selection studies from one YAML file."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Loaded on first use, so that `fsrun --help` does not wait for scikit-learn.
_EXPORTS = {
    "run": "fsrun.api",
    "plan": "fsrun.api",
    "rebuild_report": "fsrun.api",
    "init": "fsrun.starter",
    "fit": "fsrun.deploy.training",
    "predict": "fsrun.deploy.prediction",
    "InputError": "fsrun.errors",
    "Preprocessor": "fsrun.models.preprocess",
    "FuzzyCMeansClassifier": "fsrun.models.fcm",
    "WrapperSelector": "fsrun.selection.wrapper_selector",
    "Search": "fsrun.search.base",
    "RankSelector": "fsrun.selection.rank_selector",
    "StableSelector": "fsrun.selection.stable_selector",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'fsrun' has no attribute {name!r}")
    return getattr(import_module(_EXPORTS[name]), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *_EXPORTS])
