"""What the store holds. These models are its format: docs/store.md describes them."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from fsrun.config.experiment import Experiment
from fsrun.data.summary import DataSummary
from fsrun.metrics import Outcome


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_inf_nan="constants")


class Predictions(Stored):
    predicted: list[float]  # Class numbers, or values in regression.
    scores: list[list[float]] | None = None  # Rows x classes, probabilities.


class Panel(Stored):
    """The best subset that a selector found at one size."""

    features: list[int]
    search_score: float
    test: Predictions | None = None  # None with `test_panels: false`.


class Record(Stored):
    """One finished cell. Features are column numbers, so that renaming a column refits nothing."""

    features: list[int]
    params: dict[str, Any] = {}  # Tuned values.
    n_train: int  # Training rows really used.
    n_dropped: int | None = None  # By `missing: drop`. Where this is None, `n_train` includes them.
    train_counts: list[int] = []  # The rows used, by class.
    rows: list[int]  # Test row numbers.
    groups: list[int] | None = None  # The test rows' groups.
    truth: list[float]
    test: Predictions
    threshold: float | None = None  # Where a numeric target was cut.
    decision_threshold: float | None = None  # The risk from which the positive class was predicted.
    evaluations: int = 0
    search_score: float | None = None  # The subset's mean score over the inner folds.
    curve: list[tuple[int, float]] = []  # Evaluations used and the best fitness, at each improvement.
    panels: list[Panel] = []
    ranking: list[float] = []  # A ranker's importance of each of `features`.
    oob_error: float | None = None  # The ranking forest's.
    members: dict[str, Predictions] = {}  # An ensemble's.
    member_gaps: dict[str, float] = {}  # Each member's mean distance from the ensemble's answer.
    member_widths: list[float] = []  # For each test row, the width of the members' interval.
    importance: list[float] = []  # Of each of `features`, averaged over an ensemble's members.
    select_seconds: float  # Tuning included.
    fit_seconds: float
    panel_seconds: float = 0.0
    warnings: dict[str, int] = {}
    versions: dict[str, str] = {}

    def outcome(self, data: DataSummary, predictions: Predictions | None = None) -> Outcome:
        """The cell's own predictions, or a member's or panel's, ready for a metric."""
        made = predictions or self.test
        return data.kind.outcome(self.truth, made.predicted, made.scores)


class FeatureFacts(Stored):
    """How one feature relates, on its own, to the target and to the features that were left out."""

    column: int
    strength: float  # The size of its rank correlation with the target.
    direction: int  # 1 or -1, as it rises or falls with the target or with `towards`. 0 if that is unclear.
    towards: int | None = None  # A class number.
    level: int | None = None  # For a category, the level that `direction` is about.
    by_gaps: bool = False  # The direction is that of being missing, which says more than the values.
    substitutes: list[tuple[int, float]] = []  # Columns and their rank correlations with this one.


class FinalFit(Stored):
    """A method fitted on all rows, as `fsrun fit` saves it."""

    features: list[FeatureFacts]
    false_share: float | None = None  # The estimated share of false features, if the selector has one.
    params: dict[str, Any] = {}
    decision_threshold: float | None = None


class Cell(Stored):
    """A place in a run's grid. Two cells with the same settings share a key and a record."""

    key: str
    dataset: int  # Position in `Run.datasets`.
    method: int  # Position in `Experiment.methods`.
    split: str
    repeat: int
    fold: int
    permutation: int = 0  # Above 0, the target was shuffled.


class Run(Stored):
    experiment: Experiment
    datasets: list[DataSummary]
