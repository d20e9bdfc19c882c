"""The elastic net, with the same parameters for classes and numbers, so one config can serve both."""

from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.linear_model import ElasticNet, LogisticRegression

from fsrun.arrays import Array
from fsrun.models.base import Classifies, Linear, Regresses
from fsrun.private_apis import Interval


class _ElasticNet(Linear):
    """scikit-learn's `LogisticRegression` or `ElasticNet`, with L1 and L2 penalties.

    Parameters
    ----------
    alpha : float
        The penalty's weight against the mean loss. A numeric target is standardised, so it has no units.
    l1_ratio : float
        The share of the penalty that is L1.
    max_iter, tol, random_state : the solver's
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "alpha": [Interval(Real, 0, None, closed="neither")],
        "l1_ratio": [Interval(Real, 0, 1, closed="both")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "tol": [Interval(Real, 0, None, closed="left")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        alpha: float = 0.01,
        l1_ratio: float = 0.5,
        max_iter: int = 1000,
        tol: float = 1e-4,
        random_state: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state


class ElasticNetClassifier(Classifies, _ElasticNet):
    __doc__ = _ElasticNet.__doc__

    def _learn(self, X: Array, targets: Array, weights: Array) -> None:
        settings = self.get_params()
        model = LogisticRegression(C=1 / (settings.pop("alpha") * len(X)), solver="saga", **settings)
        model.fit(X, targets.argmax(axis=1), sample_weight=weights / weights.mean())
        self.coef_, self.intercept_, self.n_iter_ = model.coef_, model.intercept_, int(model.n_iter_.max())


class ElasticNetRegressor(Regresses, _ElasticNet):
    __doc__ = _ElasticNet.__doc__

    def _learn(self, X: Array, targets: Array, weights: Array) -> None:
        model = ElasticNet(**self.get_params()).fit(X, targets[:, 0], sample_weight=weights)
        self.coef_, self.intercept_, self.n_iter_ = (
            model.coef_[None],
            np.ravel(model.intercept_),
            model.n_iter_,
        )
