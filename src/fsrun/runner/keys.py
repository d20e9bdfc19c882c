"""A cell's key hashes everything that can change its result, so that a stale one is never served."""

import hashlib
import json
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import fsrun
from fsrun.data.dataset import Dataset
from fsrun.metrics import get_metric
from fsrun.models.registry import MODELS
from fsrun.selection.recipe import Recipe
from fsrun.selection.select import searches

_SOURCES = ("metrics.py", "splits.py", "jit.py", "data/dataset.py", "runner/cell.py")
_PACKAGES = ("models", "search", "fitness", "selection")
_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "imbalanced-learn")
_EXTRAS = {"xgboost": ("xgboost-cpu", "xgboost"), "neural": ("jax", "equinox", "optax")}


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def _hash_files(paths: Iterable[Path]) -> str:
    # Read as text, so that a checkout's line endings do not matter.
    return digest([path.read_text(encoding="latin-1") for path in sorted(paths, key=Path.as_posix)])


@cache
def source_digest() -> str:
    root = Path(fsrun.__file__).parent
    files = [path for package in _PACKAGES for path in (root / package).rglob("*.py")]
    return _hash_files([*files, *(root / name for name in _SOURCES)])


@cache
def _version(library: str) -> str | None:
    return next((found.version for found in metadata.distributions(name=library)), None)


def _texts(value: Any) -> Iterator[str]:
    """Every string among the settings: an ensemble names other models in its parameters."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts(item)


def library_versions(recipe: Recipe) -> dict[str, str]:
    extras = [MODELS[text].extra for text in _texts(recipe.model_dump()) if text in MODELS]
    libraries = [*_LIBRARIES, *(library for extra in extras for library in _EXTRAS.get(extra or "", ()))]
    return {library: version for library in libraries if (version := _version(library))}


def _plugin_digest(module_name: str) -> str:
    """The source of a plug-in's package, or of a lone module and the loaded modules beside it."""
    top = sys.modules[module_name.partition(".")[0]]
    if hasattr(top, "__path__"):
        files = [path for folder in top.__path__ for path in Path(folder).rglob("*.py")]
    else:
        loaded = {Path(file) for module in list(sys.modules.values()) if (file := _file_of(module))}
        home = Path(_file_of(top) or "")
        files = [path for path in loaded if path.parent == home.parent]
    return digest(str(getattr(top, "__version__", "")), _hash_files(files))


def _file_of(module: Any) -> str | None:
    return getattr(getattr(module, "__spec__", None), "origin", None)


def method_digest(recipe: Recipe, dataset: Dataset) -> str:
    """The part of a key that a method's cells on one data set share. Unused settings are left out."""
    settings = recipe.model_dump()
    settings["tune"] = list(recipe.tune.items())  # Its order breaks ties.
    settings["search"]["metric"] = get_metric(recipe.search.metric, dataset.task).name
    if not searches(recipe):
        used = ["max_features"] * (recipe.selector.type != "all") + ["folds", "metric"] * bool(recipe.tune)
        settings["search"] = {name: settings["search"][name] for name in used}
        del settings["classifier"]["search_params"]
    texts = set(_texts(settings))
    modules = {text.rpartition(".")[0] for text in texts} & sys.modules.keys()
    plugins = [_plugin_digest(name) for name in sorted(modules) if not name.startswith("sklearn")]
    labels = dataset.classes if any(text.endswith("class_weight") for text in texts) else ()
    return digest(settings, dataset.digest, labels, plugins, library_versions(recipe), source_digest())
