"""The study that `fsrun init` proposes for a data set."""

from contextlib import suppress

from fsrun.data.advice import Undecided
from fsrun.data.checks.counts import kind_of_values, unequal_depth
from fsrun.data.checks.splittable import require_splittable, small_classes
from fsrun.data.dataset import Dataset
from fsrun.errors import InputError
from fsrun.splits import ExternalTest, parse_split
from fsrun.wording import quoted_list

LARGE = 2000  # With more rows, five hold-outs are precise enough and take half the time.
FOLDS, FEWEST_FOLDS = 5, 3
RARE = 0.5  # A class is rare if it has fewer rows than this share of the largest class.


def study_lines(datasets: list[Dataset]) -> str:
    """The config's lines below `dataset`, which must suit every target. Raises if the data are too few."""
    smallest_first = sorted(datasets, key=lambda dataset: dataset.n_own)
    split, folds = min(map(_protocol, smallest_first), key=lambda protocol: protocol[1])
    splits = f"{split}, {ExternalTest.name}" if datasets[0].n_external else split
    return f"""
# `all` keeps every feature: the baseline that shows whether selection helps.
# `fsrun list` names the other selectors and classifiers.
selectors: [all, auto]
classifiers:
  - lr
  - {{type: rf, search_params: {{n_estimators: 20}}}}  # Fewer trees while selecting only.
{_preprocess_line(datasets)}{max(map(_threshold_line, datasets), key=len)}
# Imputing, scaling and selecting are redone on the training rows of every split.
splits: [{splits}]
repeats: {5 if split == "80-20" else 2}
search: {{evaluations: 200, folds: {folds}}}  # A quick first look; the default is 1000 evaluations.
"""


def _protocol(dataset: Dataset) -> tuple[str, int]:
    """The outer split and the number of inner folds: fewer only where the data are too few."""
    fewest = parse_split(f"{FEWEST_FOLDS}-fold")
    tiny = small_classes(dataset, fewest.fewest_members(FEWEST_FOLDS))
    if tiny and len(dataset.classes) - len(tiny) == 2:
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
    y = dataset.y[: dataset.n_own]
    counts = dataset.kind.counts(y if dataset.cut is None else (y >= dataset.cut.threshold(y)).astype(int))
    if not counts or min(counts) >= RARE * max(counts):
        return ""
    return (
        "threshold: youden  # So that the rare class is predicted too. At a risk of 0.5 it seldom would be.\n"
    )
