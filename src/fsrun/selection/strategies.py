"""Join a search to the cross-validated score of subsets."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.base import clone, is_regressor

from fsrun.fitness import CrossValidation
from fsrun.metrics import Array, Outcome
from fsrun.models.preprocess import Preprocessor
from fsrun.search.forward import forward
from fsrun.search.objective import Objective
from fsrun.selection.rankers import Request, anova
from fsrun.selection.recipe import SearchSettings
from fsrun.splits import Rows

FORWARD_STEPS = 20  # `forward` narrows wide data until the budget pays for this many steps.


class Scorer:
    """Cross-validated scores of masks over a pool of the features."""

    def __init__(self, setting: "Setting", pool: Array, splits: list[Rows]) -> None:
        X, preprocessor = setting.X, setting.preprocessor
        frame = None if setting.frame is None else setting.frame.iloc[:, pool]
        self._pool = None
        if len(pool) < X.shape[1] and preprocessor is not None and preprocessor.mixes_columns:
            self._pool, self._width = pool, X.shape[1]
        elif len(pool) < X.shape[1]:
            X = X[:, pool]
            if preprocessor is not None:
                categorical = np.flatnonzero(np.isin(pool, preprocessor.categorical)).tolist()
                preprocessor = clone(preprocessor).set_params(categorical=categorical)
        self.folds = CrossValidation(
            setting.estimator,
            X,
            setting.y,
            splits,
            setting.metric,
            preprocessor=preprocessor,
            positive=setting.positive,
            groups=setting.groups,
            weights=setting.weights,
            frame=frame,
        )

    def losses(self, masks: Array, limits: Array | None = None) -> Array:
        return self.folds.losses(self._widened(masks), limits)

    def score(self, mask: Array) -> float:
        return float(self.folds.fold_scores(self._widened(mask)).mean())

    def outcomes(self, mask: Array) -> list[Outcome]:
        return self.folds.outcomes(self._widened(mask))

    def _widened(self, masks: Array) -> Array:
        if self._pool is None:
            return masks
        wide = np.zeros((*masks.shape[:-1], self._width), dtype=bool)
        wide[..., self._pool] = masks
        return wide


@dataclass(frozen=True)
class Found:
    """A search's result. Features are column numbers of the whole table."""

    features: Array
    score: float
    evaluations: int
    curve: list[tuple[int, float]]
    panels: list[tuple[Array, float]] = field(default_factory=list)  # Best features and score, by size.


@dataclass(frozen=True)
class Setting:
    """Everything that a search is given."""

    estimator: Any
    X: Array
    y: Array
    groups: Array | None
    pool: Array  # The features that may be chosen, ascending.
    splits: list[Rows]
    redraw: Callable[[int], list[Rows]]  # Other folds, by number; none if they are fixed or would repeat.
    metric: Any
    positive: int | None
    preprocessor: Preprocessor | None
    search: SearchSettings
    seed: int
    weights: Array | None = None
    frame: Any = None  # The table as given, for an estimator that encodes its own columns.
    text_columns: tuple[int, ...] = ()  # X holds their levels' numbers.

    def objective(self, scorer: Scorer, n_features: int, kind: type[Objective] = Objective) -> Objective:
        search = self.search
        return kind(
            scorer.losses,
            n_features,
            search.evaluations,
            search.size_weight,
            search.max_features,
            len(self.pool),
        )

    def request(self, rows: Array | slice = slice(None), depth: int = 0) -> Request:
        """The pool's prepared columns, for a ranker."""
        preprocessor = clone(self.preprocessor or Preprocessor(categorical=self.text_columns))
        prepared = preprocessor.prepare(self.X[rows], self.y[rows])
        prepared = prepared.restricted_to(np.isin(np.arange(self.X.shape[1]), self.pool))
        return Request(prepared, not is_regressor(self.estimator), self.seed, depth)


def _best_of(objective: Objective, scorer: Scorer, pool: Array, path: list[Array]) -> Found:
    best = objective.best_mask
    if not best.any():
        raise ValueError("the search found no subset with a finite score")
    panels = [(pool[mask], scorer.score(mask)) for mask in path]
    return Found(pool[best], scorer.score(best), objective.used, objective.curve, panels)


def swarm(
    search: Callable[..., None], setting: Setting, kind: type[Objective] = Objective, /, **options: float
) -> Found:
    scorer = Scorer(setting, setting.pool, setting.splits)
    objective = setting.objective(scorer, len(setting.pool), kind)
    search(objective, setting.search.population, np.random.default_rng(setting.seed), **options)
    return _best_of(objective, scorer, setting.pool, [])


def forward_selection(setting: Setting) -> Found:
    """Forward selection, among the features with the highest F statistic if the budget cannot cover all."""
    pool = setting.pool
    steps = min(setting.search.max_features or FORWARD_STEPS, int((2 * setting.search.evaluations) ** 0.5))
    affordable = (setting.search.evaluations + steps * (steps - 1) // 2) // steps
    if affordable < len(pool):
        request = setting.request()
        pool = np.sort(pool[anova(request).of_features(request.rows.owners).order[:affordable]])
    scorer = Scorer(setting, pool, setting.splits)
    objective = setting.objective(scorer, len(pool))
    return _best_of(objective, scorer, pool, forward(objective))
