"""The names that a paper would print for methods: PSO, not pso."""

from collections.abc import Sequence

from fsrun.analysis.statistics.series import Series
from fsrun.config.experiment import Method
from fsrun.imports import is_import_path
from fsrun.models.registry import MODELS
from fsrun.selection.registry import SELECTORS


def _label(name: str, kind: str, label: str | None) -> str:
    """A name that the user gave is kept."""
    if name != kind:
        return name
    return name.rpartition(".")[2] if is_import_path(name) else label or name


def selector_name(method: Method) -> str:
    kind = method.recipe.selector.type
    return _label(method.selector, kind, SELECTORS[kind].label if kind in SELECTORS else None)


def classifier_name(method: Method) -> str:
    kind = method.recipe.classifier.type
    return _label(method.classifier, kind, MODELS[kind].label if kind in MODELS else None)


def display_names(many: Sequence[Series]) -> dict[str, str]:
    """By each method's name in the config: the shortest printed name that tells it from the others."""
    methods = {series.method.name: series.method for series in many}
    one_classifier = len({method.classifier for method in methods.values()}) == 1
    names = {}
    for name, method in methods.items():
        if name != f"{method.selector}+{method.classifier}":
            names[name] = name
        elif one_classifier:
            names[name] = selector_name(method)
        else:
            names[name] = f"{selector_name(method)} + {classifier_name(method)}"
    shown = list(names.values())
    return {name: label if shown.count(label) == 1 else name for name, label in names.items()}
