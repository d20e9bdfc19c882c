"""The methods paragraphs, written from the config."""

import math
from collections.abc import Callable, Iterator, Sequence

import fsrun
from fsrun.analysis.prose import notes
from fsrun.analysis.prose.caveats import confounding, repeated_splits
from fsrun.analysis.prose.wording import in_sentence
from fsrun.analysis.statistics.answer import NONLINEAR_COMPLEXITY, Answer
from fsrun.analysis.statistics.best import AS_GOOD_AS, DRAWS
from fsrun.analysis.statistics.series import Series, by_target_kind, group_by
from fsrun.analysis.study import Study
from fsrun.analysis.tables.inference import TESTS
from fsrun.data.spec import DataSpec
from fsrun.report.model_text import correction_text, model_sentence, threshold_text
from fsrun.selection.fixed import FIXED
from fsrun.selection.registry import SELECTORS
from fsrun.selection.selectors import DEFAULT_K, Ranker, Swarm
from fsrun.selection.settings import SelectorSettings
from fsrun.wording import count, listed

_MOST = 30
_MISSING = {
    "mean": "missing values were replaced by the mean (the mode for categories)",
    "median": "missing values were replaced by the median (the mode for categories)",
    "drop": "incomplete training rows were dropped (in test rows, the mean replaced missing values)",
}
_SCALE = {
    "standard": "features were standardised",
    "minmax": "features were scaled to [0, 1]",
    "symmetric": "features were scaled to [-1, 1]",
    "none": "features were left unscaled",
}
_BALANCE = {
    "weights": "class weights",
    "oversample": "random over-sampling",
    "undersample": "random under-sampling",
    "smote": "SMOTE (Chawla et al. 2002)",
}
_TEST_SOURCES = {"corrected t": "Nadeau and Bengio 2003", "McNemar": "McNemar 1947; Newcombe 1998"}
_AUTO = (
    "ranked the features in two ways, by forward selection for ridge regression and by ReliefF (Kononenko "
    "1994), afresh in each inner fold. It kept the shortest list that scored within a standard error of the "
    "best, unless a local search found a clearly better subset."
)


def sections(study: Study) -> dict[str, str]:
    """The paragraphs by their headings."""
    parts = {
        "Validation and preprocessing": _protocol(study),
        "Feature selection": _selection(study.series, study.experiment.datasets),
        "Models": _models(study.series),
        "Statistical analysis": _statistics(study),
        "Choice of the final model": _final_model(study.answers),
        "Software": _software(study),
    }
    return {heading: text for heading, sentences in parts.items() if (text := " ".join(sentences))}


def paragraphs(study: Study) -> list[str]:
    return list(sections(study).values())


def _by_method(many: Sequence[Series], describe: Callable[[Series], str]) -> Iterator[str]:
    """Each distinct description once, with the methods that it is for unless it is for all."""
    users: dict[str, list[str]] = {}
    for series in many:
        users.setdefault(describe(series), []).append(series.method.name)
    for text, names in list(users.items())[:_MOST]:
        if text:
            yield f"{text[0].upper()}{text[1:]}." if len(users) == 1 else f"For {listed(names)}, {text}."


def _protocol(study: Study) -> Iterator[str]:
    experiment, many = study.experiment, study.series
    splits = listed((each.design.describe(bool(each.data.class_counts)) for each in many), _MOST)
    seeds = f"once (seed {experiment.seed})"
    if experiment.repeats > 1:
        last = experiment.seed + experiment.repeats - 1
        seeds = f"{experiment.repeats} times (seeds {experiment.seed} to {last})"
    methods = count(len(experiment.methods), "method")
    datasets = listed((each.name for each in study.run.datasets), _MOST)
    yield f"We evaluated {methods} on {datasets} with {splits}, run {seeds}; all methods shared each split."
    if any(data.n_groups for data in study.run.datasets):
        yield f"The rows of a group were kept on one side of every outer and inner split{_exception(many)}."
    has_gaps = any(data.has_gaps for data in study.run.datasets)
    yield from _by_method(many, lambda series: _preprocessing(series, has_gaps))
    leaky = any(series.method.recipe.preprocess.fit_on == "all_rows" for series in many)
    steps = "Selection, tuning and any balancing" if leaky else "Preprocessing, selection and tuning"
    yield f"{steps} used training rows only."
    yield from notes.protocol_notes(many)


def _exception(many: Sequence[Series]) -> str:
    places = []
    if any(each.design.orders_rows and each.data.groups_outlast_dates for each in many):
        places.append("the split by date, which tested later rows of the same groups")
    if any(each.design.folds_are_groups and len(each.places) == 2 for each in many):
        places.append("the inner folds of a single training group")
    return f", except in {listed(places)}" if places else ""


def _preprocessing(series: Series, has_gaps: bool) -> str:
    settings = series.method.recipe.preprocess
    steps = [_MISSING[settings.missing]] if has_gaps else []
    steps.append(_SCALE[settings.scale])
    if any(feature.levels for feature in series.data.features):
        steps.append("categories were coded as indicator columns")
    if settings.bins:
        steps.append(f"numeric features were cut into {settings.bins} {settings.binning} bins")
    if settings.balance != "none":
        steps.append(f"classes were balanced by {_BALANCE[settings.balance]}")
    return listed(steps)


def _named(label: str, *details: str) -> str:
    return f"{label} ({'; '.join(filter(None, details))})" if any(details) else label


def _selector_text(selector: SelectorSettings, shown: str = "") -> str:
    kind = SELECTORS.get(selector.type)
    label, about = (kind.label, [kind.description, kind.citation]) if kind else (selector.type, [])
    if selector.type in ("auto", FIXED):  # Their descriptions speak to the user of the program.
        about = []
    settings = ({"k": DEFAULT_K} if isinstance(kind, Ranker) else {}) | selector.params
    text = _named(label if shown in ("", selector.type) else shown, *about, notes.settings_text(settings))
    return f"{text} after {_selector_text(selector.after)}" if selector.after else text


def _search_text(series: Series) -> str:
    if not series.searched:
        return ""
    search, kind = series.method.recipe.search, SELECTORS.get(series.method.recipe.selector.type)
    swarm = f" with a population of {search.population}" if kind is None or isinstance(kind, Swarm) else ""
    limit = f", and kept at most {search.max_features} features" if search.max_features else ""
    weight = f", with a weight of {search.size_weight:g} on the share of features kept"
    if series.method.recipe.selector.type == "auto":
        weight = f", with a weight of {search.size_weight:g} on the size of the subset"
    return (
        f"the search scored up to {search.evaluations:,} subsets{swarm} "
        f"by {in_sentence(series.primary.label)} over {search.folds} inner folds{weight}{limit}"
    )


def _tuning_text(series: Series) -> str:
    recipe = series.method.recipe
    grid = notes.settings_text(recipe.tune)
    return grid and f"{recipe.search.folds}-fold cross-validation inside each training set chose among {grid}"


def _selection(many: Sequence[Series], specs: Sequence[DataSpec]) -> Iterator[str]:
    selecting = [series for series in many if series.selects]
    if selecting:
        selectors = (_selector_text(each.method.recipe.selector, each.method.selector) for each in selecting)
        yield f"Features were selected by {listed(selectors, _MOST)}."
        if any(stage.type == "auto" for each in selecting for stage in each.method.recipe.selector.stages):
            yield f"{SELECTORS['auto'].label} {_AUTO}"
        yield from _by_method([each for each in selecting if _search_text(each)], _search_text)
    for spec in specs:
        if spec.always:
            where = f" of {spec.display_name}" if len(specs) > 1 else ""
            yield f"Every subset{where} held {listed(spec.always, _MOST)}."


def _models(many: Sequence[Series]) -> Iterator[str]:
    yield "Each model was fitted on the chosen features of the training rows, and scored on the test rows."
    yield from list(dict.fromkeys(map(model_sentence, many)))[:_MOST]
    yield "Other settings had their default values."
    yield from _by_method(many, _tuning_text)
    classifying = [series for series in many if series.data.classes]
    yield from _by_method(classifying, correction_text)
    yield from _by_method(classifying, threshold_text)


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


def _final_model(answers: Sequence[Answer]) -> Iterator[str]:
    if not answers:
        return
    drawn = "groups" if any(each.series.data.n_groups for each in answers) else "rows"
    yield "The test predictions of each method were pooled over the splits."
    if any(each.n_candidates > 1 for each in answers):
        margins = listed(
            f"{AS_GOOD_AS:.0%} of the error of predicting the mean"
            if each.metric.has_units
            else f"{AS_GOOD_AS:g}"
            for each in answers
        )
        metrics = listed(in_sentence(each.metric.label) for each in answers)
        yield (
            f"Among the methods whose {metrics} was within {margins} of the best, we chose the one with the "
            f"fewest features; a feature counted {NONLINEAR_COMPLEXITY} times in a model that is not linear. "
            "To correct its score for this choice (Tsamardinos et al. 2018), the choice was made again on "
            f"each of {DRAWS} bootstrap samples of the {drawn}, and scored on the {drawn} that were left out."
        )
    else:
        yield f"They were scored on the {drawn} that each of {DRAWS} bootstrap samples left out."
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
    for answer, final in finals[:_MOST]:
        where = f" for {answer.series.data.name}" if len(answers) > 1 else ""
        if final.params:
            yield f"Its tuned values{where} were {notes.settings_text(final.params)}."
        if final.decision_threshold is not None:
            yield f"Its risk threshold{where} was {final.decision_threshold:.3g}."


def _statistics(study: Study) -> Iterator[str]:
    yield from _measures(study)
    if compared := study.compared:
        baselines = listed(each.against.name for each in compared)
        metrics = listed(in_sentence(each.ours.primary.label) for each in compared)
        used = (each.difference.test for each in compared)
        tests = listed(_named(TESTS[test], _TEST_SOURCES.get(test, "")) for test in used)
        yield (
            f"Each selector was compared with {baselines}, under the same classifier, on {metrics}, by "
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
    if any(series.outcomes for series in study.series):
        yield (
            "On one test set, 95% intervals are Wilson's (Wilson 1927) for proportions, and from a bootstrap "
            "otherwise."
        )
    if any(series.selects and len(series.finished) > 1 for series in study.series):
        yield "The stability of selection is the estimator of Nogueira et al. (2018)."
    if len(group_by(study.series, "dataset")) > len(by_target_kind(study.series)):
        yield "Across data sets, methods were ranked and compared by Friedman's test (Demšar 2006)."
    if shuffles := study.experiment.permutations:
        yield f"The whole pipeline was run again on {count(shuffles, 'shuffle')} of the target."
        yield from notes.shuffle_notes(study.series)


def _software(study: Study) -> Iterator[str]:
    versions = {"fsrun": fsrun.__version__, **study.versions}
    cited = {"scikit-learn": "Pedregosa et al. 2011"}
    programs = (_named(f"{name} {version}", cited.get(name, "")) for name, version in versions.items())
    yield f"The study ran on {listed(programs, _MOST)}."
