"""The methods paragraphs, written from the config."""

from collections.abc import Callable, Iterator, Sequence

import fsrun
from fsrun.analysis.prose import notes
from fsrun.analysis.prose.names import display_names
from fsrun.analysis.prose.wording import in_sentence
from fsrun.analysis.statistics.baselines import is_fixed
from fsrun.analysis.statistics.series import Series, group_by
from fsrun.analysis.study import Study
from fsrun.config.experiment import Method
from fsrun.data.spec import DataSpec
from fsrun.report.model_text import TUNED, correction_text, model_sentence, threshold_text, tuned_paths
from fsrun.report.statistics_text import final_model_sentences, statistics_sentences
from fsrun.search.libraries import library_at
from fsrun.selection.fixed import FIXED
from fsrun.selection.registry import SELECTORS
from fsrun.selection.selectors import DEFAULT_K, Ranker, Swarm
from fsrun.selection.settings import PreprocessSettings, SelectorSettings
from fsrun.selection.stable import DEFAULT_FALSE_SHARE, STABLE
from fsrun.wording import count, listed, quoted

_MOST = 30
_MISSING = {
    "auto": "missing values were replaced by the mean (the mode for categories), and a feature whose gaps "
    "were associated with the outcome in the training rows also got an indicator of its gaps",
    "zero": "missing values were replaced by zero",
    "min": "missing values were replaced by the feature's smallest value",
    "mean": "missing values were replaced by the mean (the mode for categories)",
    "median": "missing values were replaced by the median (the mode for categories)",
    "drop": "incomplete training rows were dropped (in test rows, the mean replaced missing values)",
}
_TRANSFORM = {
    "log": "measurements were log-transformed",
    "cpm": "counts were divided by the row's total, as counts per million, and log-transformed",
    "clr": "measurements were turned into centred log-ratios",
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


def sections(study: Study) -> dict[str, str]:
    """The paragraphs by their headings."""
    parts = {
        "Validation and preprocessing": _protocol(study),
        "Feature selection": _selection(study.series, study.experiment.datasets),
        "Models": _models(study.series),
        "Statistical analysis": statistics_sentences(study),
        "Choice of the final model": final_model_sentences(study.answers),
        "Software": _software(study),
    }
    return {heading: text for heading, sentences in parts.items() if (text := " ".join(sentences))}


def paragraphs(study: Study) -> list[str]:
    return list(sections(study).values())


def _by_method(many: Sequence[Series], describe: Callable[[Series], str]) -> Iterator[str]:
    """Each distinct description once, with the methods that it is for unless it is for all."""
    users: dict[str, list[Series]] = {}
    for series in many:
        users.setdefault(describe(series), []).append(series)
    for text, some in list(users.items())[:_MOST]:
        if text:
            yield f"{text[0].upper()}{text[1:]}." if len(users) == 1 else f"For {_scope(some, many)}, {text}."


def _scope(some: Sequence[Series], many: Sequence[Series]) -> str:
    """Their methods, their data sets or both, as far as those tell them from the others."""
    parts = [
        listed(series.labels[dimension] for series in some)
        for dimension in ("method", "dataset")
        if len(group_by(some, dimension)) < len(group_by(many, dimension))
    ]
    return " on ".join(parts) or listed(series.method.name for series in some)


def _protocol(study: Study) -> Iterator[str]:
    experiment, many = study.experiment, study.series
    splits = listed((each.design.describe(bool(each.data.class_counts)) for each in many), _MOST)
    seeds = f"once (seed {experiment.seed})"
    if any(repeat for series in many for repeat, _ in series.places):
        last = experiment.seed + experiment.repeats - 1
        seeds = f"{experiment.repeats} times (seeds {experiment.seed} to {last})"
        if experiment.same_split:
            seeds += f" on the same rows, which seed {experiment.seed} divided"
    printed = display_names(many) if experiment.compare else {}  # As in its tables.
    names = listed((printed.get(method.name, method.name) for method in experiment.methods), 12)
    methods = f"{count(len(experiment.methods), 'method')} ({names})"
    datasets = listed((each.display_name if printed else each.name for each in study.run.datasets), _MOST)
    yield f"We evaluated {methods} on {datasets} with {splits}, run {seeds}."
    yield "A method is a way to select features, followed by a model. All methods shared each split."
    if any(data.n_groups for data in study.run.datasets):
        yield f"The rows of a group were kept on one side of every outer and inner split{_exception(many)}."
    has_gaps = any(data.has_gaps for data in study.run.datasets)
    yield from _by_method(many, lambda series: _preprocessing(series, has_gaps))
    leaky = any(series.method.recipe.preprocess.fit_on == "all_rows" for series in many)
    steps = "Selection, tuning and any balancing" if leaky else "Preprocessing, selection and tuning"
    yield f"{steps} used training rows only."
    yield from _test_set_sizes(many)
    yield from notes.protocol_notes(many)


def _exception(many: Sequence[Series]) -> str:
    places = []
    if any(each.design.orders_rows and each.data.groups_outlast_dates for each in many):
        places.append("the split by date, which tested later rows of the same groups")
    if any(each.design.folds_are_groups and len(each.places) == 2 for each in many):
        places.append("the inner folds of a single training group")
    return f", except in {listed(places)}" if places else ""


def _test_set_sizes(many: Sequence[Series]) -> Iterator[str]:
    """For the splits that divide the main file once. The flow of rows describes a test file."""
    places = group_by([each for each in many if each.outcomes], "dataset", "split")
    for (dataset, split), (series, *_) in list(places.items())[:_MOST]:
        if not series.design.needs_test_file:
            truth, positive = series.outcomes[0].truth, series.data.positive
            events = "" if positive is None else f", with {count(int((truth == positive).sum()), 'event')}"
            yield f"The {split} test set of {dataset} had {count(len(truth), 'row')}{events}."


def _filtered(settings: PreprocessSettings) -> list[str]:
    rules = [
        (settings.max_missing < 1, f"were missing in more than {settings.max_missing:.0%} of the rows"),
        (
            settings.min_prevalence,
            f"were other than zero in fewer than {settings.min_prevalence:.0%} of the rows",
        ),
        (settings.min_variance, f"had a variance below {settings.min_variance:g}"),
    ]
    return [text for applies, text in rules if applies]


def _preprocessing(series: Series, has_gaps: bool) -> str:
    settings = series.method.recipe.preprocess
    steps = [_TRANSFORM[settings.transform]] if settings.transform != "none" else []
    if settings.rarefy:
        steps.insert(0, f"rows with more than {settings.rarefy:,} reads were rarefied to that depth")
    if dropped := _filtered(settings):
        steps.append(f"features were left out if they {', or '.join(dropped)}")
    if has_gaps:
        steps.append(_MISSING[settings.missing])
    if has_gaps and settings.indicator:
        steps.append("each feature with gaps got an indicator of them")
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


def _selector_text(selector: SelectorSettings, tuned: Sequence[str], shown: str = "") -> str:
    """`tuned` holds paths from this selector, such as `k` or `after.k`."""
    kind = SELECTORS.get(selector.type)
    label, about = (kind.label, [kind.description, kind.citation]) if kind else (selector.type, [])
    if library := library_at(selector.type):
        label, about = selector.type.rpartition(".")[2], [selector.type, library.citation]
    if selector.type == "auto":  # It has sentences of its own.
        about = [] if shown in ("", "auto") else [f"the selector {label}"]
    if selector.type == FIXED:
        return f"keeping {_fixed_names(selector)}"
    settings = ({"k": DEFAULT_K} if isinstance(kind, Ranker) else {}) | selector.params
    if isinstance(kind, Swarm):
        # A default of None depends on the data.
        defaults = {name: value for name, (_, value) in kind.option_types().items() if value is not None}
        settings = defaults | settings
    if selector.type == STABLE:
        settings = {"false_share": DEFAULT_FALSE_SHARE} | settings
    settings |= {path: TUNED for path in tuned if not path.startswith("after.")}
    text = _named(label if shown in ("", selector.type) else shown, *about, notes.settings_text(settings))
    earlier = [path.removeprefix("after.") for path in tuned if path.startswith("after.")]
    return f"{text} after {_selector_text(selector.after, earlier)}" if selector.after else text


def _stem(method: Method) -> str:
    """The selector's name without any listed values, which its settings give."""
    return method.variation.of if method.variation else method.selector


def _fixed_names(selector: SelectorSettings) -> str:
    names = selector.params["features"]
    return listed(map(str, names if isinstance(names, list) else [names]), _MOST)


def _search_text(series: Series) -> str:
    if not series.searched:
        return ""
    search, kind = series.method.recipe.search, SELECTORS.get(series.method.recipe.selector.type)
    swarm = f" with a population of {search.population}" if kind is None or isinstance(kind, Swarm) else ""
    limit = f", and kept at most {search.max_features} features" if search.max_features else ""
    weight = f", with a weight of {search.size_weight:g} on the share of features kept"
    rows = f"over {search.folds} inner folds"
    if series.method.recipe.selector.type == "auto":
        weight = f", with a weight of {search.size_weight:g} on the size of the subset"
    elif search.holdout:
        rows = f"on an inner hold-out of {100 * search.holdout:g}% of the training rows"
    rounds = f" ({search.iterations:,} for each agent)" if search.iterations and swarm else ""
    return (
        f"the search{swarm} had a budget of {search.evaluations:,} subsets{rounds}, which it scored "
        f"by {in_sentence(series.primary.label)} {rows}{weight}{limit}"
    )


def _tuning_text(series: Series) -> str:
    recipe = series.method.recipe
    grid = notes.settings_text(recipe.tune)
    return grid and f"{recipe.search.folds}-fold cross-validation inside each training set chose among {grid}"


def _auto(many: Sequence[Series]) -> Iterator[str]:
    recipes = [series.method.recipe for series in many if not series.data.is_from_earlier_release]
    models = {each.classifier.type for each in recipes if any(s.type == "auto" for s in each.selector.stages)}
    if not models:
        return
    yield "Auto ranked the features afresh in each inner fold, by forward selection for ridge regression."
    if models - {"lr", "elastic_net"}:
        yield (
            "For models other than linear and logistic regression, it also tried rankings by extremely "
            "randomised trees (Geurts et al. 2006) and by ReliefF (Kononenko 1994)."
        )
    yield (
        "It chose a ranking and a number of features by the inner folds' loss plus a penalty for size, and "
        "kept that many from the top of the folds' average ranking."
    )


def _stable(many: Sequence[Series]) -> Iterator[str]:
    if any(stage.type == STABLE for series in many for stage in series.method.recipe.selector.stages):
        yield (
            "Stability selection listed the features that forward stagewise regression chose most often in "
            "subsamples, and kept the longest list whose estimated share of false features was within "
            "false_share. The estimate counted shuffled decoy features that did as well, and the probability "
            "that a correlated feature belonged in the place of a listed one."
        )


def _uses_transfer(stage: SelectorSettings) -> bool:
    if kind := SELECTORS.get(stage.type):
        return "transfer" in kind.option_types()
    return bool(library_at(stage.type) and stage.params.get("transfer"))


def _binary_forms(many: Sequence[Series]) -> Iterator[str]:
    stages = [stage for series in many for stage in series.method.recipe.selector.stages]
    if libraries := [library.name for stage in stages if (library := library_at(stage.type))]:
        yield (
            f"The optimisers from {listed(libraries)} moved positions between 0 and 1. Unless a transfer "
            "function is named, a feature was kept where the position was above 0.5."
        )
    if any(map(_uses_transfer, stages)):
        yield "The transfer functions were those of Mirjalili and Lewis (2013)."


def _selection(many: Sequence[Series], specs: Sequence[DataSpec]) -> Iterator[str]:
    selecting = [series for series in many if series.selects and not is_fixed(series)]
    if selecting:
        selectors = (
            _selector_text(each.method.recipe.selector, tuned_paths(each, "selector"), _stem(each.method))
            for each in selecting
        )
        yield f"Features were selected by {listed(selectors, _MOST)}."
        yield from _auto(selecting)
        yield from _stable(selecting)
        yield from _binary_forms(selecting)
        yield from _by_method([each for each in selecting if _search_text(each)], _search_text)
    baselines = {each.method.selector: each.method.recipe.selector for each in many if is_fixed(each)}
    for name, selector in baselines.items():
        yield f"The baseline {quoted(name)} used {_fixed_names(selector)}, with no selection."
    if plain := [series.method.name for series in many if not series.selects]:
        yield f"Every feature was used by {listed(plain)}."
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


def _software(study: Study) -> Iterator[str]:
    versions = {"fsrun": fsrun.__version__, **study.versions}
    cited = {"scikit-learn": "Pedregosa et al. 2011"}
    programs = (_named(f"{name} {version}", cited.get(name, "")) for name, version in versions.items())
    yield f"The study ran on {listed(programs, _MOST)}."
