"""`stable` as a scikit-learn selector."""

from typing import Any, Self

import numpy as np

from fsrun.errors import InputError, unknown
from fsrun.metrics import Task
from fsrun.models.preprocess import Preprocessor
from fsrun.selection.problem import AllowedSubsets, Problem, mask_of
from fsrun.selection.registry import get_selector
from fsrun.selection.stable import DEFAULT_FALSE_SHARE, STABLE
from fsrun.selection.transformer import SelectorTransformer
from fsrun.targets import KINDS


class StableSelector(SelectorTransformer):
    """Keep as many features as a limit on false discoveries allows. That may be none.

    Parameters
    ----------
    false_share : float
        The highest estimated share of false features among those kept, from 0.01 to 0.5.
    task : {"classification", "regression"}
        Whether `y` holds classes or numbers.
    preprocessor : Preprocessor or None
        Prepares the rows. The default fills gaps with the mean. Classes are never balanced.
    random_state : int, RandomState or None
        Seeds the subsamples and the decoys.

    Attributes
    ----------
    support_ : array of bool
        True for each selected feature.
    false_share_ : float
        The estimated share of false features among those kept. It is 0 if none is kept.
    scores_ : array of float
        How often the subsamples chose each feature, from 0 to 1.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(100, 50))
    >>> y = X[:, 1] + X[:, 3] > 0  # Only two columns matter.
    >>> from fsrun import StableSelector
    >>> StableSelector(random_state=0).fit(X, y).get_support(indices=True).tolist()
    [1, 3]
    """

    def __init__(
        self,
        false_share: float = DEFAULT_FALSE_SHARE,
        *,
        task: Task = "classification",
        preprocessor: Preprocessor | None = None,
        random_state: Any = None,
    ) -> None:
        self.false_share = false_share
        self.task = task
        self.preprocessor = preprocessor
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Select. Rows that share one of the `groups` stay together in the subsamples."""
        if self.task not in KINDS:
            raise InputError(unknown("task", self.task, KINDS))
        sample, seed = self._sample(X, y, KINDS[self.task].has_classes, groups), self._seed()
        allowed = AllowedSubsets(np.arange(self.n_features_in_))
        problem = Problem(sample, allowed, seed, self._preprocessor_for(sample, seed))
        selector, options = get_selector(STABLE), {"false_share": self.false_share}
        selector.check(options, problem)
        found = selector.select(problem, **options)
        self.scores_, self.false_share_ = found.importance, found.false_share
        self.support_ = mask_of(found.features, self.n_features_in_)
        return self
