"""Class balancing, for training rows only."""

import numpy as np

from fsrun.metrics import Array

SMOTE_NEIGHBOURS = 5


def resample(
    method: str, X: Array, y: Array, categorical: list[int], seed: int | None
) -> tuple[Array, Array, Array | None]:
    """The balanced rows, their classes, and their weights if `method` is "weights"."""
    if method == "none":
        return X, y, None
    _, numbers, counts = np.unique(y, return_inverse=True, return_counts=True)
    if method == "weights":
        return X, y, (len(y) / (len(counts) * counts))[numbers]

    from imblearn.over_sampling import SMOTE, SMOTEN, SMOTENC, RandomOverSampler
    from imblearn.under_sampling import RandomUnderSampler

    neighbours = min(SMOTE_NEIGHBOURS, int(counts.min()) - 1)
    if method == "undersample":
        sampler = RandomUnderSampler(random_state=seed)
    elif method == "oversample":
        sampler = RandomOverSampler(random_state=seed)
    elif not categorical:
        sampler = SMOTE(k_neighbors=neighbours, random_state=seed)
    elif len(categorical) < X.shape[1]:
        sampler = SMOTENC(categorical, k_neighbors=neighbours, random_state=seed)
    else:
        sampler = SMOTEN(k_neighbors=neighbours, random_state=seed)
    X, y = sampler.fit_resample(X, y)
    return X, y, None
