"""Columns that fix the target exactly, so that they were most likely made from it, or it from them."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy.special import gammaln, logsumexp

from fsrun.arrays import Array
from fsrun.data.checks.copies import copies_of_target
from fsrun.data.target import Target

PROBE_ROWS = 64  # Nearly every column is ruled out on this many rows.
CHANCE = 1e-4  # A pattern counts only if chance would give it this rarely in a whole table.
SMALL_STUDY = 60  # In so few rows, a real marker may well separate the classes.
WIDE = 100  # Among so many columns, some may do so in a larger study too.
MOST_LEVELS = 50
MOST_BANDS = 10


def giveaways(X: Array, target: Target, categorical: Collection[int], groups: Array | None) -> dict[int, str]:
    """Such columns, each with the way in which it gives the target away."""
    y, numeric = target.y, not target.kind.has_classes
    found = dict.fromkeys(copies_of_target(X, y, numeric), "value for value")
    units = np.arange(len(y)) if groups is None else groups
    limit = np.log(CHANCE / max(X.shape[1], 1))
    is_wide = X.shape[1] >= WIDE
    probe = _probe(y, numeric)
    sample = X[probe]
    for column in categorical if numeric else ():
        sample[:, column] = _level_means(sample[:, column], y[probe])
    by_level, by_order = _screen(sample, y[probe], numeric)
    for column in np.flatnonzero(by_level | by_order).tolist():
        known = ~np.isnan(X[:, column])
        if column in found or 2 * known.sum() <= len(y):
            continue
        values, answers, members = X[known, column], y[known], units[known]
        is_category = column in categorical
        few_genes = is_wide and not is_category and len(y) <= SMALL_STUDY
        if few_genes or len(pd.unique(answers)) < 2:
            continue
        if by_level[column] and _log_chance_of_pure_levels(values, answers, members) < limit:
            found[column] = "because each of its values goes with one value of the target"
        elif by_order[column] and numeric and not (is_category and len(pd.unique(values)) > MOST_BANDS):
            if _follows(_level_means(values, answers) if is_category else values, answers, members, limit):
                found[column] = "because one can be computed from the other"
        elif by_order[column] and not is_category and _separates(values, answers, members, limit, is_wide):
            found[column] = "because its ranges separate the classes without a single error"
    if not numeric and not (is_wide and len(y) <= SMALL_STUDY):
        for column in _filled_by_class(X, y, units, probe, limit, is_wide):
            found.setdefault(column, "because whether it is filled in depends on the class")
    return dict(sorted(found.items()))


def _probe(y: Array, numeric: bool) -> Array:
    """A few rows, with the rare classes among them."""
    order = np.random.default_rng(0).permutation(len(y))
    if numeric:
        return order[:PROBE_ROWS]
    classes = np.unique(y)
    n_each = max(PROBE_ROWS // len(classes), 3)
    return np.concatenate([order[y[order] == label][:n_each] for label in classes])


def _level_means(codes: Array, y: Array) -> Array:
    """Puts a category in the target's order, in case its levels are bands of the target."""
    return pd.Series(y).groupby(codes).transform("mean").to_numpy()


def _screen(X: Array, y: Array, numeric: bool) -> tuple[Array, Array]:
    """Which columns may fix `y` through their levels, and which through their order."""
    by_target = np.argsort(y, kind="stable")
    columns, y = np.ascontiguousarray(X[by_target].T), y[by_target]
    order = np.argsort(columns, axis=1, kind="stable")
    steps, changes = np.diff(np.take_along_axis(columns, order, axis=1)), np.diff(y[order])
    ties, moves = steps == 0, (changes != 0) & ~np.isnan(steps)
    is_pure = ~(ties & moves).any(axis=1)
    by_level = is_pure & (ties.sum(axis=1) >= len(y) / 8)
    if not numeric:
        return by_level, is_pure & (moves.sum(axis=1) <= len(np.unique(y)))
    rises, falls = (((steps > 0) & (way * changes > 0)) for way in (1, -1))
    turns = (rises[:, 1:] & falls[:, :-1]).sum(axis=1) + (falls[:, 1:] & rises[:, :-1]).sum(axis=1)
    along = np.diff(columns)
    in_step = np.minimum((along > 0).sum(axis=1), (along < 0).sum(axis=1)) <= len(y) / 8
    return by_level, in_step | (is_pure & (turns <= 2))


def _log_chance_of_pure_levels(values: Array, y: Array, units: Array) -> float:
    """How likely it is that each level has one value of `y` by chance; 0 unless each has."""
    levels, answers = pd.factorize(values)[0], pd.factorize(y)[0]
    n_levels = levels.max() + 1
    if n_levels > min(MOST_LEVELS, len(y) / 3) or len(pd.unique(answers * n_levels + levels)) > n_levels:
        return 0.0
    once = ~pd.Index(units * n_levels + levels).duplicated()  # A subject's further rows prove nothing.
    shares = np.bincount(answers[once]) / once.sum()
    return float(logsumexp(np.bincount(levels[once])[:, None] * np.log(shares), axis=1).sum())


def _separates(values: Array, y: Array, units: Array, limit: float, is_wide: bool) -> bool:
    """Whether each class has its own range of values. One may have both ends, as "abnormal" has."""
    order = np.argsort(values, kind="stable")
    values, y, units = values[order], y[order], units[order]
    borders = np.flatnonzero(np.diff(y))
    counts = np.bincount(y[~pd.Index(units * (y.max() + 1) + y).duplicated()])
    n_classes, n_units = np.count_nonzero(counts), counts.sum()
    if len(borders) > n_classes or (values[borders] == values[borders + 1]).any():
        return False
    ways = gammaln(n_classes + 1) + (np.log(n_units) if len(borders) == n_classes else 0)
    if ways + gammaln(counts + 1).sum() - gammaln(n_units + 1) >= limit:
        return False
    if is_wide:
        return n_units > SMALL_STUDY and _is_cut(values, borders, 1.5)
    one_value_class = any(np.ptp(part) == 0 for part in np.split(values, borders + 1))
    return n_units > SMALL_STUDY or one_value_class or _is_cut(values, borders, 3)


def _is_cut(values: Array, borders: Array, tolerance: float) -> bool:
    """Whether values lie as densely at the class borders as elsewhere. A real marker thins out there."""
    distinct = np.unique(values)
    reach = min(max(len(distinct) // 20, 3), (len(distinct) - 1) // 2)
    if reach < 1:
        return False
    spans = distinct[2 * reach :] - distinct[: -2 * reach]
    places = np.clip(np.searchsorted(distinct, values[borders]) - reach + 1, 0, len(spans) - 1)
    return bool(np.median(spans[places]) <= tolerance * np.median(spans))


def _follows(values: Array, y: Array, units: Array, limit: float) -> bool:
    """Whether a numeric target and a column are one quantity, if rounded, banded or bent."""
    n_units = len(pd.unique(units))
    if n_units < 20 or np.ptp(values) == 0:
        return False
    if abs(np.corrcoef(values, y)[0, 1]) > 0.9999:
        return True
    for way in (1, -1):
        if (way * np.diff(y[np.lexsort((way * y, values))]) >= 0).all():
            sizes = [np.unique(side, return_counts=True)[1] * n_units / len(y) for side in (values, y)]
            return bool(max(gammaln(size + 1).sum() for size in sizes) - gammaln(n_units + 1) < 2 * limit)
    order = np.argsort(values)
    steps, changes = np.diff(values[order]), np.diff(y[order])
    directions = np.sign(changes[changes != 0])
    is_function = not changes[steps == 0].any()
    return is_function and len(directions) >= 20 and int(np.count_nonzero(np.diff(directions))) <= 2


def _filled_by_class(
    X: Array, y: Array, units: Array, probe: Array, limit: float, is_wide: bool
) -> list[int]:
    """Columns that are empty for one whole class and filled for the others, or filled for one class only."""
    classes = np.unique(y)
    never = np.array([np.isnan(X[probe[y[probe] == label]]).all(axis=0) for label in classes])
    once = ~pd.Index(units * (y.max() + 1) + y).duplicated() if never.any() else None
    found = []
    for column in np.flatnonzero(never.any(axis=0)).tolist():
        filled = ~np.isnan(X[:, column])
        shares = np.bincount(y, filled)[classes] / np.bincount(y)[classes]
        # A protein may well be detected in most cases and no control.
        least = 1 if is_wide else 0.5 if len(classes) == 2 else 0.9
        empty = shares == 0
        if empty.sum() not in (1, len(classes) - 1) or empty.all() or shares[~empty].min() < least:
            continue
        n_empty, n_filled, n_units = np.isin(y[once], classes[empty]).sum(), filled[once].sum(), len(y[once])
        chance = gammaln(n_units - np.array([n_empty, n_filled]) + 1).sum()
        chance -= gammaln(n_units + 1) + gammaln(n_units - n_empty - n_filled + 1)
        if chance < limit and (len(classes) == 2 or min(n_empty, n_filled) >= n_units / 10):
            found.append(column)
    return found
