"""From a config to an Experiment and its data, with every check made before any work starts."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from fsrun import data
from fsrun.config.compare import check_rival_tables, with_compare_checked
from fsrun.config.depth import with_depth_settled
from fsrun.config.document import Document, read_document
from fsrun.config.errors import ConfigError
from fsrun.config.experiment import Experiment, Method
from fsrun.config.methods import Placed, check_method, spell_out
from fsrun.config.outputs import check_outputs
from fsrun.config.schema import ConfigFile
from fsrun.config.variants import with_variants
from fsrun.data.checks.splittable import require_no_stray_label, require_splittable, small_class_notes
from fsrun.data.dataset import Dataset
from fsrun.data.patterns import for_each_file
from fsrun.data.spec import DataSpec
from fsrun.errors import InputError
from fsrun.models.registry import MODELS, make_estimator
from fsrun.models.transforms import first_negative
from fsrun.schemas import explain
from fsrun.selection.fixed import with_column_numbers
from fsrun.selection.registry import count_searches
from fsrun.selection.sample import Sample
from fsrun.selection.stages import allowed_for
from fsrun.splits import ByDate, ByGroup, ExternalTest, SplitDesign, parse_split
from fsrun.targets import gives_scores
from fsrun.user_code import UserCode, plugin_line
from fsrun.wording import quoted

MOST_CELLS = 500_000
DEFAULT_SPLIT = "80-20"

Config = str | os.PathLike[str] | Mapping[str, Any]
Download = Callable[[str, int, int | None], None]


@dataclass(frozen=True)
class Loaded:
    experiment: Experiment
    datasets: list[Dataset]
    folder: Path  # Paths in the config start here, and so does the search for its plug-ins.
    code: UserCode


def load(config: Config, progress: Download | None = None, frame: Any = None) -> Loaded:
    """Read a YAML file, or take a mapping of the same shape. `frame` stands in for the data set's file."""
    if isinstance(config, Mapping):
        document, name, folder = Document("config", dict(config)), "study", Path()
    else:
        path = Path(config)
        document, name, folder = read_document(path), path.stem, path.parent
    try:
        written = _validated(document.content, frame is not None)
        methods = spell_out(written)
        entries = _data_specs(written, folder)
        specs = [spec for entry in entries for spec in entry.for_each_target()]
        splits = _splits(written, specs)
        _require_few_cells(written, splits, len(methods), [None] * len(specs))
        datasets = [
            each for entry in entries for each in data.load_each_target(entry, folder, progress, frame)
        ]
        for spec, dataset in zip(specs, datasets, strict=True):
            if "drop_classes" not in spec.model_fields_set:
                require_no_stray_label(dataset)
        datasets = [with_depth_settled(_ready_to_split(dataset, splits), methods) for dataset in datasets]
        code = _checked_code(
            methods, folder, lambda: _check_against_data(written, with_variants(methods), splits, datasets)
        )
        with code.in_use():
            methods = with_variants(methods)
            ready = [_with_usable_metric(placed.method, datasets[0]) for placed in methods]
        datasets = [_with_small_classes_noted(dataset, splits, methods) for dataset in datasets]
        written = with_compare_checked(written, ready)
        check_rival_tables(written, ready, datasets)
        published = check_outputs(written.tables, written.figures, _grid(methods, splits, datasets), folder)
    except ConfigError as error:
        raise document.error(error.place, str(error)) from error
    passed_on = ("title", "repeats", "seed", "permutations", "time_limit", "compare", "tables", "figures")
    experiment = Experiment(
        name=name,
        datasets=specs,
        methods=ready,
        splits=splits,
        published=published,
        draws_figures=bool(written.figures) or "figures" not in written.model_fields_set,
        same_split=written.runs is not None,
        **{key: getattr(written, key) for key in passed_on},
    )
    return Loaded(experiment, datasets, folder.resolve(), code)


def _with_usable_metric(method: Method, dataset: Dataset) -> Method:
    """The default metric needs scores, which a user's own classifier may not give."""
    recipe, classifier = method.recipe, method.recipe.classifier
    if recipe.search.metric or classifier.type in MODELS or not dataset.kind.has_classes:
        return method
    if gives_scores(make_estimator(classifier.type, classifier.params, dataset.kind.task, 0)):
        return method
    search = recipe.search.model_copy(update={"metric": "balanced_accuracy"})
    return method.model_copy(update={"recipe": recipe.model_copy(update={"search": search})})


def _checked_code(methods: list[Placed], folder: Path, check: Callable[[], None]) -> UserCode:
    """Read the plug-ins, and run the checks with them."""
    settings = [placed.method.recipe.model_dump() for placed in methods]
    for _ in range(2):
        code, searched = UserCode.read(settings, folder.resolve()), list(sys.path)
        try:
            with code.in_use():
                check()
        except (InputError, ConfigError):
            raise
        except Exception as error:
            if not code.hashes:
                raise
            cause = f"{type(error).__name__}: {error}{plugin_line(error)}"
            raise ConfigError((), f"a plug-in failed while it was being checked: {cause}") from error
        if sys.path == searched:  # Else a plug-in has added a folder, where its helpers may be.
            break
    return code


def splits_of(splits: list[str], dataset: Dataset) -> list[SplitDesign]:
    return [design for design in map(parse_split, splits) if dataset.n_external or not design.needs_test_file]


def _validated(content: Any, has_frame: bool) -> ConfigFile:
    if not isinstance(content, dict):
        raise ConfigError(
            (), "a config is `key: value` lines, such as `dataset: wdbc`. `fsrun init` writes one"
        )
    if has_frame:
        if not isinstance(content.get("dataset"), Mapping):
            raise ConfigError(("dataset",), "with a data frame, this is one mapping such as {target: COLUMN}")
        content = {**content, "dataset": {"path": "data", **content["dataset"]}}
    try:
        written = ConfigFile.model_validate(content)
    except ValidationError as error:
        raise ConfigError(*explain(error, ConfigFile)) from error
    if written.runs is None:
        return written
    if "repeats" in written.model_fields_set:
        raise ConfigError(
            ("runs",), "write either `runs`, to search again on one split, or `repeats`, to draw new splits"
        )
    return written.model_copy(update={"repeats": written.runs})


def _data_specs(written: ConfigFile, folder: Path) -> list[DataSpec]:
    specs: list[DataSpec] = []
    names: set[str] = set()
    for number, spec in enumerate(written.dataset):
        if spec.positive is None and written.positive is not None:
            try:
                spec = DataSpec.model_validate(
                    spec.model_dump(exclude_unset=True) | {"positive": written.positive}
                )
            except ValidationError as error:
                raise ConfigError(("positive",), "this should be one class's label") from error
        try:
            files = for_each_file(spec, folder)
        except InputError as error:
            raise ConfigError(("dataset", number), str(error)) from error
        for name in (each.display_name for file in files for each in file.for_each_target()):
            if name in names:
                raise ConfigError(("dataset", number), f"{name!r} is listed twice; give each a `label`")
            names.add(name)
        specs += files
    return specs


def _splits(written: ConfigFile, specs: list[DataSpec]) -> list[str]:
    external = [spec.test is not None for spec in specs]
    usual = ByDate.name if all(spec.date for spec in specs) else DEFAULT_SPLIT
    splits = written.splits or [usual] * (not all(external)) + [ExternalTest.name] * any(external)
    if len(set(splits)) < len(splits):
        raise ConfigError(("splits",), "a split is listed twice")
    if any(external) and ExternalTest.name not in splits:
        raise ConfigError(
            ("splits",), f"the data set's `test` file would go unused; add `{ExternalTest.name}` here"
        )
    if ExternalTest.name in splits and not (all(external) or (any(external) and len(splits) > 1)):
        raise ConfigError(("splits",), f"`{ExternalTest.name}` needs `test: FILE` in the data set")
    return splits


def _require_few_cells(
    written: ConfigFile, splits: list[str], n_methods: int, datasets: Sequence[Dataset | None]
) -> None:
    """Checked before the data are read, and again once their groups are known."""
    folds = sum(
        design.count_repeats(written.repeats) * (design.count_folds(each.cohort) if each else design.n_folds)
        for design, each in product(map(parse_split, splits), datasets)
    )
    cells = folds * n_methods * (1 + written.permutations)
    if cells > MOST_CELLS:
        raise ConfigError((), f"the grid has {cells:,} cells, and the limit is {MOST_CELLS:,}")


def _ready_to_split(dataset: Dataset, splits: list[str]) -> Dataset:
    """Only `by-group` says that the groups are sites, which may be named and may outlast any date."""
    are_sites, notes = ByGroup.name in splits, dataset.notes
    if (
        ByDate.name in splits
        and dataset.dates is not None
        and not ByDate().keeps_groups_apart(dataset.cohort)
    ):
        if not are_sites:
            raise ConfigError(
                ("splits",),
                f"{dataset.name}: `{ByDate.name}` cannot keep each group on one side, because the groups "
                f"last for most of the period. If they are sites, add the split `{ByGroup.name}`: then "
                f"`{ByDate.name}` tests on later rows of the same sites",
            )
        notes += (f"The groups last for most of the period, so `{ByDate.name}` tests on their later rows.",)
    return replace(dataset, notes=notes, group_names=dataset.group_names if are_sites else ())


def _check_against_data(
    written: ConfigFile, methods: list[Placed], splits: list[str], datasets: list[Dataset]
) -> None:
    _require_few_cells(written, splits, len(methods), datasets)
    has_published = any(table.published for table in written.tables)
    for dataset, placed in product(datasets, methods):
        try:
            check_method(placed, Sample.of(dataset, np.arange(1)), has_published)
        except ConfigError as error:
            if all(each.kind.task == dataset.kind.task for each in datasets):
                raise
            raise ConfigError(error.place, f"{dataset.name}: {error}") from error
        _check_named_features(placed, dataset)
    for dataset, placed in product(
        datasets, {p.method.recipe.preprocess.transform: p for p in methods}.values()
    ):
        _require_transformable(dataset, placed)
    inner_folds = _most_inner_folds(methods)
    for dataset in datasets:
        for split in splits_of(splits, dataset):
            try:
                require_splittable(dataset, split, inner_folds)
            except InputError as error:
                raise ConfigError(("splits",) if written.splits else (), str(error)) from error


def _most_inner_folds(methods: list[Placed]) -> int:
    recipes = [placed.method.recipe for placed in methods]
    return max(
        (
            recipe.search.folds
            for recipe in recipes
            if count_searches(recipe) or recipe.tune or recipe.learns_threshold
        ),
        default=0,
    )


def _with_small_classes_noted(dataset: Dataset, splits: list[str], methods: list[Placed]) -> Dataset:
    notes = small_class_notes(dataset, splits_of(splits, dataset), _most_inner_folds(methods))
    return replace(dataset, notes=(*dataset.notes, *notes))


def _check_named_features(placed: Placed, dataset: Dataset) -> None:
    recipe, sample = placed.method.recipe, Sample.of(dataset, np.arange(1))
    try:
        with_column_numbers(recipe, dataset)
        allowed_for(recipe.selector, recipe, sample, np.arange(0))
    except InputError as error:
        raise ConfigError(placed.selector, str(error)) from error


def _require_transformable(dataset: Dataset, placed: Placed) -> None:
    name = placed.method.recipe.preprocess.transform
    if name != "none" and (place := first_negative(dataset.X, Sample.of(dataset, np.arange(1)).measured)):
        raise ConfigError(
            placed.setting("preprocess", "transform"),
            f"`{name}` is for counts and intensities, but {quoted(dataset.features[place[1]])} has the "
            f"negative value {dataset.X[place]:g}. If the values are logarithms already, use `none`",
        )


def _grid(methods: list[Placed], splits: list[str], datasets: list[Dataset]) -> list[dict[str, Any]]:
    return [
        {
            "dataset": dataset.name,
            "task": dataset.kind.task,
            "split": split.name,
            "method": placed.method.name,
            "selector": placed.method.selector,
            "classifier": placed.method.classifier,
        }
        for dataset in datasets
        for split in splits_of(splits, dataset)
        for placed in methods
    ]
