"""The scikit-learn selector that searches for the subset with the best cross-validated score."""

from copy import deepcopy
from numbers import Integral
from typing import Any, Self

import numpy as np
from pydantic import ValidationError
from sklearn.base import MetaEstimatorMixin, clone, is_regressor
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.model_selection import check_cv
from sklearn.utils import assert_all_finite, check_consistent_length, get_tags
from sklearn.utils.metadata_routing import UNUSED

from fsrun.errors import InputError, unknown
from fsrun.metrics import METRIC_NAMES, Array, get_metric
from fsrun.models.preprocess import Preprocessor
from fsrun.models.registry import seeded
from fsrun.search.base import GuardedObjective, Search
from fsrun.selection.base import Selector, mask_of
from fsrun.selection.problem import number_class_weights
from fsrun.selection.recipe import SearchSettings
from fsrun.selection.registry import SEARCHES, check_options
from fsrun.selection.strategies import Setting, swarm
from fsrun.splits import Cohort, Rows, k_folds

# scikit-learn's names for our own metrics, which can stop early and use the compiled kernels.
_MACRO_SCORERS = {"f1_macro": "f1", "precision_macro": "precision", "recall_macro": "recall"}
_SAME_SCORERS = {"roc_auc": "auc", "matthews_corrcoef": "mcc", **_MACRO_SCORERS}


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
        The chosen subset's mean score over the folds. It is optimistic: the search chose by it.
    n_evaluations_ : int
    curve_ : list of (int, float)
        Evaluations used and the best fitness, at each improvement.
    panels_ : dict of int to (array of bool, float)
        For "auto" and "forward", the best subset found at each size, and its score.
    """

    __metadata_request__fit = {"candidates": UNUSED}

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

    def fit(self, X: Any, y: Any, groups: Any = None, candidates: Any = None) -> Self:
        """Search. A group's rows share a fold; `candidates` masks the features that may be chosen."""
        settings = self._settings()
        classify = not is_regressor(self.estimator)
        X, y, labels = self._checked(X, y, classify)
        if not get_tags(self).input_tags.allow_nan:
            assert_all_finite(X, input_name="X")
        if groups is not None:
            check_consistent_length(X, groups)
            groups = np.asarray(groups)
        seed, n_features = self._seed(), X.shape[1]
        setting = Setting(
            estimator=number_class_weights(seeded(clone(self.estimator), seed), labels),
            X=X,
            y=y,
            groups=groups,
            pool=np.arange(n_features) if candidates is None else np.arange(n_features)[candidates],
            splits=self._splits(X, y, groups, classify, seed),
            redraw=lambda draw: (
                self._splits(X, y, groups, classify, (seed + 1000 * draw) % 2**32)
                if isinstance(self.cv, Integral)
                else []
            ),
            metric=self._metric(labels),
            positive=self._positive(labels),
            preprocessor=self.preprocessor,
            search=settings,
            seed=seed,
        )
        if isinstance(self.search, Search):
            found = swarm(deepcopy(self.search).run, setting, GuardedObjective)
        else:
            found = SEARCHES[self.search].function(setting, **(self.options or {}))
        self.support_ = mask_of(found.features, n_features)
        self.best_score_, self.n_evaluations_, self.curve_ = found.score, found.evaluations, found.curve
        self.panels_ = {len(kept): (mask_of(kept, n_features), score) for kept, score in found.panels}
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

    def _metric(self, labels: Array) -> Any:
        if callable(self.scoring):
            return _OnLabels(self.scoring, labels) if len(labels) else self.scoring
        name = _SAME_SCORERS.get(self.scoring, self.scoring)
        if name is None or name in METRIC_NAMES:
            if len(labels):
                return get_metric(name, "classification")
            return get_metric(None if name == "balanced_accuracy" else name, "regression")
        if name not in get_scorer_names():
            raise InputError(unknown("scoring", name, [*METRIC_NAMES, *get_scorer_names()]))
        return get_scorer(name)

    def _positive(self, labels: Array) -> int | None:
        if len(labels) != 2 or self.scoring in _MACRO_SCORERS:
            return None
        if self.positive is not None and self.positive not in labels.tolist():
            raise InputError(unknown("positive class", self.positive, labels.tolist()))
        return 1 if self.positive is None else labels.tolist().index(self.positive)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        first = self.estimator.steps[0][1] if hasattr(self.estimator, "steps") else self.estimator
        tags.input_tags.allow_nan = self.preprocessor is not None or get_tags(first).input_tags.allow_nan
        return tags


class _OnLabels:
    """A user's scorer speaks of their labels, as in `pos_label="benign"`, but folds hold class numbers."""

    def __init__(self, scorer: Any, labels: Array) -> None:
        self._scorer, self._labels = scorer, labels

    def __call__(self, estimator: Any, X: Array, y: Array) -> float:
        return self._scorer(_Labelled(estimator, self._labels), X, self._labels[y])


class _Labelled:
    def __init__(self, estimator: Any, labels: Array) -> None:
        self._estimator, self._labels = estimator, labels
        self.classes_ = labels[estimator.classes_]

    def predict(self, X: Array) -> Array:
        return self._labels[self._estimator.predict(X)]

    def score(self, X: Array, y: Array) -> float:
        return self._estimator.score(X, self._labels.searchsorted(y))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._estimator, name)
