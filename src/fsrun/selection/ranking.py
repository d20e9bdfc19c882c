"""Keep the top k features of a ranking."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.utils import check_scalar

from fsrun.errors import InputError, unknown
from fsrun.metrics import METRICS, Array, Task
from fsrun.models.preprocess import Preprocessor
from fsrun.models.training import Training
from fsrun.selection.base import Selector, mask_of, per_row, prepared_for
from fsrun.selection.rankers import Ranking, Request
from fsrun.selection.registry import DEFAULT_K, RANKERS, check_options


def rank(
    name: str, options: dict[str, Any], rows: Training, pool: Array, classify: bool, seed: int, depth: int
) -> Ranking:
    """Rank the features in the mask `pool`, at least `depth` deep. Results count from 0 within the pool."""
    rows = rows.restricted_to(pool)
    spare_columns = len(rows.owners) - int(pool.sum())
    request = Request(rows, classify, seed, depth + spare_columns)
    return RANKERS[name].function(request, **options).of_features(rows.owners)


class RankSelector(Selector):
    """Keep the `k` features that a ranking puts first.

    Parameters
    ----------
    ranking : {"anova", "mutual_info", "mrmr", "lasso", "rfe", "rf_importance"}
    k : int
        With fewer features than this, all are kept.
    task : {"classification", "regression"}
    options : dict or None
        The ranking's own parameters; for "rf_importance", the forest's.
    preprocessor : Preprocessor or None
        Prepares the rows for ranking. The default fills gaps with the mean and standardises.
    random_state : int, RandomState or None

    Attributes
    ----------
    order_ : array of int
        The kept features, best first.
    scores_ : array of float
        Each feature's importance.
    oob_error_ : float or None
        The forest's out-of-bag error rate, or mean squared error.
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
        if self.ranking not in RANKERS:
            raise InputError(unknown("ranking", self.ranking, RANKERS))
        if self.task not in METRICS:
            raise InputError(unknown("task", self.task, METRICS))
        check_scalar(self.k, "k", Integral, min_val=1)
        check_options(self.ranking, self.options or {})
        classify = self.task == "classification"
        X, y, _, text = self._checked(X, y, classify)
        seed = self._seed()
        rows = prepared_for(self.preprocessor or Preprocessor(), text, seed).prepare(X, y, per_row(X, groups))
        everything = np.ones(X.shape[1], dtype=bool)
        found = rank(self.ranking, self.options or {}, rows, everything, classify, seed, self.k)
        self.order_, self.scores_, self.oob_error_ = found.order[: self.k], found.importance, found.oob_error
        self.support_ = mask_of(self.order_, X.shape[1])
        return self
