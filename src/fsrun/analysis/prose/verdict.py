"""The few plain sentences that close a run."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from fsrun.analysis.prose import notes
from fsrun.analysis.prose.caveats import confounding, few_units, never_predicted, undefined_scores
from fsrun.analysis.prose.rivals import rival_sentences
from fsrun.analysis.prose.wording import digits_for, fixed, in_sentence, p_equals, span
from fsrun.analysis.statistics.answer import Answer
from fsrun.analysis.statistics.baselines import ALL_FEATURES, RANDOM_SEARCH, is_fixed, partners
from fsrun.analysis.statistics.comparisons import (
    WITH_OTHER_CHANGES,
    Comparison,
    permutation_test,
)
from fsrun.analysis.statistics.ranks import rank_methods
from fsrun.analysis.statistics.series import Series, defined, mean_of, subject
from fsrun.analysis.statistics.significance import ALPHA
from fsrun.metrics import Metric
from fsrun.wording import count, listed

MOST_SENTENCES, MOST_AGAINST_NAMED = 8, 3
FEWEST_FOR_A_LEAN, LEAN = 6, 0.8  # So many comparisons, and this share of them on one side.
AMPLE_ROWS, AMPLE_CASES = 5000, 1000  # In one test set.
_RESULTS = ("better", "worse", "no detectable difference")
_FINDINGS = (*_RESULTS, *(f"{result}, {WITH_OTHER_CHANGES}" for result in _RESULTS), "no test")


def verdict(
    many: Sequence[Series],
    comparisons: Sequence[Comparison],
    answers: Sequence[Answer] = (),
    compare: str | None = None,
    rivals: Sequence[Comparison] = (),
) -> list[str]:
    planned, finished = sum(len(each.places) for each in many), sum(len(each.finished) for each in many)
    if not finished:
        return ["No result is ready, so there is nothing to conclude."]
    with_all = [each for each in comparisons if each.against == ALL_FEATURES]
    sentences = [
        *_no_better_than_chance(answers),
        *(rival_sentences(many, rivals, compare) if compare else []),
        _headline(many, with_all),
        *_lean(with_all),
        *never_predicted(many),
    ]
    if finished < planned:
        sentences.append(f"This is based on only {finished:,} of the {planned:,} planned results.")
    if not compare:
        sentences += _each_selector(many, with_all)
    sentences += _other_baselines(many, comparisons, "All selectors against" if compare else "Against")
    tested = [*comparisons, *(each for each in rivals if not each.measure)]
    sentences += [*confounding(tested), *undefined_scores(many, tested), *few_units(tested)]
    shuffles = notes.shuffle_notes([series for series in many if series.data.n_groups])
    ranks = [] if compare else _ranks(many)
    return [*sentences, *optimism(many), *ranks, *_chance(many), *shuffles, *_caveat(tested)]


def _other_baselines(
    many: Sequence[Series], comparisons: Sequence[Comparison], opening: str
) -> Iterator[str]:
    for kind in sorted({each.against for each in comparisons} - {ALL_FEATURES}):
        some = [each for each in comparisons if each.against == kind]
        if kind == RANDOM_SEARCH or len(some) > MOST_AGAINST_NAMED:
            yield f"{opening} {kind.name}: {_tally(some, many)}."
        else:
            yield from (f"Against {kind.name}, {_one(each, many)}" for each in some)


def _no_better_than_chance(answers: Sequence[Answer]) -> Iterator[str]:
    if weak := [each.series.data.name for each in answers if not each.estimate.beats_chance]:
        where = f" on {listed(weak)}" if len(answers) > 1 else ""
        which = "those" if len(weak) < len(answers) else "the"
        yield f"No method was shown to beat chance{where}, so {which} comparisons say little about selection."


def _lean(with_all: Sequence[Comparison]) -> Iterator[str]:
    """Many small differences can all point one way, although none is detectable alone."""
    plain = [each for each in with_all if not (each.also_differs_in or np.isnan(each.difference.value))]
    gains = [each.difference.value * (-1 if each.ours.primary.lower_is_better else 1) for each in plain]
    for side, number in (
        ("worse", sum(gain < 0 for gain in gains)),
        ("better", sum(gain > 0 for gain in gains)),
    ):
        if len(plain) >= FEWEST_FOR_A_LEAN and number >= LEAN * len(plain):
            yield (
                f"Selection scored {side} than all features in {number:,} of {len(plain):,} comparisons. "
                "They share test rows, so this is not a test, but it shows which way the differences lean."
            )


def _headline(many: Sequence[Series], with_all: Sequence[Comparison]) -> str:
    if not any(series.selects and not is_fixed(series) for series in many):
        return "No method selects features, so this run says nothing about selection."
    if not with_all:
        if any(not baseline.selects for _, baseline in partners(many)):
            return "No selector has finished beside its all-features baseline, so none can be compared yet."
        return (
            "This run cannot say whether selection helped: run the same classifier with the selector 'all'."
        )
    if all(each.also_differs_in for each in with_all):
        return (
            "This run cannot say what selection changed, because other settings also differ: "
            "add a method with the same settings and the selector 'all'."
        )
    findings = Counter(each.finding for each in with_all)
    if findings["better"] and findings["worse"]:
        answer = "Selection helped in some cases and hurt in others"
    elif findings["better"] or findings["worse"]:
        some = "" if len(findings) == 1 else " in some cases"
        answer = f"Selection {'helped' if findings['better'] else 'hurt'}{some}"
    elif tested := findings["no detectable difference"]:
        scope = f" in any of {tested:,} comparisons" if tested > 1 else ""
        if any(each.also_differs_in for each in with_all):
            scope += " where nothing else differs"
        return f"Selection made no detectable difference to the test score{scope}."
    else:
        return "No test of selection was possible."
    if len(with_all) == 1:
        return f"{answer}."
    return f"{answer}. Against all features: {_tally(with_all, many, named=len(with_all) > MOST_SENTENCES)}."


def _tally(comparisons: Sequence[Comparison], many: Sequence[Series], named: bool = True) -> str:
    parts: list[str] = []
    for finding in _FINDINGS:
        if found := [each for each in comparisons if each.finding == finding]:
            share = f"{len(found):,} of {count(len(comparisons), 'comparison')}"
            parts.append(f"{finding} in {f'{len(found):,}' if parts else share}")
            if named and found[0].result in ("better", "worse"):
                parts[-1] += f" ({listed((subject(each.ours, many) for each in found), 3)})"
    return ("; " if any(each.also_differs_in for each in comparisons) else ", ").join(parts)


def _scale(metric: Metric, values: Sequence[float]) -> tuple[float, int, str]:
    """The factor, decimals and unit in which to word differences."""
    if metric.unit == "share":
        return 100, 1, " points"
    return 1, digits_for(values) if metric.has_units else 3, ""


def _each_selector(many: Sequence[Series], with_all: Sequence[Comparison]) -> list[str]:
    if len(with_all) <= MOST_SENTENCES:
        return [_one(each, many) for each in with_all]
    by_selector: dict[tuple[str, str], list[Comparison]] = {}
    for each in (each for each in with_all if not each.also_differs_in):
        # Errors in different targets' units cannot be pooled.
        unit = each.ours.data.name if each.ours.primary.has_units else ""
        by_selector.setdefault((each.ours.method.selector, each.ours.primary.name + unit), []).append(each)
    groups = list(by_selector.values())
    shown = [_one(some[0], many) if len(some) == 1 else _several(some) for some in groups[:MOST_SENTENCES]]
    return (
        [*shown, "The other comparisons are in comparisons.csv."] if len(groups) > MOST_SENTENCES else shown
    )


def _one(comparison: Comparison, many: Sequence[Series]) -> str:
    ours, result = comparison.ours, comparison.difference
    kept = f"{subject(ours, many)} kept {ours.mean('n_features'):,.0f} of {count(ours.width, 'feature')}"
    if len(set(defined(ours.values("n_features")))) > 1:
        kept += " on average"
    label = in_sentence(ours.primary.label)
    if np.isnan(result.value):
        where = " in too many splits" if 0 < comparison.n_undefined < comparison.n_splits else ""
        return f"{kept}; {label} was undefined{where}, so there is no test."
    factor, digits, unit = _scale(ours.primary, [result.value, result.low, result.high])
    change = f"{kept}; {label} changed by {result.value * factor:+z.{digits}f}{unit}"
    if np.isnan(result.p_value):
        return f"{change}. There is no test, because {_why_no_test(comparison)}."
    low, high = fixed(result.low * factor, digits), fixed(result.high * factor, digits)
    sentence = f"{change} (95% interval {low} to {high}): {comparison.result}"
    if comparison.result in ("better", "worse"):
        rival = comparison.baseline.method.name if comparison.also_differs_in else comparison.against.name
        sentence += f" than {rival} (adjusted {p_equals(comparison.p_adjusted)})"
    elif result.low > 0 or result.high < 0:
        sentence += f" by the stricter test (adjusted {p_equals(comparison.p_adjusted)})"
    if comparison.result != "better" and comparison.largest_loss > 0 and not comparison.also_differs_in:
        sentence += f". It costs at most {fixed(comparison.largest_loss * factor, digits)}{unit}"
    return f"{sentence}, {WITH_OTHER_CHANGES}." if comparison.also_differs_in else f"{sentence}."


def _why_no_test(comparison: Comparison) -> str:
    if comparison.n_groups == 1:
        return "the test rows are all of one group"
    if comparison.n_rare_units == 1:
        return f"the rarest class has only one test {'group' if comparison.n_groups else 'row'}"
    if comparison.n_pairs < 2 and not comparison.ours.one_test_set:
        return "only one distinct split has both scores"
    return "the difference never varied"


def _several(comparisons: Sequence[Comparison]) -> str:
    first = comparisons[0].ours
    sizes = span(each.ours.mean("n_features") for each in comparisons)
    widths = span(each.ours.width for each in comparisons)
    sentence = f"{first.method.selector} kept {sizes} of {widths} features"
    changes = defined([each.difference.value for each in comparisons])
    if not len(changes):
        return f"{sentence}."
    factor, digits, unit = _scale(first.primary, changes.tolist())
    mean = f"{changes.mean() * factor:+z.{digits}f}{unit}"
    sentence += f"; {in_sentence(first.primary.label)} changed by {mean} "
    sentence += f"on average ({count(len(changes), 'comparison')}, from {span(changes * factor, digits)})."
    if (loss := defined([each.largest_loss for each in comparisons]).max(initial=0)) > 0:
        sentence += f" It costs at most {fixed(loss * factor, digits)}{unit}."
    return sentence


def optimism(many: Sequence[Series]) -> Iterator[str]:
    searched = [each for each in many if each.searched and not each.mostly_undefined(each.primary.name)]
    for metric in dict.fromkeys(each.primary for each in searched if not each.primary.has_units):
        gap = mean_of(np.concatenate([each.optimism for each in searched if each.primary == metric]))
        factor, digits, unit = _scale(metric, [gap])
        if round(gap * factor, digits) > 0:
            yield (
                f"The searches' own {in_sentence(metric.label)} was {fixed(gap * factor, digits)}{unit} "
                "better than on test rows, on average. Report the test score, not the search score."
            )


def _ranks(many: Sequence[Series]) -> Iterator[str]:
    for ranks in rank_methods(many)[:2]:
        if np.isnan(p_value := ranks.friedman.p_value):
            continue
        best = min(ranks.mean_ranks.values())
        leaders = listed((each.method.name for each, rank in ranks.mean_ranks.items() if rank == best), 3)
        finding = "the methods differ" if p_value < ALPHA else "there is no detectable difference"
        yield (
            f"Over {ranks.n_datasets} data sets at {ranks.split}, {leaders} had the best mean rank "
            f"({best:.1f} of {len(ranks.mean_ranks)}). By Friedman's test, {finding} "
            f"({p_equals(p_value)})."
        )


def _chance(many: Sequence[Series]) -> Iterator[str]:
    tests = [(len(null), p) for null, p in map(permutation_test, many) if not np.isnan(p)]
    if not tests:
        return
    shuffles = max(number for number, _ in tests)
    if shuffles < (fewest := round(1 / ALPHA) - 1):
        yield f"{count(shuffles, 'permutation')} cannot give p ≤ {ALPHA}: use at least {fewest}."
        return
    above = sum(p <= ALPHA for _, p in tests)
    yield (
        f"{above} of {count(len(tests), 'result')} beat shuffled targets "
        f"(p ≤ {ALPHA}, unadjusted, {count(shuffles, 'permutation')})."
    )


def _has_ample_test_set(series: Series) -> bool:
    """So many independent rows, and of every class, that more splits would add little."""
    rarest = series.matrices[0].sum(axis=1).min() if series.matrices else AMPLE_CASES
    return not series.test_groups and series.mean("n_test") >= AMPLE_ROWS and rarest >= AMPLE_CASES


def _caveat(comparisons: Sequence[Comparison]) -> Iterator[str]:
    single = [each.ours for each in comparisons if each.ours.one_test_set and each.ours.design.is_random]
    single = [series for series in single if not _has_ample_test_set(series)]
    if single:
        rows = span(series.mean("n_test") for series in single)
        which = "Each comparison" if len(single) == len(comparisons) else "A hold-out comparison"
        advice = "Set repeats to 10 or more to compare them."
        if single[0].same_split:
            advice = "To test on new splits, write `repeats` in place of `runs`."
        yield (
            f"{which} is based on one test set of {rows} rows, and another split could rank the methods "
            f"differently. {advice}"
        )
