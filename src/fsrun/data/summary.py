"""The description of a data set that is stored with a run, so that reports need no data."""

from typing import Literal

from pydantic import BaseModel

from fsrun.metrics import Task


class FeatureSummary(BaseModel):
    name: str
    kind: Literal["numeric", "categorical"]
    missing: int
    minimum: float | None = None  # The range is withheld for restricted data.
    maximum: float | None = None
    mean: float | None = None
    levels: list[str] = []


class DataSummary(BaseModel):
    name: str
    target: str
    task: Task
    n_rows: int
    n_external: int = 0
    n_groups: int | None = None
    features: list[FeatureSummary]
    classes: list[str] = []
    class_counts: list[int] = []  # Empty when classes come from cutting a numeric target.
    positive: int | None = None
    notes: list[str] = []
    credit: str = ""
    restricted: bool = False
