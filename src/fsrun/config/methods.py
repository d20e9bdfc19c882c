"""Spell out a config's methods, and check each against the data that it will meet."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from inspect import signature
from itertools import product
from math import prod
from typing import Any

import numpy as np
from pydantic import ValidationError
from sklearn.base import is_classifier, is_regressor
from sklearn.utils.validation import has_fit_parameter

from fsrun.config.errors import ConfigError
from fsrun.config.experiment import Method
from fsrun.config.schema import ConfigFile, MethodEntry
from fsrun.errors import unknown
from fsrun.models.registry import estimator_class
from fsrun.models.transforms import NEED_WHOLE_ROW
from fsrun.private_apis import check_parameters
from fsrun.schemas import Place, explain
from fsrun.selection.fixed import FIXED
from fsrun.selection.problem import AllowedSubsets
from fsrun.selection.registry import SELECTORS, get_selector
from fsrun.selection.sample import Sample
from fsrun.selection.settings import PreprocessSettings, Recipe, SearchSettings, SelectorSettings
from fsrun.selection.stable import STABLE
from fsrun.selection.stages import pose
from fsrun.targets import gives_scores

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
        placed.append(
            Placed(_method(entry, config, own), (*own, "selector"), (*own, "classifier"), entry, own)
        )
    return placed


def _require_distinct(names: list[str], place: Place, taken: list[str] | None = None) -> None:
    seen = set(taken or ())
    for number, name in enumerate(names):
        if name in seen:
            raise ConfigError((*place, number), f"{name!r} is listed twice; give each its own `name`")
        seen.add(name)


def _search(entry: MethodEntry, config: ConfigFile) -> SearchSettings:
    """A method's own budget replaces the config's, whichever way each is written."""
    shared, own = (each.search.model_dump(exclude_unset=True) for each in (config, entry))
    for written in (shared, own):
        if written.get("iterations") and "evaluations" in written:
            raise ValueError(
                "write either `evaluations` or `iterations`, which is multiplied by `population`"
            )
    search = config.search.model_copy(update=own)
    return search.with_iterations(None if "evaluations" in own else search.iterations)


def _method(entry: MethodEntry, config: ConfigFile, place: Place = ()) -> Method:
    with at_place((*place, "search") if entry.search.model_fields_set else ("search",)):
        search = _search(entry, config)
    recipe = Recipe(
        selector=entry.selector.settings,
        classifier=entry.classifier.settings,
        preprocess=config.preprocess.model_copy(update=entry.preprocess.model_dump(exclude_unset=True)),
        search=search,
        tune=entry.tune,
        threshold=(entry if "threshold" in entry.model_fields_set else config).threshold,
    )
    selector, classifier = (part.name or part.type for part in (entry.selector, entry.classifier))
    return Method(name=entry.name, selector=selector, classifier=classifier, recipe=recipe)


@contextmanager
def at_place(place: Place) -> Iterator[None]:
    try:
        yield
    except ConfigError:
        raise
    except (ValueError, TypeError) as error:  # How estimators refuse a parameter.
        raise ConfigError(place, str(error).removeprefix(f"{place[-1]}: ")) from error


def check_method(placed: Placed, sample: Sample, has_published: bool) -> None:
    recipe = placed.method.recipe
    with at_place(placed.setting("search", "metric")):
        sample.kind.metric(recipe.search.metric)
    _check_parts(recipe, placed, sample)
    if recipe.preprocess.rarefy and recipe.preprocess.transform not in NEED_WHOLE_ROW:
        raise ConfigError(placed.setting("preprocess", "rarefy"), "this needs `transform: cpm` or `clr`")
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
        if path in ("preprocess.fit_on", "preprocess.transform", "preprocess.rarefy"):
            raise ConfigError(place, f"`{path.partition('.')[2]}` cannot be tuned")
        for value in values:
            try:
                _check_parts(recipe.tuned({path: value}), placed, sample)
            except ValidationError as error:
                raise ConfigError(place, explain(error, Recipe)[1]) from error
            except ConfigError as error:
                raise ConfigError(place, str(error)) from error


def _check_leak(recipe: Recipe, has_published: bool, place: Place) -> None:
    if not has_published:
        raise ConfigError(
            place,
            "`all_rows` lets test rows shape the scaling, so it needs a table with `published:` numbers",
        )
    steps = recipe.preprocess
    fixed = PreprocessSettings(
        missing=steps.missing,
        scale=steps.scale,
        balance=steps.balance,
        binning=steps.binning,
        fit_on="all_rows",
    )
    if (
        steps != fixed
        or steps.missing == "drop"
        or any(path.startswith("preprocess.") for path in recipe.tune)
    ):
        raise ConfigError(
            place, "`all_rows` is for fixed scaling and imputing only: no other step, and no tuning"
        )


def _check_parts(recipe: Recipe, placed: Placed, sample: Sample) -> None:
    classifier = recipe.classifier
    with at_place((*placed.classifier, "type")):
        estimator_class(classifier.type, sample.kind.task)
    estimator = _checked_estimator(classifier.type, classifier.params, (*placed.classifier, "params"), sample)
    if classifier.search_params:
        _checked_estimator(
            classifier.type, classifier.while_searching, (*placed.classifier, "search_params"), sample
        )
    _check_selector(recipe.selector, placed.selector, recipe, sample)
    with at_place(placed.classifier):
        if not (is_classifier if sample.kind.has_classes else is_regressor)(estimator):
            raise ValueError(f"{classifier.type!r} is not a scikit-learn estimator for {sample.kind.task}")
    with at_place((*placed.own, "threshold") if placed.entry and placed.entry.threshold else ("threshold",)):
        _check_threshold(recipe, sample, estimator)
    with at_place(placed.setting("preprocess", "balance")):
        if recipe.preprocess.balance != "none" and not sample.kind.has_classes:
            raise ValueError("only classes can be balanced, and this target is a number")
        if recipe.preprocess.balance == "weights" and not has_fit_parameter(estimator, "sample_weight"):
            raise ValueError(
                f"{classifier.type!r} takes no weights; use `oversample`, `undersample` or `smote`"
            )


def _check_threshold(recipe: Recipe, sample: Sample, estimator: Any) -> None:
    if recipe.threshold is None:
        return
    if not sample.kind.has_classes:
        raise ValueError("a threshold is for classes, and this target is a number")
    if sample.kind.positive is None and recipe.threshold != "youden":
        raise ValueError("with more than two classes, the only threshold is `youden`")
    if not gives_scores(estimator):
        raise ValueError(f"{recipe.classifier.type!r} gives no probabilities to set a threshold on")


def _check_selector(stage: SelectorSettings, place: Place, recipe: Recipe, sample: Sample) -> None:
    if stage.after is not None:
        _check_selector(stage.after, (*place, "after"), recipe, sample)
    with at_place(place):
        selector = get_selector(stage.type)
        if stage.type == STABLE and any(each.type not in ("all", FIXED) for each in stage.stages[:-1]):
            raise ValueError(
                "`stable` cannot run `after` a selector: noise that was chosen for matching the target "
                "would pass as true. Remove `after`, since `stable` is quick on wide data"
            )
        problem = pose(recipe, stage, sample, AllowedSubsets(np.arange(sample.X.shape[1])), 0)
    for name, value in stage.params.items() if stage.type in SELECTORS else ():
        with at_place((*place, "params", name)):
            selector.check({name: value}, problem)
    with at_place((*place, "params")):
        selector.check(stage.params, problem)


def _checked_estimator(kind: str, params: dict[str, Any], place: Place, sample: Sample) -> Any:
    accepted = signature(estimator_class(kind, sample.kind.task)).parameters
    own = {name: value for name, value in params.items() if name in accepted}
    with at_place(place):
        known = [name.replace("__", ".") for name in sample.estimator(kind, own, 0).get_params()]
    for name in params:
        if name.replace("__", ".") not in known:
            raise ConfigError((*place, name), unknown(f"parameter of {kind}", name, known))
    with at_place(place):
        estimator = sample.estimator(kind, params, 0)
        check_parameters(estimator, *estimator.get_params().values())
    return estimator
