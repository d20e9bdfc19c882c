"""For each data set: the method to use, its features, and its expected score on new rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fsrun.analysis.statistics.best import Pick, pick_method
from fsrun.analysis.statistics.comparisons import main_metric
from fsrun.analysis.statistics.risks import Pool
from fsrun.analysis.statistics.series import Series, fullest_split, group_by
from fsrun.metrics import Metric
from fsrun.models.registry import MODELS
from fsrun.runner.records import FeatureFacts, FinalFit

MOST_CANDIDATES = 200  # Methods that score below so many others are hardly ever picked in a draw.
NONLINEAR_COMPLEXITY = 2  # A feature counts so many times in a model that is no equation.


@dataclass(frozen=True)
class Answer:
    series: Series  # The chosen method, on the split that chose it.
    best: Series  # The method with the best score there.
    n_candidates: int
    metric: Metric
    choice: Pick
    tested: Series  # The chosen method on a separate test file if there is one, or else `series`.
    estimate: Pick  # From `tested`.
    finals: Mapping[str, FinalFit]

    @property
    def final(self) -> FinalFit | None:
        """The method fitted on all rows. A store that an earlier release wrote lacks it."""
        return self.finals.get(self.series.first_key)

    @property
    def n_features(self) -> int:
        return len(self.final.features) if self.final else round(self.series.mean("n_features"))

    @property
    def features(self) -> list[FeatureFacts]:
        """The most often chosen first, and then the strongest."""
        found = self.final.features if self.final else []
        return sorted(found, key=lambda each: (-self.series.chosen[each.column], -each.strength))


def answers(many: Sequence[Series], finals: Mapping[str, FinalFit]) -> list[Answer]:
    found = (_answer(some, finals) for some in group_by(many, "dataset").values())
    return [answer for answer in found if answer]


def _answer(many: Sequence[Series], finals: Mapping[str, FinalFit]) -> Answer | None:
    """A separate test file has no say in the choice, unless it is the only split."""
    whole = [series for series in many if len(series.finished) == len(series.places)]
    if not whole:
        return None
    external = {series.method.name: series for series in whole if series.design.needs_test_file}
    candidates = fullest_split([series for series in whole if not series.design.needs_test_file] or whole)
    metric = main_metric(candidates)
    if len(candidates) > MOST_CANDIDATES:
        sign = 1 if metric.lower_is_better else -1
        candidates.sort(key=lambda series: np.nan_to_num(sign * series.mean(metric.name), nan=np.inf))
    choice = _pick(candidates[:MOST_CANDIDATES], metric)
    chosen, best = candidates[choice.chosen], candidates[choice.best]
    tested = external.get(chosen.method.name, chosen)
    estimate = choice if tested is chosen else _pick([tested], metric)
    return Answer(chosen, best, len(candidates), metric, choice, tested, estimate, finals)


def _pick(candidates: Sequence[Series], metric: Metric) -> Pick:
    complexity = [series.mean("n_features") * _weight(series) for series in candidates]
    first = candidates[0]
    tests_sites = first.data.n_groups and (first.design.folds_are_groups or first.design.needs_test_file)
    return pick_method([Pool.of(series) for series in candidates], complexity, metric, bool(tests_sites))


def _weight(series: Series) -> int:
    model = MODELS.get(series.method.recipe.classifier.type)
    return 1 if model and model.linear else NONLINEAR_COMPLEXITY
