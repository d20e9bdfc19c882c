"""Keep the top k features of a ranking."""

from typing import Any, Self

import numpy as np

from fsrun.errors import InputError, unknown
from fsrun.metrics import Task
from fsrun.models.preprocess import Preprocessor
from fsrun.selection.problem import AllowedSubsets, Problem, mask_of
from fsrun.selection.registry import named
from fsrun.selection.selectors import DEFAULT_K, Ranker
from fsrun.selection.transformer import SelectorTransformer
from fsrun.targets import KINDS


class RankSelector(SelectorTransformer):
    """Keep the `k` features that a ranking puts first.

    Parameters
    ----------
    ranking : {"anova", "mutual_info", "mrmr", "lasso", "rfe", "rf_importance"}
        How the features are ranked.
    k : int
        How many features to keep. If there are fewer, all are kept.
    task : {"classification", "regression"}
        Whether `y` holds classes or numbers.
    options : dict or None
        The ranking's own parameters; for "rf_importance", the forest's.
    preprocessor : Preprocessor or None
        Prepares the rows for ranking. The default fills gaps with the mean and standardises.
    random_state : int, RandomState or None
        Seeds the rankings that draw random numbers.

    Attributes
    ----------
    support_ : array of bool
        True for each selected feature.
    order_ : array of int
        The kept features, best first.
    scores_ : array of float
        Each feature's importance.
    oob_error_ : float or None
        The forest's out-of-bag error rate, or mean squared error.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(100, 5))
    >>> y = X[:, 1] + X[:, 3] > 0  # Only two columns matter.
    >>> from fsrun import RankSelector
    >>> RankSelector("anova", k=2).fit(X, y).get_support(indices=True).tolist()
    [1, 3]
    """

    def __init__(
        self,
        ranking: str = "anova",
        k: int = DEFAULT_K,
        task: Task = "classification",
        options: dict[str, Any] | None = None,
        preprocessor: Preprocessor | None = None,
        random_state: Any = None,
    ) -> None:
        self.ranking = ranking
        self.k = k
        self.task = task
        self.options = options
        self.preprocessor = preprocessor
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rank. `groups` are kept together when the forest's out-of-bag error is estimated."""
        ranker = named(self.ranking, Ranker, "ranking")
        if self.task not in KINDS:
            raise InputError(unknown("task", self.task, KINDS))
        sample, seed = self._sample(X, y, KINDS[self.task].has_classes, groups), self._seed()
        allowed = AllowedSubsets(np.arange(self.n_features_in_))
        problem = Problem(sample, allowed, seed, self._preprocessor_for(sample, seed))
        options = {**(self.options or {}), "k": self.k.item() if isinstance(self.k, np.generic) else self.k}
        ranker.check(options, problem)
        found = ranker.select(problem, **options)
        self.order_, self.scores_, self.oob_error_ = found.features, found.importance, found.oob_error
        self.support_ = mask_of(self.order_, self.n_features_in_)
        return self
