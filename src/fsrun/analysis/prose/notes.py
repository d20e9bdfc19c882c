"""Notes on what a reader must know before trusting a number."""

import json
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from fsrun.analysis.prose.wording import in_sentence, span
from fsrun.analysis.statistics.series import FEWEST_IN_GROUP, Series, defined, group_by
from fsrun.config.outputs import canonical
from fsrun.data.summary import DataSummary
from fsrun.wording import count, listed

WIDE = 200  # Columns. Beyond this, a swarm's budget moves it little from its random start.
_SHUFFLES = {
    "rows": "Targets were shuffled among all rows",
    "within_groups": "Targets were shuffled within each group, which tests for a link inside the groups",
    "equal_groups": "Whole groups of equal size swapped their targets, in random order within each group",
    "whole_groups": "Whole groups swapped their targets, as each group has one",
    "resized_groups": "Whole groups swapped their targets, which were drawn in random order and repeated or "
    "cut short to fit each group's size",
}


def datasets_of(many: Sequence[Series]) -> list[DataSummary]:
    return [some[0].data for some in group_by(many, "dataset").values()]


def describe_data(data: DataSummary) -> str:
    text = f"{data.name}: {count(data.n_rows, 'row')}"
    if data.n_external:
        text += f" ({data.n_external:,} from a separate test file)"
    if data.n_groups:
        text += f" in {count(data.n_groups, 'group')}"
    text += f", {count(len(data.features), 'feature')}"
    if not data.kind.has_classes:
        return f"{text}, numeric target {data.target}."
    sizes = [f" ({size:,})" for size in data.class_counts] or [""] * len(data.classes)
    if data.external_counts:
        pairs = zip(data.class_counts, data.external_counts, strict=True)
        sizes = [f" ({own:,}; {external:,} more in the test file)" for own, external in pairs]
    text += f", classes {listed((name + size for name, size in zip(data.classes, sizes, strict=True)), 10)}."
    if data.positive is None:
        return f"{text} Per-class metrics are averaged over the classes (macro)."
    return f"{text} The positive class is {data.classes[data.positive]}."


def class_notes(many: Sequence[Series], metrics: Sequence[str]) -> Iterator[str]:
    """Which class the per-class metrics refer to."""
    datasets = datasets_of(many)
    classified = [data for data in datasets if data.kind.has_classes]
    known = classified[0].kind.metrics if classified else {}
    labels = [
        known[name].label for name in map(canonical, metrics) if name in known and known[name].per_class
    ]
    if not labels:
        return

    def of(data: DataSummary) -> str:
        return f" ({data.name})" if len(datasets) > 1 else ""

    if positives := [
        data.classes[data.positive] + of(data) for data in classified if data.positive is not None
    ]:
        yield f"Positive class: {listed(positives, 20)}."
    if macro := [f"{len(data.classes)} classes{of(data)}" for data in classified if data.positive is None]:
        names = listed([labels[0], *map(in_sentence, labels[1:])], 10)
        yield f"{names}: each class is scored against the rest, then averaged over {listed(macro)}."


def protocol_notes(many: Sequence[Series], metrics: Sequence[str] | None = None) -> Iterator[str]:
    """Departures from the plain protocol. With `metrics`, only those that can affect them."""
    if leaky := [series for series in many if series.method.recipe.preprocess.fit_on == "all_rows"]:
        scope = "" if len(leaky) == len(many) else f" for {listed(series.method.name for series in leaky)}"
        yield (
            f"Scaling and imputation were fitted on all rows, test rows included{scope} (fit_on: all_rows), "
            "to follow a published protocol. This leaks test data, so the scores may be too good."
        )
    search_models = {
        (series.method.classifier, settings_text(series.method.recipe.classifier.search_params))
        for series in many
        if series.method.recipe.classifier.search_params and series.searched
    }
    for classifier, settings in sorted(search_models):
        yield f"{classifier} used other settings during the search ({settings}), but not for its test scores."
    yield from _dropped_rows(many)
    yield from _pooled_scores(many)
    if metrics is None or any(_averages_classes(series, name) for series in many for name in metrics):
        yield from _untested_classes(many)


def _averages_classes(series: Series, name: str) -> bool:
    metric = series.metrics.get(canonical(name))
    return metric is not None and (metric.per_class or metric.always_macro)


def _untested_classes(many: Sequence[Series]) -> Iterator[str]:
    parts = []
    for (_, split), some in group_by(many, "dataset", "split").items():
        series = max(some, key=lambda each: len(each.matrices))
        if len(series.data.classes) > 2 and series.matrices and not series.design.folds_are_groups:
            lacking = (~np.any(series.matrices, axis=2)).sum(axis=0)
            sizes = [f"{name} in {n:,}" for name, n in zip(series.data.classes, lacking, strict=True) if n]
            if sizes:
                total = count(len(series.matrices), "test set")
                parts.append(f"{listed(sizes, 6)} of {total} ({series.data.display_name}, {split})")
    if parts:
        yield (
            f"Some classes had no test rows: {'; '.join(parts)}. There, an average over the classes leaves "
            "out their undefined scores."
        )


def _pooled_scores(many: Sequence[Series]) -> Iterator[str]:
    for (split,), some in group_by(many, "split").items():
        if any(
            each.is_pooled(name)
            for each in some
            for name in (each.primary.name, *each.data.kind.usual_metrics)
        ):
            yield (
                f"At {split}, a score with no standard deviation is that of all groups together, "
                f"because some group has no such score of its own, or has fewer than {FEWEST_IN_GROUP} rows."
            )


def _dropped_rows(many: Sequence[Series]) -> Iterator[str]:
    """The rows, and the rows of each class, that `missing: drop` left to learn from."""
    for (dataset,), some in group_by(many, "dataset").items():
        data = some[0].data
        if dropping := [series for series in some if series.mean("n_dropped") > 0]:
            scope = "" if len(dropping) == len(some) else f" for {listed(s.method.name for s in dropping)}"
            used = np.concatenate([defined(series.values("n_train")) for series in dropping])
            offered = used + np.concatenate([defined(series.values("n_dropped")) for series in dropping])
            counts = np.array([each for series in dropping for each in series.train_counts])
            yield (
                f"Only {data.n_complete:,} of {dataset}'s {count(data.n_rows, 'row')} are complete"
                f"{_by_class(data, [f'{size:,}' for size in data.complete_counts])}. With `missing: drop`"
                f"{scope}, each model was trained on {span(used)} of its {span(offered)} training rows"
                f"{_by_class(data, [span(sizes) for sizes in counts.T])}."
            )
        elif any(feature.missing for feature in data.features) and any(
            series.method.recipe.preprocess.missing == "drop"
            and len(series.finished) > len(defined(series.values("n_dropped")))
            for series in some
        ):
            yield (
                f"`missing: drop` left out the incomplete training rows of {dataset}, and this store does "
                "not say how many. Run the study again to count them."
            )


def _by_class(data: DataSummary, sizes: Sequence[str]) -> str:
    if not sizes:
        return ""
    parts = (f"{size} of class {name}" for name, size in zip(data.classes, sizes, strict=True))
    return f" ({listed(parts, 10)})"


def shuffle_notes(many: Sequence[Series]) -> Iterator[str]:
    """What the permutation test shuffled."""
    datasets = datasets_of([series for series in many if series.shuffled])
    for data in datasets:
        for kind, place in zip(data.shuffles, ("", "the test file of "), strict=False):
            where = f" ({place}{data.name})" if place or len(datasets) > 1 else ""
            yield f"{_SHUFFLES[kind]}{where}."


def settings_text(settings: Mapping[str, object]) -> str:
    def text(value: object) -> str:
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    return ", ".join(f"{name} = {text(value)}" for name, value in settings.items())


def gap_notes(many: Sequence[Series]) -> Iterator[str]:
    planned = sum(len(series.places) for series in many)
    if missing := planned - sum(len(series.finished) for series in many):
        methods = listed(series.method.name for series in many if len(series.finished) < len(series.places))
        yield f"{missing:,} of {count(planned, 'result')} failed or did not finish. This affects {methods}."


def cells_text(many: Sequence[Series]) -> str:
    """What the cells of each series are, as in "5 repeats of 10 folds"."""
    shapes = []
    for (split,), some in group_by(many, "split").items():
        repeats, folds = (len(set(numbers)) for numbers in zip(*some[0].places, strict=True))
        if some[0].same_split and repeats > 1:
            shape = f"{repeats:,} runs on the same {f'{folds:,} folds' if folds > 1 else 'rows'}"
        else:
            sizes = ((repeats, "repeat"), (folds, "fold"))
            shape = " of ".join(count(number, noun) for number, noun in sizes if number > 1)
        shapes.append((shape or "one split", split))
    if len({shape for shape, _ in shapes}) == 1:
        return shapes[0][0]
    return listed(f"{shape} ({split})" for shape, split in shapes)


def width_advice(many: Sequence[Series]) -> Iterator[str]:
    """Say when a search has ended near the half of the columns that it started from."""
    for (dataset,), some in group_by(many, "dataset").items():
        wide = [each for each in some if each.width >= WIDE and each.searched]
        swarms = [each for each in wide if each.method.recipe.selector.type != "random"]
        if stuck := [each for each in swarms if 0.3 <= each.mean("n_features") / each.width <= 0.7]:
            sizes = span(np.round([series.mean("n_features") for series in stuck]))
            yield (
                f"{listed(series.method.selector for series in stuck)} kept {sizes} of {dataset}'s "
                f"{stuck[0].width} features. With so many features, a swarm stays near the random half that "
                "it starts from. Use the selector 'auto', set 'max_features', or run it 'after' a ranker."
            )
