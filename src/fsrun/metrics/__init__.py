"""Scores of predictions."""

from fsrun.metrics.catalogue import ALIASES, METRICS, get_metric, metric_names
from fsrun.metrics.metric import Metric, Task, too_alike
from fsrun.metrics.outcome import Outcome

__all__ = ["ALIASES", "METRICS", "Metric", "Outcome", "Task", "get_metric", "metric_names", "too_alike"]
