"""The scikit-learn selector that searches for the subset with the best cross-validated score."""

from copy import deepcopy
from numbers import Integral
from typing import Any, Self

import numpy as np
from pydantic import ValidationError
from sklearn.base import MetaEstimatorMixin, clone, is_regressor
from sklearn.compose import ColumnTransformer
from sklearn.model_selection import check_cv
from sklearn.utils import assert_all_finite, get_tags
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.validation import _check_sample_weight

from fsrun.errors import InputError, unknown
from fsrun.fitness.generic import first_step, name_columns
from fsrun.metrics import Array
from fsrun.models.preprocess import Preprocessor
from fsrun.models.registry import seeded
from fsrun.search.base import GuardedObjective, Search
from fsrun.selection import scoring
from fsrun.selection.base import Selector, mask_of, per_row, prepared_for
from fsrun.selection.problem import number_class_weights
from fsrun.selection.recipe import SearchSettings
from fsrun.selection.registry import SEARCHES, check_options
from fsrun.selection.strategies import Setting, swarm
from fsrun.splits import Cohort, Rows, k_folds


class WrapperSelector(MetaEstimatorMixin, Selector):
    """Select the features with which `estimator` scores best in cross-validation.

    The search minimises (1 - size_weight) loss + size_weight k/d, for k of d features.

    Parameters
    ----------
    estimator : classifier or regressor
        May be a pipeline. An unset `random_state` in it is seeded from the selector's.
    search : {"auto", "forward", "pso", "gwo", "hpsogwo", "de", "boa", "deboa", "random"} or Search
    evaluations : int
        How many subsets the search may ask for.
    population : int
        The size of a swarm, at least 4.
    cv : int, splitter or iterable of (train, test)
        An int means shuffled folds, stratified for a classifier, that keep `groups` together.
    scoring : str or callable
        An fsrun metric, or any scikit-learn scorer. For a regressor the default means "r2".
    size_weight : float
    max_features : int or None
    random_state : int, RandomState or None
    preprocessor : Preprocessor or None
        Fitted on each fold's training rows.
    positive : label or None
        Of two classes, the one that precision, recall and the like refer to; by default the greater.
    options : dict or None
        The search's own parameters, such as {"w": 0.9} for "pso".

    Attributes
    ----------
    support_ : array of bool
    best_score_ : float
        The chosen subset's mean score over the folds. It is optimistic: the search chose by it. If the
        metric is undefined in some fold, as with `LeaveOneOut`, it is the score of all folds' predictions.
    splits_ : list of (train, test)
        The folds.
    n_evaluations_ : int
    curve_ : list of (int, float)
        Evaluations used and the best fitness, at each improvement.
    panels_ : dict of int to (array of bool, float)
        For "auto" and "forward", the best subset found at each size, and its score.
    """

    __metadata_request__fit = {"candidates": UNUSED, "sample_weight": None}

    def __init__(
        self,
        estimator: Any,
        search: str | Search = "pso",
        evaluations: int = 1000,
        population: int = 10,
        cv: Any = 5,
        scoring: Any = "balanced_accuracy",
        size_weight: float = 0.01,
        max_features: int | None = None,
        random_state: Any = None,
        preprocessor: Preprocessor | None = None,
        positive: Any = None,
        options: dict[str, float] | None = None,
    ) -> None:
        self.estimator = estimator
        self.search = search
        self.evaluations = evaluations
        self.population = population
        self.cv = cv
        self.scoring = scoring
        self.size_weight = size_weight
        self.max_features = max_features
        self.random_state = random_state
        self.preprocessor = preprocessor
        self.positive = positive
        self.options = options

    def fit(self, X: Any, y: Any, groups: Any = None, candidates: Any = None, **params: Any) -> Self:
        """Search for the best subset.

        Parameters
        ----------
        X, y : the training rows
            `X` may hold text, if the estimator or the `preprocessor` encodes it.
        groups : array or None
            A group's rows share a fold.
        candidates : mask, column numbers, column names or None
            The features that may be chosen. A 0 or 1 for every feature is a mask.
        **params
            `sample_weight`, which counts in both fitting and scoring.
        """
        for name in params.keys() - {"sample_weight"}:
            raise TypeError(f"fit() got an unexpected keyword argument {name!r}")
        settings, classify, given = self._settings(), not is_regressor(self.estimator), X
        X, y, labels, text = self._checked(X, y, classify)
        if not get_tags(self).input_tags.allow_nan:
            assert_all_finite(X, input_name="X")
        groups, weights = per_row(X, groups), per_row(X, params.get("sample_weight"))
        seed, n_features = self._seed(), X.shape[1]
        estimator, frame = number_class_weights(seeded(clone(self.estimator), seed), labels), None
        if self.preprocessor is None and (text or isinstance(first_step(estimator), ColumnTransformer)):
            import pandas as pd

            frame = pd.DataFrame(given).rename(columns=str)
            estimator = name_columns(estimator, frame.columns)
        metric, positive = scoring.resolve(self.scoring, labels, self.positive)
        self.splits_ = self._splits(X, y, groups, classify, seed)

        def redraw(number: int) -> list[Rows]:
            if not isinstance(self.cv, Integral):
                return []
            draws = [
                self._splits(X, y, groups, classify, (seed + 1000 * n) % 2**32) for n in range(number + 1)
            ]
            *earlier, last = ({np.sort(test).tobytes() for _, test in draw} for draw in draws)
            return [] if last in earlier else draws[-1]  # With few groups, folds can only repeat.

        setting = Setting(
            estimator=estimator,
            X=X,
            y=y,
            groups=groups,
            pool=self._pool(candidates),
            splits=self.splits_,
            redraw=redraw,
            metric=metric,
            positive=positive,
            preprocessor=self.preprocessor and prepared_for(self.preprocessor, text, seed),
            search=settings,
            seed=seed,
            weights=None if weights is None else _check_sample_weight(weights, X, ensure_non_negative=True),
            frame=frame,
            text_columns=text,
        )
        if isinstance(self.search, Search):
            found = swarm(deepcopy(self.search).run, setting, GuardedObjective)
        else:
            found = SEARCHES[self.search].function(setting, **(self.options or {}))
        self.support_ = mask_of(found.features, n_features)
        sign = -1 if self.scoring in list(scoring.NEGATED) and not classify else 1
        self.best_score_, self.n_evaluations_, self.curve_ = (
            sign * found.score,
            found.evaluations,
            found.curve,
        )
        self.panels_ = {len(kept): (mask_of(kept, n_features), sign * score) for kept, score in found.panels}
        return self

    def _settings(self) -> SearchSettings:
        if isinstance(self.search, Search):
            if self.options:
                raise InputError("`options` are for the built-in searches; pass yours to the constructor")
        elif self.search in SEARCHES:
            check_options(self.search, self.options or {})
        else:
            raise InputError(unknown("search", self.search, SEARCHES))
        names = ("evaluations", "population", "size_weight", "max_features")
        try:
            return SearchSettings(**{name: getattr(self, name) for name in names})
        except ValidationError as error:
            fault = error.errors()[0]
            raise InputError(f"{fault['loc'][0]}={fault['input']!r}: {fault['msg']}") from None

    def _splits(self, X: Array, y: Array, groups: Array | None, classify: bool, seed: int) -> list[Rows]:
        if isinstance(self.cv, Integral):
            return k_folds(int(self.cv), Cohort(len(y), y if classify else None, groups), seed)
        return list(check_cv(self.cv, y, classifier=classify).split(X, y, groups))

    def _pool(self, candidates: Any) -> Array:
        features = np.arange(self.n_features_in_)
        given = features if candidates is None else np.asarray(candidates)
        if given.dtype.kind in "OU":
            names = list(getattr(self, "feature_names_in_", []))
            for name in set(given.tolist()) - set(names):
                raise InputError(unknown("candidate", name, names))
            given = np.isin(names, given)
        elif given.shape == features.shape and np.isin(given, (0, 1)).all() and candidates is not None:
            given = given.astype(bool)
        try:
            pool = np.unique(features[given])
        except IndexError:
            pool = features[:0]
        if not len(pool):
            raise InputError(
                f"candidates must pick some of the {len(features)} features, by a mask, numbers or names"
            )
        return pool

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        first = first_step(self.estimator)
        fills_gaps = self.preprocessor is not None or isinstance(first, ColumnTransformer)
        tags.input_tags.allow_nan = fills_gaps or get_tags(first).input_tags.allow_nan
        return tags
