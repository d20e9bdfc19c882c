"""Spell out a config's methods, and check each against the data that it will meet."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from inspect import signature
from itertools import product
from math import prod
from typing import Any

from pydantic import ValidationError
from sklearn.base import is_classifier, is_regressor
from sklearn.utils.validation import has_fit_parameter

from fsrun.config.base import ConfigError, Place
from fsrun.config.experiment import Method
from fsrun.config.schema import ConfigFile, MethodEntry, explain
from fsrun.errors import unknown
from fsrun.metrics import get_metric
from fsrun.models.registry import estimator_class, make_estimator
from fsrun.selection.plugins import is_plugin, make_plugin
from fsrun.selection.problem import Problem
from fsrun.selection.recipe import Recipe, SelectorSettings
from fsrun.selection.registry import RANKERS, check_options
from fsrun.selection.select import ranker_options

MOST_METHODS = 20_000
MOST_CANDIDATES = 10_000
_TUNABLE = ("preprocess", "selector", "classifier")


@dataclass(frozen=True)
class Placed:
    """A method, and where in the config its parts were written."""

    method: Method
    selector: Place
    classifier: Place
    entry: MethodEntry | None = None
    own: Place = ()

    def setting(self, section: str, key: str) -> Place:
        overridden = self.entry is not None and key in getattr(self.entry, section).model_fields_set
        return (*(self.own if overridden else ()), section, key)


def spell_out(config: ConfigFile) -> list[Placed]:
    if config.selectors and not config.classifiers:
        raise ConfigError(
            ("selectors",), "these are crossed with `classifiers`; add, say, `classifiers: [svm]`"
        )
    if not (config.classifiers or config.methods):
        raise ConfigError((), "nothing to run. Add `selectors` and `classifiers`, or `methods`")
    if len(config.selectors) * len(config.classifiers) + len(config.methods) > MOST_METHODS:
        raise ConfigError((), f"more than {MOST_METHODS:,} methods, the limit")
    for section in ("selectors", "classifiers"):
        _require_distinct([entry.name or entry.type for entry in getattr(config, section)], (section,))
    placed = []
    selectors = config.selectors or [MethodEntry.model_fields["selector"].default]
    for (c, classifier), (s, selector) in product(enumerate(config.classifiers), enumerate(selectors)):
        name = f"{selector.name or selector.type}+{classifier.name or classifier.type}"
        entry = MethodEntry.model_construct(name=name, selector=selector, classifier=classifier)
        placed.append(Placed(_method(entry, config), ("selectors", s), ("classifiers", c)))
    crossed = [each.method.name for each in placed]
    _require_distinct([entry.name for entry in config.methods], ("methods",), crossed)
    for number, entry in enumerate(config.methods):
        own = ("methods", number)
        placed.append(Placed(_method(entry, config), (*own, "selector"), (*own, "classifier"), entry, own))
    return placed


def _require_distinct(names: list[str], place: Place, taken: list[str] | None = None) -> None:
    seen = set(taken or ())
    for number, name in enumerate(names):
        if name in seen:
            raise ConfigError((*place, number), f"{name!r} is listed twice; give each its own `name`")
        seen.add(name)


def _method(entry: MethodEntry, config: ConfigFile) -> Method:
    recipe = Recipe(
        selector=entry.selector.settings,
        classifier=entry.classifier.settings,
        preprocess=config.preprocess.model_copy(update=entry.preprocess.model_dump(exclude_unset=True)),
        search=config.search.model_copy(update=entry.search.model_dump(exclude_unset=True)),
        tune=entry.tune,
    )
    selector, classifier = (part.name or part.type for part in (entry.selector, entry.classifier))
    return Method(name=entry.name, selector=selector, classifier=classifier, recipe=recipe)


@contextmanager
def _at(place: Place) -> Iterator[None]:
    try:
        yield
    except ConfigError:
        raise
    except (ValueError, TypeError) as error:  # How estimators refuse a parameter.
        raise ConfigError(place, str(error)) from error


def check_method(placed: Placed, problem: Problem, has_published: bool) -> None:
    recipe = placed.method.recipe
    with _at(placed.setting("search", "metric")):
        get_metric(recipe.search.metric, problem.task)
    _check_parts(recipe, placed, problem)
    if recipe.preprocess.fit_on == "all_rows":
        _check_leak(recipe, has_published, placed.setting("preprocess", "fit_on"))
    if prod(map(len, recipe.tune.values())) > MOST_CANDIDATES:
        raise ConfigError((*placed.own, "tune"), f"more than {MOST_CANDIDATES:,} combinations, the limit")
    for path, values in recipe.tune.items():
        place = (*placed.own, "tune", path)
        part, dot, _ = path.partition(".")
        if part not in _TUNABLE or not dot:
            raise ConfigError(
                place, f"a tuned name starts with one of {', '.join(f'`{p}.`' for p in _TUNABLE)}"
            )
        if path == "preprocess.fit_on":
            raise ConfigError(place, "`fit_on` cannot be tuned")
        for value in values:
            try:
                _check_parts(recipe.tuned({path: value}), placed, problem)
            except ValidationError as error:
                raise ConfigError(place, str(explain(error, Recipe))) from error
            except ConfigError as error:
                raise ConfigError(place, str(error)) from error


def _check_leak(recipe: Recipe, has_published: bool, place: Place) -> None:
    if not has_published:
        raise ConfigError(
            place,
            "`all_rows` lets test rows shape the scaling, so it needs a table with `published:` numbers",
        )
    steps = recipe.preprocess
    if steps.bins or steps.missing == "drop" or any(path.startswith("preprocess.") for path in recipe.tune):
        raise ConfigError(
            place, "`all_rows` is for fixed scaling and imputing only: no `bins`, `drop` or tuning"
        )


def _check_parts(recipe: Recipe, placed: Placed, problem: Problem) -> None:
    classifier = recipe.classifier
    with _at((*placed.classifier, "type")):
        estimator_class(classifier.type, problem.task)
    estimator = _checked_estimator(
        classifier.type, classifier.params, (*placed.classifier, "params"), problem
    )
    _check_selector(recipe.selector, placed.selector, problem, estimator)
    if classifier.search_params:
        params = {**classifier.params, **classifier.search_params}
        _checked_estimator(classifier.type, params, (*placed.classifier, "search_params"), problem)
    with _at(placed.classifier):
        if not (is_classifier if problem.classes else is_regressor)(estimator):
            raise ValueError(f"{classifier.type!r} is not a scikit-learn estimator for {problem.task}")
    with _at(placed.setting("preprocess", "balance")):
        if recipe.preprocess.balance != "none" and not problem.classes:
            raise ValueError("only classes can be balanced, and this target is a number")
        if recipe.preprocess.balance == "weights" and not has_fit_parameter(estimator, "sample_weight"):
            raise ValueError(
                f"{classifier.type!r} takes no weights; use `oversample`, `undersample` or `smote`"
            )


def _check_selector(selector: SelectorSettings, place: Place, problem: Problem, estimator: Any) -> None:
    if selector.after is not None:
        _check_selector(selector.after, (*place, "after"), problem, estimator)
    if is_plugin(selector.type):
        with _at(place):
            _check_values(make_plugin(selector.type, selector.params, estimator, 0))
        return
    ranks = selector.type in RANKERS
    for name, value in selector.params.items():
        with _at((*place, "params", name)):
            if not (ranks and name == "k"):
                check_options(selector.type, {name: value}, ("k",) if ranks else ())
            elif type(value) is not int or value < 1:
                raise ValueError(f"k must be a whole number of at least 1, not {value!r}")
    if selector.type == "rf_importance":
        with _at((*place, "params")):
            make_estimator("rf", ranker_options(selector), problem.task, 0)._validate_params()


def _checked_estimator(kind: str, params: dict[str, Any], place: Place, problem: Problem) -> Any:
    accepted = signature(estimator_class(kind, problem.task)).parameters
    own = {name: value for name, value in params.items() if name in accepted}
    with _at(place):
        known = [name.replace("__", ".") for name in problem.estimator(kind, own, 0).get_params()]
    for name in params:
        if name.replace("__", ".") not in known:
            raise ConfigError((*place, name), unknown(f"parameter of {kind}", name, known))
    with _at(place):
        estimator = problem.estimator(kind, params, 0)
        _check_values(estimator, *estimator.get_params().values())
    return estimator


def _check_values(*parts: Any) -> None:
    """scikit-learn's own check, which `fit` would run only once the work had begun."""
    for part in parts:
        if hasattr(part, "_parameter_constraints") and not isinstance(part, type):
            part._validate_params()
