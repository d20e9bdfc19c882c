"""The settings of one method, from raw columns to predictions."""

from collections.abc import Iterator
from itertools import product
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, JsonValue

from fsrun.errors import InputError
from fsrun.models.preprocess import Balance, Binning, Missing, Scale
from fsrun.models.transforms import Transform
from fsrun.schemas import Frozen, validated

MOST_EVALUATIONS = 10_000_000


class PreprocessSettings(Frozen):
    transform: Transform = "none"
    rarefy: Annotated[int, Field(ge=1)] | None = None
    min_variance: float = Field(0, ge=0)
    min_prevalence: float = Field(0, ge=0, le=1)
    max_missing: float = Field(1, ge=0, le=1)
    missing: Missing = "auto"
    indicator: bool = False
    scale: Scale = "standard"
    bins: Annotated[int, Field(ge=2, le=1000)] | None = None
    binning: Binning = "quantile"
    balance: Balance = "none"
    fit_on: Literal["training_rows", "all_rows"] = "training_rows"


class SearchSettings(Frozen):
    evaluations: int = Field(1000, ge=1, le=MOST_EVALUATIONS)
    population: int = Field(10, ge=4, le=1000)
    iterations: Annotated[int, Field(ge=1)] | None = None  # If the budget was written that way.
    folds: int = Field(5, ge=2, le=1000)
    holdout: Annotated[float, Field(gt=0, lt=1)] | None = None  # A share of rows, in place of `folds`.
    metric: str | None = None  # None is the task's default.
    size_weight: float = Field(0.01, ge=0, lt=1)
    max_features: Annotated[int, Field(ge=1)] | None = None
    kernels: bool = True  # False fits every subset with the estimator itself.

    def with_iterations(self, iterations: int | None) -> "SearchSettings":
        """The settings with a budget of `population` times `iterations`, if those are given."""
        evaluations = self.population * iterations if iterations else self.evaluations
        if evaluations > MOST_EVALUATIONS:
            raise InputError(f"`population` times `iterations` is over {MOST_EVALUATIONS:,}, the limit")
        return self.model_copy(update={"evaluations": evaluations, "iterations": iterations})


class SelectorSettings(Frozen):
    type: str
    params: dict[str, JsonValue] = {}
    after: "SelectorSettings | None" = None

    @property
    def stages(self) -> list["SelectorSettings"]:
        """This selector and those that it runs after, in the order that they run."""
        return [*(self.after.stages if self.after else []), self]


class ClassifierSettings(Frozen):
    type: str
    params: dict[str, JsonValue] = {}
    search_params: dict[str, JsonValue] = {}  # Override `params` during the search only.
    test_panels: bool = True  # False saves fitting the model again for the best subset of each size.

    @property
    def while_searching(self) -> dict[str, Any]:
        return self.params | self.search_params


class ThresholdGoal(Frozen):
    sensitivity: Annotated[float, Field(gt=0, le=1)] | None = None
    specificity: Annotated[float, Field(gt=0, le=1)] | None = None


def _threshold(value: Any) -> Any:
    goals = value.model_dump() if isinstance(value, ThresholdGoal) else value
    if isinstance(goals, dict):
        goal = validated(ThresholdGoal, goals)
        if (goal.sensitivity is None) != (goal.specificity is None):
            return goal
    elif value is None or value == "youden" or (isinstance(value, float) and 0 < value < 1):
        return value
    raise ValueError("write a probability such as 0.2, or `youden`, or a goal such as {sensitivity: 0.9}")


Threshold = Annotated[float | Literal["youden"] | ThresholdGoal | None, BeforeValidator(_threshold)]


class Recipe(Frozen):
    selector: SelectorSettings
    classifier: ClassifierSettings
    preprocess: PreprocessSettings = PreprocessSettings()
    search: SearchSettings = SearchSettings()
    tune: dict[str, list[Any]] = {}
    threshold: Threshold = None  # None leaves the labels to the classifier.

    @property
    def learns_threshold(self) -> bool:
        return not isinstance(self.threshold, float | None)

    def candidates(self) -> Iterator[dict[str, Any]]:
        """Each combination of the values under `tune`. With nothing to tune, one empty combination."""
        return (dict(zip(self.tune, values, strict=True)) for values in product(*self.tune.values()))

    def tuned(self, values: dict[str, Any]) -> "Recipe":
        """The recipe with values set at paths like `classifier.C` or `selector.after.k`."""
        settings = self.model_dump(exclude={"tune"})
        for path, value in values.items():
            part, _, name = path.partition(".")
            target = settings[part]
            while name.startswith("after.") and target.get("after"):
                target, name = target["after"], name.removeprefix("after.")
            target.get("params", target)[name] = value
        return Recipe.model_validate(settings)


NO_FEATURES = ClassifierSettings(type="majority")  # An empty selection predicts the same for every row.
