"""The methods paragraphs, written from the config."""

from collections.abc import Callable, Iterator, Sequence

import fsrun
from fsrun.analysis.prose import notes
from fsrun.analysis.prose.caveats import confounding, repeated_splits
from fsrun.analysis.prose.wording import in_sentence
from fsrun.analysis.statistics.series import Series, by_target_kind, group_by
from fsrun.analysis.study import Study
from fsrun.analysis.tables.inference import TESTS
from fsrun.data.spec import DataSpec
from fsrun.models.registry import MODELS
from fsrun.selection.registry import SELECTORS
from fsrun.selection.selectors import Swarm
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
REFERENCES = {
    "scikit-learn": "Pedregosa F, et al. (2011). Scikit-learn: machine learning in Python. "
    "JMLR 12:2825-2830.",
    "Nadeau": "Nadeau C, Bengio Y (2003). Inference for the generalization error. "
    "Machine Learning 52:239-281.",
    "McNemar": "McNemar Q (1947). Note on the sampling error of the difference between correlated "
    "proportions or percentages. Psychometrika 12:153-157.",
    "Newcombe": "Newcombe RG (1998). Improved confidence intervals for the difference between binomial "
    "proportions based on paired data. Statistics in Medicine 17:2635-2650.",
    "Wilson": "Wilson EB (1927). Probable inference, the law of succession, and statistical inference. "
    "JASA 22:209-212.",
    "Holm": "Holm S (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of "
    "Statistics 6:65-70.",
    "Friedman": "Demšar J (2006). Statistical comparisons of classifiers over multiple data sets. "
    "JMLR 7:1-30.",
    "Nogueira": "Nogueira S, Sechidis K, Brown G (2018). On the stability of feature selection algorithms. "
    "JMLR 18(174):1-54.",
}


def paragraphs(study: Study) -> list[str]:
    parts = (_protocol(study), _selection(study.series, study.experiment.datasets), _statistics(study))
    return [" ".join(sentences) for sentences in parts]


def references(texts: Sequence[str]) -> list[str]:
    return sorted(reference for word, reference in REFERENCES.items() if any(word in text for text in texts))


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
        yield "The rows of a group were kept on one side of every outer and inner split."
    has_gaps = any(feature.missing for data in study.run.datasets for feature in data.features)
    yield from _by_method(many, lambda series: _preprocessing(series, has_gaps))
    leaky = any(series.method.recipe.preprocess.fit_on == "all_rows" for series in many)
    steps = "Selection, tuning and any balancing" if leaky else "Preprocessing, selection and tuning"
    yield f"{steps} used training rows only."
    yield from notes.protocol_notes(many)


def _preprocessing(series: Series, has_gaps: bool) -> str:
    settings = series.method.recipe.preprocess
    steps = [_MISSING[settings.missing]] if has_gaps else []
    steps.append(_SCALE[settings.scale])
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
    text = _named(
        label if shown in ("", selector.type) else shown, *about, notes.settings_text(selector.params)
    )
    return f"{text} after {_selector_text(selector.after)}" if selector.after else text


def _classifier_text(series: Series) -> str:
    classifier, shown = series.method.recipe.classifier, series.method.classifier
    label = MODELS[classifier.type].label if classifier.type in MODELS else classifier.type
    shown = label if shown == classifier.type else shown
    return _named(shown, label if shown != label else "", notes.settings_text(classifier.params))


def _search_text(series: Series) -> str:
    if not series.searched:
        return ""
    search, kind = series.method.recipe.search, SELECTORS.get(series.method.recipe.selector.type)
    swarm = f" with a population of {search.population}" if kind is None or isinstance(kind, Swarm) else ""
    limit = f", and kept at most {search.max_features} features" if search.max_features else ""
    return (
        f"the search scored up to {search.evaluations:,} subsets{swarm} "
        f"by {in_sentence(series.primary.label)} over {search.folds} inner folds, "
        f"with a weight of {search.size_weight:g} on the share of features kept{limit}"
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
        yield from _by_method([each for each in selecting if _search_text(each)], _search_text)
    for spec in specs:
        if spec.always:
            where = f" of {spec.display_name}" if len(specs) > 1 else ""
            yield f"Every subset{where} held {listed(spec.always, _MOST)}."
    yield from _by_method(many, _tuning_text)
    yield (
        f"Predictions came from {listed(map(_classifier_text, many), _MOST)}, with default settings except "
        "as stated, fitted on the chosen features of the training rows and scored on the test rows."
    )


def _statistics(study: Study) -> Iterator[str]:
    if compared := study.compared:
        baselines = listed(each.against.name for each in compared)
        metrics = listed(in_sentence(each.ours.primary.label) for each in compared)
        yield (
            f"Each selector was compared with {baselines}, under the same classifier, on {metrics}, by "
            f"{listed(TESTS[each.difference.test] for each in compared)}. P-values are two-sided, and were "
            "adjusted by Holm's method within each data set and split, with 0.05 as the threshold."
        )
        if any((each.n_groups or each.n_rare_units) and not each.ours.one_test_set for each in compared):
            yield (
                "With groups or a rare class, the t test gave all repeats together the weight of one pass "
                "through the rows, and had fewer degrees of freedom than there were groups, or cases of the "
                "rarest class."
            )
        yield from repeated_splits(compared)
        yield from confounding(compared)
    if any(series.outcomes for series in study.series):
        yield "On one test set, 95% intervals are Wilson's for proportions, and from a bootstrap otherwise."
    if any(series.selects and len(series.finished) > 1 for series in study.series):
        yield "The stability of selection is the estimator of Nogueira et al. (2018)."
    if len(group_by(study.series, "dataset")) > len(by_target_kind(study.series)):
        yield "Across data sets, methods were ranked and compared by Friedman's test."
    if shuffles := study.experiment.permutations:
        yield f"The whole pipeline was run again on {count(shuffles, 'shuffle')} of the target."
        yield from notes.shuffle_notes(study.series)
    versions = {"fsrun": fsrun.__version__, **study.versions}
    yield f"The study ran on {listed((f'{name} {version}' for name, version in versions.items()), _MOST)}."
