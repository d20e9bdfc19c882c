"""From the cross-validated losses of a few rankings at many sizes, to one ranking and one size."""

import numpy as np

from fsrun.arrays import Array

PRICE_SCALE = 50  # Features. Past this many, each further one costs less.
FULL_PRICE_LOSS, LEAST_PRICE_SHARE = 0.1, 0.3
MOST_NOISE = 0.03  # On tiny data a standard error is many points, and would make every size look as good.
PRIOR_POWER = 0.4  # With no evidence, the chosen size to this power is uniform.
WORST_EXCESS = 1.0  # One wild prediction must not outweigh every other fold.


def choose(
    losses: Array, sizes: list[int], n_features: int, size_weight: float, folds_per_draw: int
) -> tuple[int, int]:
    """The number of a ranking, and a size. `losses` is folds x rankings x sizes."""
    losses = np.nan_to_num(losses, nan=1e30, posinf=1e30)
    losses = np.minimum(losses, losses.min(axis=(1, 2), keepdims=True) + WORST_EXCESS)
    means = losses.mean(axis=0)
    costs = means + _prices(sizes, n_features, size_weight, means.min())

    # The size of a standard error follows the rows, which another draw of the folds does not add to.
    error = losses[:, 0, means[0].argmin()].std() / folds_per_draw**0.5
    handicaps = error * (np.arange(len(costs)) > 0)
    ranking = int((costs.min(axis=1) + handicaps).argmin())

    # The lowest point of a noisy curve jumps about. The middle of the sizes that could be lowest does not.
    best = costs[ranking].argmin()
    paired_errors = (losses[:, ranking] - losses[:, ranking, [best]]).std(axis=0) / folds_per_draw**0.5
    noise = np.clip(np.minimum(paired_errors, error), 1e-9, MOST_NOISE)
    prior = np.gradient(np.array([0, *sizes]) ** PRIOR_POWER)[1:]
    weights = (prior * np.exp((costs[ranking, best] - costs[ranking]) / noise)).cumsum()
    return ranking, sizes[int(weights.searchsorted(weights[-1] / 2))]


def _prices(sizes: list[int], n_features: int, size_weight: float, least_loss: float) -> Array:
    """The loss that each size is charged. Near a perfect score a point means more, so it is charged less."""
    share = np.sqrt(np.clip(least_loss / FULL_PRICE_LOSS, LEAST_PRICE_SHARE**2, 1))
    return 2 * size_weight * share * np.log1p(np.array(sizes) / min(n_features, PRICE_SCALE))
