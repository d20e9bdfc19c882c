"""Class balancing, for training rows only."""

import numpy as np

from fsrun.arrays import Array

SMOTE_NEIGHBOURS = 5


def class_weights(y: Array) -> Array:
    """A weight for each row that gives every class the same total."""
    _, numbers, counts = np.unique(y, return_inverse=True, return_counts=True)
    return (len(y) / (len(counts) * counts))[numbers]


def undersampled(y: Array, seed: int | None) -> Array:
    """The rows that are left when every class is cut down to the smallest."""
    from imblearn.under_sampling import RandomUnderSampler

    return RandomUnderSampler(random_state=seed).fit_resample(np.arange(len(y))[:, None], y)[0][:, 0]


def resample(
    method: str, X: Array, y: Array, categorical: list[int], seed: int | None
) -> tuple[Array, Array]:
    """The given rows, followed by the copies or blends that bring every class up to the largest."""
    from imblearn.over_sampling import SMOTE, SMOTEN, SMOTENC, RandomOverSampler

    neighbours = min(SMOTE_NEIGHBOURS, int(np.unique(y, return_counts=True)[1].min()) - 1)
    if method == "oversample" or not neighbours:
        sampler = RandomOverSampler(random_state=seed)
    elif not categorical:
        sampler = SMOTE(k_neighbors=neighbours, random_state=seed)
    elif len(categorical) < X.shape[1]:
        sampler = SMOTENC(categorical, k_neighbors=neighbours, random_state=seed)
    else:
        sampler = SMOTEN(k_neighbors=neighbours, random_state=seed)
    return sampler.fit_resample(X, y)
