"""XGBoost, with any class labels, checked parameter names and a fitted state of plain arrays."""

from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
import xgboost
from sklearn.utils import check_random_state

from fsrun.arrays import Array
from fsrun.models.base import Classifies, Learner, Regresses
from fsrun.private_apis import Interval

_AMOUNT = [Interval(Real, 0, None, closed="left")]
_SHARE = [Interval(Real, 0, 1, closed="right")]


class _Boosted(Learner):
    """Boosted trees on one thread. The parameters and their defaults are XGBoost's own.

    Attributes
    ----------
    booster_ : array of bytes, the model in XGBoost's format
    feature_importances_ : each column's share of the total gain
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_estimators": [Interval(Integral, 1, None, closed="left")],
        "max_depth": [Interval(Integral, 1, None, closed="left")],
        "max_bin": [Interval(Integral, 2, None, closed="left")],
        "random_state": ["random_state"],
        **dict.fromkeys(["learning_rate", "subsample", "colsample_bytree"], _SHARE),
        **dict.fromkeys(["min_child_weight", "gamma", "reg_alpha", "reg_lambda"], _AMOUNT),
    }

    def __init__(
        self,
        n_estimators: int = 100,
        learning_rate: float = 0.3,
        max_depth: int = 6,
        min_child_weight: float = 1.0,
        gamma: float = 0.0,
        subsample: float = 1.0,
        colsample_bytree: float = 1.0,
        reg_alpha: float = 0.0,
        reg_lambda: float = 1.0,
        max_bin: int = 256,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.min_child_weight = min_child_weight
        self.gamma = gamma
        self.subsample = subsample
        self.colsample_bytree = colsample_bytree
        self.reg_alpha = reg_alpha
        self.reg_lambda = reg_lambda
        self.max_bin = max_bin
        self.random_state = random_state

    def _boost(self, X: Array, y: Array, weights: Array, **goal: Any) -> None:
        settings = self.get_params() | goal | {"nthread": 1}
        rounds = settings.pop("n_estimators")
        if not isinstance(self.random_state, Integral):
            settings["random_state"] = check_random_state(self.random_state).randint(2**31 - 1)
        booster = xgboost.train(settings, xgboost.DMatrix(X, y, weight=weights, nthread=1), rounds)
        self.booster_ = np.frombuffer(booster.save_raw(), dtype=np.uint8)
        by_name = booster.get_score(importance_type="total_gain")
        gains = np.array([by_name.get(f"f{column}", 0.0) for column in range(X.shape[1])])
        self.feature_importances_ = gains / (gains.sum() or 1.0)

    def _outputs(self, X: Array) -> Array:
        booster = xgboost.Booster({"nthread": 1}, model_file=bytearray(self.booster_))
        return booster.inplace_predict(X, predict_type="margin").reshape(len(X), -1)


class XGBoostClassifier(Classifies, _Boosted):
    __doc__ = _Boosted.__doc__

    def _learn(self, X: Array, targets: Array, weights: Array) -> None:
        if targets.shape[1] == 2:
            self._boost(X, targets[:, 1], weights, objective="binary:logistic")
        else:
            self._boost(
                X, targets.argmax(axis=1), weights, objective="multi:softprob", num_class=targets.shape[1]
            )


class XGBoostRegressor(Regresses, _Boosted):
    __doc__ = _Boosted.__doc__

    def _learn(self, X: Array, targets: Array, weights: Array) -> None:
        self._boost(X, targets[:, 0], weights, objective="reg:squarederror")
