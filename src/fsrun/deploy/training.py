"""`fsrun fit`: train one method of a config on all rows."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from fsrun.config.load import Config, Loaded, load
from fsrun.data.checks.ranges import Ranges
from fsrun.deploy import odds
from fsrun.deploy.answer import method_of_answer
from fsrun.deploy.equation import equation_of, require_equation
from fsrun.deploy.labels import labels_of_frame
from fsrun.deploy.model import Card, Model
from fsrun.errors import InputError, unknown
from fsrun.models.decision import stated_threshold
from fsrun.models.transforms import NEED_WHOLE_ROW
from fsrun.output_files import FilePath, require_free, write
from fsrun.report.plain import csv_bytes, csv_text
from fsrun.runner.progress import Listener
from fsrun.selection.fixed import with_column_numbers
from fsrun.selection.pipeline import fit_recipe
from fsrun.selection.sample import Sample
from fsrun.user_code import plugin_line
from fsrun.wording import count, quoted_list

CARRIED_OVER = {
    "encoding",
    "decimal",
    "thousands",
    "samples_in",
    "missing_values",
    "not_missing",
    "match_case",
    "recode",
}
Named = TypeVar("Named", bound=Any)


@dataclass(frozen=True)
class Trained:
    model: Model
    notes: list[str]
    odds: odds.OddsRatios | None
    equation: pd.DataFrame | None = None


def fit(
    config: Config,
    out: FilePath | None = None,
    *,
    method: str | None = None,
    dataset: str | None = None,
    data: pd.DataFrame | None = None,
    equation: FilePath | bool = False,
    odds_ratios: FilePath | bool = False,
    overwrite: bool = False,
    download: Callable[[str, int, int | None], None] | None = None,
    results: FilePath | None = None,
    progress: Listener = lambda progress: None,
) -> Trained:
    """Tune, select and fit one method on all rows but those of a separate test file.

    Parameters
    ----------
    config : path or mapping
        A YAML file, or a mapping of the same shape.
    out : path or None
        Where to save the model. With None, it is not saved.
    method, dataset : str or None
        Names as in the tables, such as "auto+lr". With no method, it is that of the study's answer. The
        data set is needed when the config has more than one. With several targets, give a target's name.
    data : DataFrame or None
        A table to use in place of the data set's file.
    equation : bool or path
        Also give the linear model itself, in the data's own units. A path receives the table as CSV.
    odds_ratios : bool or path
        Also refit logistic regression with no penalty, which is not the saved model. A path receives the
        table as CSV.
    overwrite : bool
        Whether `out`, `equation` and `odds_ratios` may replace files.
    download : callable or None
        Called during a download, with a description, the bytes done and the total.
    results : path or None
        The study's output folder, if it is not the default one. If the study has not been run there, it is
        run now to find its answer, and no report is written.
    progress : callable
        Called with a `Progress` while that happens.

    Returns
    -------
    Trained
        The `model` to pass to `predict`, `notes` about the training, and any `equation` and `odds`.

    Examples
    --------
    >>> import fsrun
    >>> from sklearn.datasets import load_iris
    >>> iris = load_iris(as_frame=True).frame
    >>> config = {"dataset": {"target": "target"}, "selectors": ["all"], "classifiers": ["nb"]}
    >>> trained = fsrun.fit(config, "iris.skops", data=iris)
    >>> trained.model.card.n_rows, trained.model.card.classes
    (150, ['0', '1', '2'])
    """
    odds_path, equation_path = (None if isinstance(each, bool) else each for each in (odds_ratios, equation))
    require_free(out, overwrite, odds_path, equation_path)
    require_free(odds_path, overwrite, equation_path)
    require_free(equation_path, overwrite)
    loaded = load(config, download, data)
    if all(each.name != dataset for each in loaded.datasets):
        of_target = [each.name for each in loaded.datasets if each.target == dataset]
        dataset = of_target[0] if len(of_target) == 1 else dataset
    source = _choose("dataset", dataset, loaded.datasets)
    notes, methods, sample = list(source.notes), loaded.experiment.methods, Sample.whole(source)
    if method is None and len(methods) > 1:
        if equation:
            require_equation(None, methods, sample)
        method = method_of_answer(config, loaded, source.name, results, progress, notes)
    chosen = _choose("method", method, methods)
    if equation:
        require_equation(chosen, methods, sample)
    spec, seed = loaded.experiment.datasets[loaded.datasets.index(source)], loaded.experiment.seed
    recipe = with_column_numbers(chosen.recipe, source)
    if odds_ratios:
        odds.require_applicable(recipe, sample)
    warned: set[str] = set()
    with _fitting(loaded, chosen.name, warned):
        fitted = fit_recipe(recipe, sample, seed)
    columns = np.flatnonzero(fitted.mask).tolist()
    transform, measured = recipe.preprocess.transform, sample.measured
    if transform not in NEED_WHOLE_ROW:
        measured &= fitted.mask & (transform != "none")
    used = sample.transformed(recipe.preprocess).X[fitted.preprocessor.usable(sample.X)]
    ranges = Ranges.of(
        used[:, columns], [n for n, column in enumerate(columns) if column in source.categories]
    )
    card = Card(
        method=chosen.name,
        target=source.target,
        features=[source.features[column] for column in columns],
        levels={source.features[n]: list(source.categories[n]) for n in columns if n in source.categories},
        transform=transform,
        rarefy=recipe.preprocess.rarefy,
        measured=[source.features[column] for column in np.flatnonzero(measured)],
        covariates={
            name: reading
            for name, reading in source.covariate_reading.items()
            if name in (source.features[column] for column in columns)
        },
        classes=list(source.classes),
        threshold=sample.cut_at,
        params=fitted.params,
        n_rows=len(fitted.trained_on),
        id_column=source.id_column,
        width=source.width,
        reading=spec.model_dump(include=CARRIED_OVER, exclude_defaults=True),
        versions={name: version(name) for name in ("fsrun", "scikit-learn")},
        labels=None
        if data is None or not source.classes
        else labels_of_frame(source.classes, data, source.target),
        positive=None if source.positive is None else source.classes[source.positive],
        decision_threshold=stated_threshold(fitted.estimator, source.positive) if fitted.mask.any() else None,
        class_counts=source.kind.counts(fitted.trained_on) or None,
        ranges=None if source.restricted else ranges.as_lists(),
    )
    model = Model(card, fitted.preprocessor, fitted.estimator)
    if out is not None:
        write(out, model.to_bytes(), overwrite)
    terms, table = equation_of(model) if equation else None, None
    if terms is not None:
        _write_table(equation_path, terms, overwrite)
    if odds_ratios:
        try:
            with _fitting(loaded, "the model of the odds ratios", warned):
                table = odds.odds_ratios(source, recipe, fitted, seed)
        except InputError as error:
            raise InputError(str(error) + (f" The model was saved as {out}." if out else "")) from error
        _write_table(odds_path, table.terms, overwrite)
    if left_out := len(sample.y) - card.n_rows:
        notes.append(
            f"`missing: drop` left out {count(left_out, 'row')} of {len(sample.y)}. "
            "Use `missing: mean` to train on them all."
        )
    if source.n_external:
        notes.append(f"The {source.n_external} rows of {spec.test} were not trained on.")
    if source.restricted:
        notes.append("A model can hold training rows, so the data's licence covers this file too.")
    return Trained(model, [*notes, *sorted(warned)], table, terms)


@contextmanager
def _fitting(loaded: Loaded, name: str, warned: set[str]) -> Iterator[None]:
    """One thread, as in a worker, so that rounding cannot make this model differ from the study's."""
    with loaded.code.in_use(), threadpool_limits(1), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # An estimator refuses bad parameters only now, and in its own way.
            reason = f"{type(error).__name__}: {error}{plugin_line(error)}"
            raise InputError(f"{name} could not be fitted: {reason}") from error
    warned.update("Warning: " + str(warning.message).strip().partition("\n")[0] for warning in caught)


def _write_table(path: FilePath | None, table: pd.DataFrame, overwrite: bool) -> None:
    if path is not None:
        write(path, csv_bytes(csv_text(list(table), table.to_numpy().tolist())), overwrite)


def _choose(kind: str, name: str | None, options: Sequence[Named]) -> Named:
    names = [option.name for option in options]
    if name is None:
        if len(options) > 1:
            raise InputError(f"choose one with --{kind} NAME: {quoted_list(names)}")
        return options[0]
    matches = [option for option in options if option.name == name]
    matches += [option for option in options if option.name.casefold() == name.casefold()]
    if not matches:
        raise InputError(unknown(kind, name, names))
    return matches[0]
