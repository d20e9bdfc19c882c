"""The numbers of a paper's Table 1: each variable in all rows and in each class, for each cohort."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel

from fsrun.arrays import Array
from fsrun.data.dataset import Dataset

MOST_DESCRIBED = 200  # Features. Of wider data, only the subgroups and the forced features are described.
MOST_CLASSES = 5  # With more, no class gets a column.
MOST_SKEWNESS = 1  # Beyond this, a mean misleads.
FEWEST_RESTRICTED = 5  # Of restricted data, a figure from fewer rows comes close to showing a row.


class Stratum(BaseModel):
    """The rows behind one column of the table."""

    external: bool
    label: str | None  # Its class; None for all rows of the cohort.
    n_rows: int


class Variable(BaseModel):
    name: str
    form: Literal["mean", "median", "counts"]
    levels: list[str] = []
    # For each stratum: the mean and SD; the median and quartiles; or the count of each level. Or nothing.
    figures: list[list[float]]
    missing: list[int]


class Characteristics(BaseModel):
    strata: list[Stratum] = []
    variables: list[Variable] = []


def characteristics(dataset: Dataset) -> Characteristics:
    strata, rows = zip(*_strata(dataset), strict=True)
    variables = [_variable(*each, rows, dataset.restricted) for each in _columns(dataset)]
    return Characteristics(strata=list(strata), variables=variables)


def _strata(dataset: Dataset) -> Iterator[tuple[Stratum, Array]]:
    y, n_own = dataset.y, dataset.n_own
    if dataset.cut:
        y = y >= dataset.cut.threshold(y[:n_own])
    classes = list(enumerate(dataset.classes)) if len(dataset.classes) <= MOST_CLASSES else []
    classes.sort(key=lambda each: (each[0] == dataset.positive, each[1]))
    for external, rows in ((False, np.arange(n_own)), (True, np.arange(n_own, len(y)))):
        if len(rows):
            yield Stratum(external=external, label=None, n_rows=len(rows)), rows
            for number, label in classes:
                members = rows[y[rows] == number]
                yield Stratum(external=external, label=label, n_rows=len(members)), members


def _columns(dataset: Dataset) -> Iterator[tuple[str, Array, Sequence[str]]]:
    """Each variable's name, its values, and its levels if the values are places among them."""
    if not dataset.classes:
        yield dataset.target, dataset.y, ()
    width = len(dataset.features)
    described = range(width) if width <= MOST_DESCRIBED else dataset.always[:MOST_DESCRIBED]
    for column in described:
        yield dataset.features[column], dataset.X[:, column].copy(), dataset.categories.get(column, ())
    names = {dataset.features[column] for column in described}
    for each in dataset.subgroups:
        if each.column not in names:
            codes = np.array(each.codes)
            yield each.column, np.where(codes < 0, np.nan, codes), each.levels


def _variable(
    name: str, values: Array, levels: Sequence[str], strata: Sequence[Array], restricted: bool
) -> Variable:
    known = ~np.isnan(values)
    if not levels and ((values == 0) | (values == 1))[known].all():
        levels = ("0", "1")
    samples = [values[rows[known[rows]]] for rows in strata]
    form: Literal["mean", "median", "counts"] = "counts"
    if not levels:  # A median is some row's own value.
        form = "median" if not restricted and _is_skewed(samples[0]) else "mean"

    def figures(sample: Array) -> list[float]:
        if len(sample) < (FEWEST_RESTRICTED if restricted else 1):
            return []
        if form == "counts":
            return np.bincount(sample.astype(int), minlength=len(levels)).tolist()
        if form == "median":
            return np.quantile(sample, [0.5, 0.25, 0.75]).tolist()
        return [sample.mean(), sample.std(ddof=1)] if len(sample) > 1 else [sample[0]]

    with np.errstate(over="ignore", invalid="ignore"):
        found = [each if np.isfinite(each).all() else [] for each in map(figures, samples)]
    missing = [len(rows) - len(sample) for rows, sample in zip(strata, samples, strict=True)]
    return Variable(name=name, form=form, levels=list(levels), figures=found, missing=missing)


def _is_skewed(sample: Array) -> bool:
    if len(sample) < 3 or not np.ptp(sample):
        return False
    centred = (sample - sample.mean()) / np.ptp(sample)
    squares = centred * centred
    return abs((squares * centred).mean()) > MOST_SKEWNESS * squares.mean() ** 1.5
