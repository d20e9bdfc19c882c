"""A cell's key hashes everything that can change its result, so that a stale one is never served."""

import hashlib
import json
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import fsrun
from fsrun.config.load import Loaded
from fsrun.data.dataset import Dataset
from fsrun.imports import files_hash
from fsrun.models.registry import MODELS
from fsrun.search.libraries import library_at
from fsrun.selection.registry import count_searches
from fsrun.selection.settings import Recipe
from fsrun.user_code import UserCode, texts_in

# The layers above the runner, which no cell can import. Every other module counts, wherever it is.
_ABOVE_CELLS = ("analysis", "api", "cli", "deploy", "report", "starter", "starter_study", "compute")
_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "imbalanced-learn")
_EXTRAS = {"xgboost": ("xgboost-cpu", "xgboost"), "neural": ("jax", "equinox", "optax")}


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


@cache
def source_digest() -> str:
    root = Path(fsrun.__file__).parent
    return files_hash(
        path
        for path in root.rglob("*.py")
        if path.relative_to(root).parts[0].removesuffix(".py") not in _ABOVE_CELLS
    )


@cache
def _version(library: str) -> str | None:
    return next((found.version for found in metadata.distributions(name=library)), None)


def library_versions(recipe: Recipe) -> dict[str, str]:
    extras = [MODELS[text].extra for text in texts_in(recipe.model_dump()) if text in MODELS]
    libraries = [*_LIBRARIES, *(library for extra in extras for library in _EXTRAS.get(extra or "", ()))]
    libraries += [found.name for stage in recipe.selector.stages if (found := library_at(stage.type))]
    return {library: version for library in libraries if (version := _version(library))}


def ingredients(loaded: Loaded) -> dict[str, str]:
    """What a study's keys hash besides its config, under the names that a message gives them."""
    found = {"fsrun": source_digest()}
    for method in loaded.experiment.methods:
        found |= library_versions(method.recipe)
    found |= {f"the module {name}": value for name, value in sorted(loaded.code.hashes.items())}
    return found | {f"the data set {data.name}": data.digest for data in loaded.datasets}


def method_digest(recipe: Recipe, dataset: Dataset, code: UserCode) -> str:
    """The part of a key that a method's cells on one data set share. Unused settings are left out."""
    settings = recipe.model_dump()
    settings["search"]["metric"] = dataset.kind.metric(recipe.search.metric).name
    del settings["search"]["iterations"]  # Already counted in `evaluations`.
    if not count_searches(recipe):
        used = ["folds", "metric"] if recipe.tune else ["folds"]
        if recipe.selector.type != "all":
            used.append("max_features")
        settings["search"] = {name: settings["search"][name] for name in used}
        del settings["classifier"]["search_params"], settings["classifier"]["test_panels"]
    plugins = code.hashes_for(settings)
    settings["tune"] = list(recipe.tune.items())  # Its order breaks ties.
    labels = dataset.classes if any(text.endswith("class_weight") for text in texts_in(settings)) else ()
    return digest(settings, dataset.digest, labels, plugins, library_versions(recipe), source_digest())
