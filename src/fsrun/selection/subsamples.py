"""How often a sparse linear fit on some of the rows chooses each column, and decoys to compare that with."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fsrun.arrays import Array

PARTS = 5  # A subsample leaves one of them out. Halves found fewer true features, and no fewer false ones.
MOST_ROUNDS, GROUPS_IN_ALL_ROUNDS = 4, 2000  # With many rows the subsamples agree, so fewer are drawn.
LEAST_STEPS, MOST_STEPS, ROWS_PER_STEP = 10, 150, 4
STEP = 0.5  # The share of the least-squares step that is taken.


def subsamples_of(groups: Array, strata: Array, rng: np.random.Generator) -> Array:
    """Masks of rows, which hold whole groups and leave out about the same share of each class."""
    first_rows = np.unique(groups, return_index=True)[1]
    masks = []
    for _ in range(np.clip(GROUPS_IN_ALL_ROUNDS // len(first_rows), 1, MOST_ROUNDS)):
        order = np.lexsort([rng.random(len(first_rows)), strata[first_rows]])
        masks += [~np.isin(groups, order[part::PARTS]) for part in range(PARTS)]
    return np.array([mask for mask in masks if mask.any()])


def decoys_of(X: Array, groups: Array, rng: np.random.Generator) -> Array:
    """The columns with their rows shuffled together, which keeps the correlations between them.

    Groups swap their means, and rows swap the rest within their group. So a decoy is as alike within a group
    as its column is, and as likely to match the target by luck.
    """
    sizes = np.bincount(groups)
    if len(sizes) == len(X):
        return X[rng.permutation(len(X))]
    in_order = np.argsort(groups, kind="stable")
    means = np.add.reduceat(X[in_order], sizes.cumsum() - sizes) / sizes[:, None].astype(X.dtype)
    partners = np.empty_like(in_order)
    partners[in_order] = np.lexsort([rng.random(len(X)), groups])
    return X[partners] + (rng.permutation(means) - means)[groups]


@dataclass(frozen=True)
class Paths:
    """Forward stagewise regression on every subsample at once.

    A column's frequency is the share of subsamples that have chosen it, averaged over the steps.
    """

    residuals: Array  # Steps x subsamples x outputs x rows, before each step. Zero in the other rows.
    bars: Array  # Steps x subsamples: the strength of the column that the step chose.
    own_frequency: Array  # Of the columns that were fitted.

    @classmethod
    def fitted(cls, X: Array, targets: Array, subsamples: Array) -> Self:
        inside = subsamples[:, None, :].astype(X.dtype)

        def centred(values: Array) -> Array:
            mean = (values * inside).sum(axis=2, keepdims=True) / inside.sum(axis=2, keepdims=True)
            return (values - mean) * inside

        residual = centred(targets.T.astype(X.dtype))
        residuals, strengths = [], []
        for _ in range(np.clip(len(X) // ROWS_PER_STEP, LEAST_STEPS, MOST_STEPS)):
            residuals.append(residual)
            strengths.append(_strengths(residual, X))
            column = centred(X.T[strengths[-1].argmax(axis=1), None])
            length = np.maximum((column**2).sum(axis=2, keepdims=True), 1e-6)
            residual = residual - STEP * column * (residual * column).sum(axis=2, keepdims=True) / length
        bars = np.max(strengths, axis=2)
        return cls(np.array(residuals), bars, _frequency(np.array(strengths), bars))

    def frequency(self, decoys: Array) -> Array:
        """The frequency that each decoy would have if it alone were added to the columns.

        A path does not depend on a column until it chooses it, so nothing has to be fitted again. And
        decoys take no steps away from true features, however many there are.
        """
        return _frequency(_strengths(self.residuals, decoys), self.bars)


def _strengths(residuals: Array, X: Array) -> Array:
    links = (residuals.reshape(-1, len(X)) @ X).reshape(*residuals.shape[:-1], X.shape[1])
    return np.einsum("...kj,...kj->...j", links, links)


def _frequency(strengths: Array, bars: Array) -> Array:
    chosen = (strengths >= bars[..., None]) & (strengths > 0)
    for step in range(1, len(chosen)):
        chosen[step] |= chosen[step - 1]
    return chosen.mean(axis=(0, 1))
