"""The sentences of the methods on the statistics, and on the choice of the final model."""

import math
from collections.abc import Iterator, Sequence

from fsrun.analysis.prose import notes
from fsrun.analysis.prose.caveats import confounding, repeated_splits
from fsrun.analysis.prose.rivals import compared_name
from fsrun.analysis.prose.wording import in_sentence
from fsrun.analysis.statistics.answer import NONLINEAR_COMPLEXITY, Answer
from fsrun.analysis.statistics.best import AS_GOOD_AS
from fsrun.analysis.statistics.series import by_target_kind, group_by
from fsrun.analysis.study import Study
from fsrun.analysis.tables.inference import TESTS
from fsrun.wording import count, listed

_MOST = 30
_CITED_TESTS = {
    "corrected t": "the corrected t test over the paired splits (Nadeau and Bengio 2003)",
    "McNemar": "the exact McNemar test (McNemar 1947), with the interval of Newcombe (1998)",
}


def _measures(study: Study) -> Iterator[str]:
    many = study.series
    names = (
        "the area under the ROC curve (AUC)"
        if each.primary.name == "auc"
        else in_sentence(each.primary.label)
        for each in many
    )
    yield f"The main measure of performance was {listed(names)}."
    if any(len(series.places) > 1 for series in many):
        yield "Unless a table says otherwise, a score is the mean over the test sets."
    kinds = {*(spec.kind for spec in study.experiment.tables), *(each.name for each in study.further_tables)}
    if "intervals" in kinds and not all(series.one_test_set for series in many):
        yield "Its 95% interval is from the corrected t distribution of Nadeau and Bengio (2003)."
    if any(series.outcomes for series in many):
        yield (
            "On one test set, 95% intervals are those of Wilson (1927) for proportions of independent rows, "
            "and from a bootstrap otherwise."
        )
    if "calibration" in kinds:
        yield (
            "Calibration was assessed on the pooled test predictions, by its intercept and slope (Van "
            "Calster et al. 2019) and by a lowess curve. Their Wald intervals keep the repeats of a row, and "
            "the rows of a group, together. Usefulness was assessed by net benefit (Vickers and Elkin 2006)."
        )
    if columns := [each.column for data in study.run.datasets for each in data.subgroups]:
        yield f"The test predictions were also scored within each level of {listed(columns, _MOST)}."


def final_model_sentences(answers: Sequence[Answer]) -> Iterator[str]:
    if not answers:
        return
    drawn = " or ".join(dict.fromkeys("groups" if each.series.data.n_groups else "rows" for each in answers))
    draws = " or ".join(dict.fromkeys(str(each.choice.n_draws) for each in answers))
    yield "The test predictions of each method were pooled over the splits."
    if any(each.n_candidates > 1 for each in answers):
        margins = listed(
            f"{AS_GOOD_AS:.0%} of the error of predicting the mean"
            if each.metric.has_units
            else f"{AS_GOOD_AS:g}"
            for each in answers
        )
        metrics = " or ".join(dict.fromkeys(in_sentence(each.metric.label) for each in answers))
        yield (
            f"Among the methods whose {metrics} was within {margins} of the best, we chose the one with the "
            f"fewest features; in a model that is not linear, each counted as {NONLINEAR_COMPLEXITY}. "
            "To correct its score for this choice (Tsamardinos et al. 2018), the choice was made again on "
            f"each of {draws} bootstrap samples of the {drawn}, and scored on the {drawn} that were left out."
        )
    else:
        yield f"They were scored on the {drawn} that each of {draws} bootstrap samples left out."
    yield (
        "The expected score is the mean of these scores, so it can differ from the mean over the test sets. "
        "Its 95% interval comes from their percentiles, widened for small samples (Hesterberg 2015)."
    )
    if any(each.tested is not each.series for each in answers):
        yield "The test file had no part in the choice. The same bootstrap gave the score on it."
    finals = [(each, each.final) for each in answers if each.final]
    if finals:
        source = " of the main file" if any(each.series.data.n_external for each in answers) else ""
        yield f"The final model came from running the whole method, selection included, on all rows{source}."
    thresholds: dict[str, list[str]] = {}
    for answer, final in finals[:_MOST]:
        where = f" for {answer.series.data.name}" if len(answers) > 1 else ""
        if final.params:
            yield f"Its tuned values{where} were {notes.settings_text(final.params)}."
        if final.decision_threshold is not None:
            thresholds.setdefault(f"{final.decision_threshold:.2g}", []).append(answer.series.data.name)
    for threshold, datasets in thresholds.items():
        where = f" for {listed(datasets, _MOST)}" if len(answers) > 1 else ""
        yield f"Its risk threshold{where} was {threshold}."


def _rival_sentences(study: Study) -> Iterator[str]:
    tested = [each for each in study.rivals if each.result != "no test"]
    by_test: dict[str, list[str]] = {}
    for each in tested:
        subject = {None: "test score", "fitness": "best fitness", "n_features": "number of features"}
        by_test.setdefault(each.difference.test, []).append(subject[each.measure])
    if tested:
        uses = (
            f"in {listed(some)} by {_CITED_TESTS.get(test, TESTS[test])}" for test, some in by_test.items()
        )
        yield (
            f"{compared_name(study.series, tested[0].ours, study.experiment.compare)} was compared with each "
            f"rival {', and '.join(uses)}. These two-sided p-values were adjusted by Holm's method (Holm "
            "1979) for the rivals, separately for each measure, data set, split and classifier."
        )


def statistics_sentences(study: Study) -> Iterator[str]:
    yield from _measures(study)
    if compared := study.compared:
        baselines = listed(each.against.name for each in compared)
        metrics = listed(in_sentence(each.ours.primary.label) for each in compared)
        used = (each.difference.test for each in compared)
        tests = listed(_CITED_TESTS.get(test, TESTS[test]) for test in used)
        yield (
            f"Methods were compared with baselines that had the same model ({baselines}), on {metrics}, by "
            f"{tests}. P-values are two-sided, and were "
            "adjusted by Holm's method (Holm 1979) within each data set and split, with 0.05 as the level of "
            "significance."
        )
        if any(each.difference.test != "McNemar" and not math.isnan(each.mcnemar_p) for each in compared):
            yield "Accuracy on the same rows was also compared by the exact McNemar test (McNemar 1947)."
        if any((each.n_groups or each.n_rare_units) and not each.ours.one_test_set for each in compared):
            yield (
                "With groups or a rare class, the t test gave all repeats together the weight of one pass "
                "through the rows, and had fewer degrees of freedom than there were groups, or cases of the "
                "rarest class."
            )
        yield from repeated_splits(compared)
        yield from confounding(compared)
    yield from _rival_sentences(study)
    if any(series.selects and len(series.finished) > 1 for series in study.series):
        yield "The stability of selection is the estimator of Nogueira et al. (2018)."
    if len(group_by(study.series, "dataset")) > len(by_target_kind(study.series)):
        yield "Across data sets, methods were ranked and compared by Friedman's test (Demšar 2006)."
        if study.rivals:
            yield (
                "Pairs of methods were then compared by Wilcoxon's signed-rank test of their means on each "
                "data set, with Holm's correction for all pairs (Benavoli et al. 2016)."
            )
    if shuffles := study.experiment.permutations:
        yield f"The whole pipeline was run again on {count(shuffles, 'shuffle')} of the target."
        yield from notes.shuffle_notes(study.series)
