"""The study that `fsrun init` proposes for a data set."""

from contextlib import suppress

import numpy as np

from fsrun.arrays import Array
from fsrun.data.advice import Undecided
from fsrun.data.checks.counts import kind_of_values, unequal_depth
from fsrun.data.checks.splittable import require_splittable, small_classes
from fsrun.data.dataset import Dataset
from fsrun.errors import InputError
from fsrun.splits import ExternalTest, parse_split
from fsrun.wording import quoted_list

LARGE = 2000  # With more rows, five hold-outs are precise enough and take half the time.
FOLDS, FEWEST_FOLDS = 5, 3
HUGE = 25_000  # Rows that are enough for one tree. A forest of 100 still sees nearly every row of a million.
CASES_FOR_ONE_SPLIT = 5000  # Then one test set has a thousand, and gives AUC to about a point or better.
CASES_PER_TREE = 200  # A tree gets more rows where it needs them to have this many of the rarest class,
MOST_ROWS_PER_TREE = 250_000  # up to what keeps the forest under about a gigabyte.
WIDE = 2000  # Features. A forest for a number tries every one at every node, unless it is told not to.
RARE = 0.5  # A class is rare if it has fewer rows than this share of the largest class.


def study_lines(datasets: list[Dataset]) -> str:
    """The config's lines below `dataset`, which must suit every target. Raises if the data are too few."""
    smallest_first = sorted(datasets, key=lambda dataset: dataset.n_own)
    split, folds = min(map(_protocol, smallest_first), key=lambda protocol: protocol[1])
    splits = f"{split}, {ExternalTest.name}" if datasets[0].n_external else split
    repeats = "5" if split == "80-20" else "2"
    if is_huge := all(map(_suits_one_split, datasets)):
        repeats = "1  # With so many rows, one test set is precise."
    return f"""
# `all` keeps every feature: the baseline that shows whether selection helps.
# `fsrun list` names the other selectors and classifiers.
selectors: [all, auto]
classifiers:
  - {"{type: lr, test_panels: false}" if is_huge else "lr"}
{_forest_lines(smallest_first)}
{_preprocess_line(datasets)}{max(map(_threshold_line, datasets), key=len)}
# Imputing, scaling and selecting are redone on the training rows of every split.
splits: [{splits}]
repeats: {repeats}
search: {{evaluations: 200, folds: {folds}}}  # A quick first look; the default is 1000 evaluations.
"""


def _forest_lines(smallest_first: list[Dataset]) -> str:
    """The forest takes most of a study's time, so on a large table it is given less to do."""
    smallest, params = smallest_first[0], []
    search_params = "{n_estimators: 20}"
    cases = min(np.unique(_classes(each), return_counts=True)[1].min() for each in smallest_first)
    rows_per_tree = np.clip(CASES_PER_TREE * smallest.n_own / cases, HUGE, MOST_ROWS_PER_TREE)
    share = float(f"{rows_per_tree / smallest.n_own:.2g}")
    if share < 1:
        params.append(f"max_samples: {share:g}  # Each tree learns from this share of the rows.")
        search_params = "{n_estimators: 20, max_samples: null}"  # `auto` draws a sample of its own.
    if len(smallest.features) > WIDE and not any(each.classes for each in smallest_first):
        params.append(f"max_features: {WIDE // 2}  # Each node tries at most this many features.")
    if smallest.n_own <= LARGE and not params:
        return f"  - {{type: rf, search_params: {search_params}}}  # Fewer trees while selecting only."
    lines = [
        "  - type: rf",
        *(["params:", *(f"  {line}" for line in params)] if params else []),
        f"search_params: {search_params}  # Fewer trees while selecting only.",
    ]
    if smallest.n_own > LARGE:
        lines.append("test_panels: false  # `true` also tests the best subset of each size, which is slow.")
    return "\n    ".join(lines)


def _classes(dataset: Dataset) -> Array:
    """The class of each row of the main file. A numeric target counts as one class."""
    y = dataset.y[: dataset.n_own]
    if dataset.cut is not None:
        return dataset.cut.classes(y)
    return y if dataset.classes else np.zeros(len(y), int)


def _suits_one_split(dataset: Dataset) -> bool:
    """Where rows come in groups, the groups are the cases."""
    groups = dataset.cohort.groups
    if dataset.n_own <= HUGE or (groups is not None and len(np.unique(groups)) < CASES_FOR_ONE_SPLIT):
        return False
    return not small_classes(dataset, CASES_FOR_ONE_SPLIT)


def _protocol(dataset: Dataset) -> tuple[str, int]:
    """The outer split and the number of inner folds: fewer only where the data are too few."""
    fewest = parse_split(f"{FEWEST_FOLDS}-fold")
    tiny = small_classes(dataset, fewest.fewest_members(FEWEST_FOLDS))
    if len(tiny) == 1 and len(dataset.classes) == 3:  # Most often a stray label in a yes-or-no outcome.
        raise Undecided(
            f"{dataset.name}: only a few rows have the class {quoted_list(tiny)}, beside two large classes.",
            "If it is a real class, take it out of `drop_classes`.",
            {"drop_classes": list(tiny)},
        )
    usual = parse_split("80-20" if dataset.n_own > LARGE else f"{FOLDS}-fold")
    if small_classes(dataset, usual.fewest_members(FOLDS)) == tiny:
        with suppress(InputError):
            require_splittable(dataset, usual, FOLDS)
            return usual.name, FOLDS
    require_splittable(dataset, fewest, FEWEST_FOLDS)
    return fewest.name, FEWEST_FOLDS


def transform_choices(datasets: list[Dataset]) -> list[str]:
    """What to tell the user about the transform that the study has."""
    if not (proposed := _transform(datasets)):
        return []
    settings, reason = proposed
    return [f"{reason} Wrote `preprocess: {settings}`."]


def _transform(datasets: list[Dataset]) -> tuple[str, str] | None:
    """The value of `preprocess`, and the reason for it."""
    kind = kind_of_values(datasets[0])
    if kind == "intensities":
        return "{transform: log}", "The values look like skewed intensities."
    if kind is None:
        return None
    if depth := next(filter(None, map(unequal_depth, datasets)), None):
        return f"{{transform: cpm, rarefy: {depth.common_depth}}}", depth.finding
    return "{transform: cpm}", "The values look like sequencing counts."


def _preprocess_line(datasets: list[Dataset]) -> str:
    if not (proposed := _transform(datasets)):
        return ""
    settings, reason = proposed
    if "rarefy" in settings:
        reason = "Counts, whose depth differs with the target."
    return f"preprocess: {settings}  # {reason}\n"


def _threshold_line(dataset: Dataset) -> str:
    counts = dataset.kind.counts(_classes(dataset))
    if not counts or min(counts) >= RARE * max(counts):
        return ""
    return (
        "threshold: youden  # So that the rare class is predicted too. At a risk of 0.5 it seldom would be.\n"
    )
