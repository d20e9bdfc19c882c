"""The scikit-learn selector that searches for the subset with the best cross-validated score."""

from copy import deepcopy
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import MetaEstimatorMixin, clone, is_regressor
from sklearn.compose import ColumnTransformer
from sklearn.model_selection import check_cv
from sklearn.utils import assert_all_finite, get_tags
from sklearn.utils.metadata_routing import UNUSED

from fsrun.arrays import Array
from fsrun.errors import InputError, unknown
from fsrun.fitness.generic import first_step, name_columns
from fsrun.imports import is_import_path
from fsrun.models.preprocess import Preprocessor
from fsrun.models.registry import seeded
from fsrun.schemas import validated
from fsrun.search.base import Search
from fsrun.selection import scoring
from fsrun.selection.forced import with_forced
from fsrun.selection.plugins import UsersSwarm, library_search, plugin
from fsrun.selection.problem import AllowedSubsets, Problem, mask_of
from fsrun.selection.registry import named
from fsrun.selection.sample import Sample, number_class_weights
from fsrun.selection.selectors import SearchSelector, Selector
from fsrun.selection.settings import SearchSettings
from fsrun.selection.transformer import SelectorTransformer
from fsrun.targets import gives_scores


class WrapperSelector(MetaEstimatorMixin, SelectorTransformer):
    """Select the features with which `estimator` scores best in cross-validation.

    The search minimises (1 - size_weight) loss + size_weight k/d, for k of d features.

    Parameters
    ----------
    estimator : classifier or regressor
        May be a pipeline. An unset `random_state` in it is seeded from the selector's.
    search : str, Search, or an optimiser of niapy or mealpy
        The search that proposes subsets. The built-in ones are "auto", "forward", "pso", "gwo", "hpsogwo",
        "de", "boa", "deboa", "ga", "woa", "hho", "ssa" and "random". Give a library's optimiser as an
        import path, a class or an instance. An instance keeps its own population size.
    evaluations : int
        How many subsets the search may ask for.
    population : int
        The size of a swarm, at least 4.
    cv : int, splitter or iterable of (train, test)
        An int means shuffled folds, stratified for a classifier, that keep `groups` together.
    scoring : str, callable or None
        An fsrun metric, or any scikit-learn scorer. None means "auc" for a classifier, or
        "balanced_accuracy" if it gives only labels, and "r2" for a regressor.
    size_weight : float
        How strongly a small subset is preferred, from 0 up to but not including 1.
    max_features : int or None
        The largest number of features to keep. None sets no limit.
    random_state : int, RandomState or None
        Seeds the search and the folds. Pass an int to get the same result each time.
    preprocessor : Preprocessor or None
        Fills gaps, scales and encodes the features. It is fitted on each fold's training rows.
    positive : label or None
        Of two classes, the one that precision, recall and the like refer to; by default the greater.
    options : dict or None
        The search's own parameters, such as {"w": 0.9} for "pso", or {"transfer": "v2"}.
    kernels : bool
        False scores every subset with `estimator` itself, never with fsrun's compiled code.
    always : mask, column numbers, column names or None
        Features that are in every subset, and may be the whole of it. `max_features` counts them.

    Attributes
    ----------
    support_ : array of bool
        True for each selected feature.
    best_score_ : float
        The chosen subset's mean score over the folds. It is optimistic: the search chose by it. If the
        metric is undefined in some fold, as with `LeaveOneOut`, it is the score of all folds' predictions.
    splits_ : list of (train, test)
        The folds.
    n_evaluations_ : int
        How many subsets the search asked for.
    curve_ : list of (int, float)
        Evaluations used and the best fitness, at each improvement.
    panels_ : dict of int to (array of bool, float)
        For "auto" and "forward", the best subset found at each size, and its score.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(100, 5))
    >>> y = X[:, 1] + X[:, 3] > 0  # Only two columns matter.
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from fsrun import WrapperSelector
    >>> selector = WrapperSelector(GaussianNB(), search="forward", max_features=2, random_state=0)
    >>> selector.fit(X, y).get_support(indices=True).tolist()
    [1, 3]
    """

    __metadata_request__fit = {"candidates": UNUSED, "sample_weight": None}

    def __init__(
        self,
        estimator: Any,
        search: Any = "pso",
        evaluations: int = 1000,
        population: int = 10,
        cv: Any = 5,
        scoring: Any = None,
        size_weight: float = 0.01,
        max_features: int | None = None,
        random_state: Any = None,
        preprocessor: Preprocessor | None = None,
        positive: Any = None,
        options: dict[str, Any] | None = None,
        kernels: bool = True,
        always: Any = None,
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
        self.kernels = kernels
        self.always = always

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
        sample = self._sample(X, y, not is_regressor(self.estimator), groups, params.get("sample_weight"))
        if not get_tags(self).input_tags.allow_nan:
            assert_all_finite(sample.X, input_name="X")
        selector, problem, options = (
            self._selector(),
            self._problem(sample, X, candidates),
            self.options or {},
        )
        selector.check(options, problem)
        found = with_forced(selector, problem, lambda posed: selector.select(posed, **options))
        assert found.score is not None
        sign = -1 if self.scoring in list(scoring.NEGATED) and not sample.kind.has_classes else 1
        self.support_, self.splits_ = mask_of(found.features, self.n_features_in_), problem.splits()
        self.best_score_, self.n_evaluations_, self.curve_ = (
            sign * found.score,
            found.evaluations,
            found.curve,
        )
        self.panels_ = {
            len(kept): (mask_of(kept, self.n_features_in_), sign * score) for kept, score in found.panels
        }
        return self

    def _selector(self) -> Selector:
        if optimiser := library_search(self.search):
            return optimiser
        if isinstance(self.search, str) and is_import_path(self.search):
            if not (selector := plugin(self.search)).is_search:
                raise InputError(f"{self.search!r} is a selector, not a search")
            return selector
        if not isinstance(self.search, Search):
            return named(self.search, SearchSelector, "search")
        if self.options:
            raise InputError("`options` are for the built-in searches; pass yours to the constructor")
        return UsersSwarm(type(self.search).__name__, "", deepcopy(self.search).run)

    def _problem(self, sample: Sample, table: Any, candidates: Any) -> Problem:
        seed, splits, frame = self._seed(), None, None
        names = ("evaluations", "population", "size_weight", "max_features", "kernels")
        settings = {name: getattr(self, name) for name in names}
        if isinstance(self.cv, Integral):
            settings["folds"] = self.cv
        else:
            splitter = check_cv(self.cv, sample.y, classifier=sample.kind.has_classes)
            splits = list(splitter.split(sample.X, sample.y, sample.groups))
        budget = validated(SearchSettings, settings)
        estimator = number_class_weights(seeded(clone(self.estimator), seed), sample.kind)
        if self.preprocessor is None and (
            sample.categorical or isinstance(first_step(estimator), ColumnTransformer)
        ):
            import pandas as pd

            frame = pd.DataFrame(table).rename(columns=str)
            estimator = name_columns(estimator, frame.columns)
        labels_only = self.scoring is None and sample.kind.has_classes and not gives_scores(estimator)
        metric, kind = scoring.resolve(
            "balanced_accuracy" if labels_only else self.scoring, sample.kind, self.positive
        )
        has_forced = self.always is not None and np.size(self.always)
        always = self._columns(np.atleast_1d(self.always), "always", "feature") if has_forced else ()
        pool = self._columns(candidates, "candidates", "candidate")
        allowed = AllowedSubsets.among(pool, budget.max_features, always)
        preprocessor = self._preprocessor_for(sample, seed)
        return Problem(
            replace(sample, kind=kind), allowed, seed, preprocessor, estimator, metric, budget, splits, frame
        )

    def _columns(self, candidates: Any, parameter: str, noun: str) -> Array:
        features = np.arange(self.n_features_in_)
        given = features if candidates is None else np.asarray(candidates)
        if given.dtype.kind in "OU":
            names = list(getattr(self, "feature_names_in_", []))
            for name in set(given.tolist()) - set(names):
                raise InputError(unknown(noun, name, names))
            given = np.isin(names, given)
        elif given.shape == features.shape and np.isin(given, (0, 1)).all() and candidates is not None:
            given = given.astype(bool)
        try:
            pool = np.unique(features[given])
        except IndexError:
            pool = features[:0]
        if not len(pool):
            raise InputError(
                f"{parameter} must pick some of the {len(features)} features, by a mask, numbers or names"
            )
        return pool

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        first = first_step(self.estimator)
        fills_gaps = self.preprocessor is not None or isinstance(first, ColumnTransformer)
        tags.input_tags.allow_nan = fills_gaps or get_tags(first).input_tags.allow_nan
        return tags
