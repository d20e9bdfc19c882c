"""The sentences of the methods that say how each model was fitted, and how it gave risks and classes."""

import json
import re
from typing import Any

from fsrun.analysis.prose.notes import settings_text
from fsrun.analysis.statistics.series import Series
from fsrun.models.calibrated import FOLDS
from fsrun.models.registry import MODELS
from fsrun.models.units import NEED_STANDARD_TARGET
from fsrun.selection.settings import ThresholdGoal

TUNED = "tuned"
# The settings that a reader needs, at their defaults. They are written out because a report must not need
# the libraries that fitted the models. A test compares them with the estimators' own.
MODEL_FACTS: dict[str, tuple[str, dict[str, Any]]] = {
    "svm": ("a support vector machine", {"kernel": "rbf", "C": 1.0, "gamma": "scale"}),
    "knn": ("k-nearest neighbours", {"n_neighbors": 5, "weights": "uniform", "p": 2}),
    "lr": ("logistic regression", {}),
    "rf": (
        "a random forest (Breiman 2001)",
        {"n_estimators": 100, "max_depth": None, "min_samples_leaf": 1, "max_features": "sqrt"},
    ),
    "mlp": (
        "a multilayer perceptron",
        {"hidden_layer_sizes": (100,), "activation": "relu", "alpha": 0.0001, "max_iter": 200},
    ),
    "fcm": ("a fuzzy c-means classifier", {"m": 2.0, "reading": "classwise"}),
    "dt": ("a decision tree", {"max_depth": None, "min_samples_leaf": 1}),
    "nb": ("Gaussian naive Bayes", {}),
    "gb": ("gradient boosting (Friedman 2001)", {"n_estimators": 100, "learning_rate": 0.1, "max_depth": 3}),
    "majority": ("a constant prediction that ignores the features", {}),
    "elastic_net": ("an elastic net (Zou and Hastie 2005)", {"alpha": 0.01, "l1_ratio": 0.5}),
    "ensemble": ("an ensemble", {"members": ("svm", "rf", "lr"), "combine": "mean"}),
    "xgboost": (
        "XGBoost (Chen and Guestrin 2016)",
        {"n_estimators": 100, "learning_rate": 0.3, "max_depth": 6, "reg_lambda": 1.0},
    ),
    "bayes_net": ("a Gaussian Bayesian network", {"max_parents": 1, "shrinkage": 0.01}),
    "cnn": ("a one-dimensional convolutional network", {"n_filters": 16, "kernel_size": 8, "alpha": 0.001}),
    "rnn": ("a recurrent network (GRU)", {"n_units": 32, "max_steps": 10, "alpha": 0.001}),
}  # fmt: skip
_FOR_NUMBERS: dict[str, dict[str, Any]] = {"svm": {"epsilon": 0.1}, "rf": {"max_features": 1.0}}
_PENALTIES = {"l2": "an L2 (ridge)", "l1": "an L1 (lasso)", "elasticnet": "an elastic-net"}


def main_settings(kind: str, has_classes: bool) -> dict[str, Any]:
    defaults = MODEL_FACTS[kind][1] if kind in MODEL_FACTS else {}
    return defaults if has_classes else defaults | _FOR_NUMBERS.get(kind, {})


def tuned_paths(series: Series, part: str) -> list[str]:
    """What is tuned within the classifier or the selector."""
    paths = (path.partition(".") for path in series.method.recipe.tune)
    return [rest for first, _, rest in paths if first == part]


def _stated(series: Series) -> dict[str, Any]:
    return series.method.recipe.classifier.params | dict.fromkeys(tuned_paths(series, "classifier"), TUNED)


def model_sentence(series: Series) -> str:
    kind, has_classes = series.method.recipe.classifier.type, series.data.kind.has_classes
    name = MODEL_FACTS[kind][0] if kind in MODEL_FACTS else MODELS[kind].label if kind in MODELS else kind
    settings = main_settings(kind, has_classes) | _stated(series)
    if kind == "lr" and has_classes:
        name, settings = _logistic(settings)
    elif kind == "lr":
        name = "least-squares linear regression with no penalty"
    text = f"The model {series.method.classifier} was {name}"
    if settings:
        text += f", with {settings_text(settings)}".replace("max_depth = null", "no limit on depth")
    if kind == "svm" and has_classes:
        text += f"; its risks came from Platt scaling (Platt 1999) over up to {FOLDS} inner folds"
    wrapped = kind in NEED_STANDARD_TARGET and not series.data.is_from_earlier_release
    if not has_classes and (wrapped or kind in ("elastic_net", "xgboost", "cnn", "rnn")):
        text += "; it learned from the standardised target, and predicted in the target's own units"
    return f"{text}."


def _logistic(stated: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """Its name with the penalty that scikit-learn applies, and the settings that the name leaves unsaid."""
    rest = dict(stated)
    strength, share = rest.pop("C", 1.0), rest.get("l1_ratio") or 0
    penalty = rest.pop("penalty", {0: "l2", 1: "l1", TUNED: TUNED}.get(share, "elasticnet"))
    if penalty is None or strength in (None, float("inf")):  # A store writes infinity as null.
        return "logistic regression with no penalty", rest
    size = "was tuned" if strength == TUNED else f"was fixed at {strength:g}"
    kind = _PENALTIES.get(penalty, "a tuned")
    return f"logistic regression with {kind} penalty, whose inverse strength C {size}", rest


def rebalanced(series: Series) -> bool:
    recipe = series.method.recipe
    weighted = re.search(r'class_weight": (?!null)', json.dumps(_stated(series)))
    return series.data.kind.has_classes and (recipe.preprocess.balance != "none" or bool(weighted))


def correction_text(series: Series) -> str:
    if not rebalanced(series) or not series.mean("auc") >= 0:
        return ""
    if series.data.is_from_earlier_release:
        return "risks were not corrected for the balancing, so they overstate the share of a rare class"
    return (
        "risks were corrected for the balancing by a logistic recalibration on held-out inner folds of the "
        "training rows, with a slope of at most 1, so that their mean was the real share of each class"
    )


def threshold_text(series: Series) -> str:
    data, recipe = series.data, series.method.recipe
    rule = recipe.threshold
    if not data.classes or (rule is None and data.positive is None):
        return ""
    if data.positive is None:
        return "the predicted class had the highest risk relative to its share of the training rows"
    start = "the positive class was predicted"
    if isinstance(rule, float):
        return f"{start} at a risk of {rule:g} or more"
    if rule is None:
        if recipe.classifier.type == "svm":
            return f"{start} by the sign of the decision function, with no tuned threshold"
        if recipe.classifier.type not in MODELS or recipe.classifier.params.get("combine") == "vote":
            return f"{start} by the model's own rule, with no tuned threshold"
        return f"{start} at {'an uncorrected' if rebalanced(series) else 'a'} risk above 0.5"
    folds = f"in {recipe.search.folds} inner folds of each training set"
    if not isinstance(rule, ThresholdGoal):
        return f"{start} from the risk threshold that maximised Youden's index (Youden 1950) {folds}"
    ((goal, level),) = rule.model_dump(exclude_none=True).items()
    return (
        f"{start} from the risk threshold that reached a {goal} of {100 * level:g}% {folds}, "
        "with the features selected again in each fold"
    )
