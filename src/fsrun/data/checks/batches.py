"""Say when a batch or site predicts the target. Whatever differs between batches then looks like a marker."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import pandas as pd

from fsrun.arrays import Array
from fsrun.data.checks.groups import Grouping
from fsrun.data.checks.ids import named_like_subject, words
from fsrun.data.reading.table import RawTable
from fsrun.data.target import Target
from fsrun.wording import quoted

_HINT = re.compile(
    "batch|site|cent(er|re)|clinic|hospital|cohort|study|lab|plate|run|lane|flow.?cell|chip|slide|scanner"
    "|instrument|platform",
    re.IGNORECASE,
)
_BATCH = re.compile(rf"(.* )?({_HINT.pattern})( ?(id|no|nr|num|number|code|name|date))?")
_OTHER_MEANING = re.compile(
    r"\b(tumou?r|primary|anatomic\w*|body|metasta\w*|lesion|infection|days?|time|in)\b"
)
MOST_ROWS = 1000
MOST_COLUMNS = 10
SITE_SIZE = 10  # Groups with fewer rows on average are more likely subjects.
PERMUTATIONS = 1999
SIGNIFICANCE = 0.01  # For all the columns together.
LEAST_SHARE = 0.05  # Of the target's variance, beyond what chance explains.


def batch_notes(
    table: RawTable, answers: Target, target: str, groupings: Sequence[Grouping]
) -> Iterator[str]:
    """A sentence for each batch or site that goes with the target."""
    stated = {grouping.column: pd.factorize(grouping.keys(table))[0] for grouping in groupings}
    sites = {name: codes for name, codes in stated.items() if _are_sites(name, codes)}
    subjects = next((codes for name, codes in stated.items() if name not in sites), np.arange(len(table)))
    named = (name for name in table.columns if _HINT.search(name) and _named_like_batch(name))
    for name in islice((name for name in named if name != target and name not in stated), MOST_COLUMNS):
        if table.is_text(name) or not (table.columns[name] % 1 > 0).any():  # A protein may be called CHIP.
            sites[name] = table.home(name).labels(name)[0]
    if not sites:
        return
    rng = np.random.default_rng(0)
    order = rng.permutation(len(table))
    rows = order[~pd.Series(subjects[order]).duplicated().to_numpy()][:MOST_ROWS]  # One for each subject.
    y = answers.cut.classes(answers.y) if answers.cut else answers.y
    for name, codes in sites.items():
        known = rows[codes[rows] >= 0]
        if _predicts(codes[known], y[known], bool(answers.classes), SIGNIFICANCE / len(sites), rng):
            advice = (
                "The split `by-group` tests on each of them in turn."
                if name in stated
                else "Put it in `group`, to test only on values of it that the model has not seen."
            )
            yield (
                f"{quoted(name)} predicts {quoted(target)}, so features that only differ between its "
                f"values may look like markers. {advice}"
            )


def _named_like_batch(name: str) -> bool:
    text = words(name)
    return bool(_BATCH.fullmatch(text)) and not _OTHER_MEANING.search(text) and not named_like_subject(name)


def _are_sites(name: str, codes: Array) -> bool:
    is_large = len(codes) >= SITE_SIZE * (codes.max() + 1)
    return _named_like_batch(name) or (is_large and not named_like_subject(name))


def _predicts(codes: Array, y: Array, has_classes: bool, level: float, rng: np.random.Generator) -> bool:
    """A permutation test of the variance between batches. It holds for small batches too."""
    batches = np.unique(codes, return_inverse=True)[1]
    sizes = np.bincount(batches)
    if not 1 < len(sizes) <= len(y) / 2 or np.ptp(y) == 0:
        return False
    values = (y == np.unique(y)[:, None]) if has_classes else pd.Series(y).rank().to_numpy()[None]
    values = values - values.mean(axis=1, keepdims=True)

    def between(batches: Array) -> float:
        return float(sum((np.bincount(batches, each) ** 2 / sizes).sum() for each in values))

    found = between(batches)
    if found / (values**2).sum() - (len(sizes) - 1) / (len(y) - 1) < LEAST_SHARE:
        return False
    as_large = sum(between(rng.permutation(batches)) >= found - 1e-9 for _ in range(PERMUTATIONS))
    return (1 + as_large) / (1 + PERMUTATIONS) <= level
