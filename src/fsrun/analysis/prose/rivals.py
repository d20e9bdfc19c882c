"""How the method that `compare` names did against its rivals, in plain sentences."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from fsrun.analysis.prose.names import display_names, selector_name
from fsrun.analysis.prose.wording import in_sentence, p_equals
from fsrun.analysis.statistics.baselines import RANDOM_SEARCH, BaselineKind
from fsrun.analysis.statistics.comparisons import Comparison
from fsrun.analysis.statistics.fitness import fitness_function, with_same_fitness
from fsrun.analysis.statistics.ranks import Ranks, rank_methods
from fsrun.analysis.statistics.rivals import like_with_like
from fsrun.analysis.statistics.series import Series, by_target_kind
from fsrun.analysis.statistics.significance import ALPHA, SIGNED_RANK
from fsrun.wording import count, listed

MOST_RANKINGS = 2  # Classifiers or splits. The tables have them all.
_OUTCOMES = {"better": "win", "no detectable difference": "tie", "worse": "loss"}


def outcome_of(comparison: Comparison) -> str:
    """Empty if there is no test. Methods that scored alike in every split need none to tie."""
    is_equal = abs(comparison.difference.value) < 1e-12 and (
        comparison.n_pairs > 1 or (comparison.ours.one_test_set and not comparison.measure)
    )
    return _OUTCOMES.get(comparison.result, "tie" if is_equal else "")


def tally(comparisons: Sequence[Comparison]) -> tuple[int, int, int]:
    """Wins, ties and losses."""
    counts = Counter(map(outcome_of, comparisons))
    return counts["win"], counts["tie"], counts["loss"]


def other_fitness(
    many: Sequence[Series], names: Mapping[str, str], ours: Series | None = None
) -> Iterator[str]:
    """Names the searches whose fitness cannot be set beside that of `ours`, or else beside that of most."""
    searches = [series for series in many if series.curves]
    if ours:
        functions = {
            each.data.name: fitness_function(each) for each in searches if each.method == ours.method
        }
        odd = [
            each for each in searches if functions.get(each.data.name) not in (None, fitness_function(each))
        ]
    else:
        usual = set(with_same_fitness(searches))
        odd = [each for each in searches if each not in usual]
    if odd:
        yield (
            f"The fitness of {listed(names[each.method.name] for each in odd)} is not compared, because it "
            "comes from another metric, size weight, set of inner folds, model or set of features."
        )


def compared_name(many: Sequence[Series], ours: Series, compare: str | None) -> str:
    method = ours.method
    is_crossed = method.name == f"{method.selector}+{method.classifier}"
    if method.selector == compare or (is_crossed and method.name != compare):
        return selector_name(method)
    return display_names(many)[method.name]


def rival_sentences(many: Sequence[Series], comparisons: Sequence[Comparison], compare: str) -> Iterator[str]:
    if not comparisons:
        yield f"{compare} has no finished rival with the same classifier, so it cannot be compared."
        return
    name = compared_name(many, comparisons[0].ours, compare)
    by_measure = {
        measure: [each for each in comparisons if each.measure == measure]
        for measure in (None, "fitness", "n_features")
    }
    scores, fitness, sizes = by_measure.values()
    labels = listed(in_sentence(each.ours.primary.label) for each in scores)
    rivals = count(len({each.baseline.method.selector for each in scores}), "rival")
    datasets = count(len({each.ours.data.name for each in scores}), "data set")
    untested = len(scores) - sum(tally(scores))
    more = f" Another {untested:,} had no test." if 0 < untested < len(scores) else ""
    if (variation := comparisons[0].ours.method.variation) and variation.of == compare:
        yield f"The first listed values stand for {compare}. The sensitivity table shows the others."
    yield f"In test {labels}, {name} {_record(scores, 'was better', 'worse')} ({rivals}, {datasets}).{more}"
    if any(tally(fitness)):
        yield f"In fitness, it {_record(fitness, 'was better', 'worse')}.{_carried_over(fitness, scores)}"
    # To keep fewer than all features is no achievement.
    if any(tally(selecting := [each for each in sizes if each.baseline.selects])):
        yield f"In size, against the other selectors, it {_record(selecting, 'kept fewer features', 'more')}."
    yield from too_few_runs(sizes)
    yield from _against_random(name, scores, fitness)
    groups = [
        group for group in like_with_like(many, compare) if any(s.method.is_named(compare) for s in group)
    ]
    for group in groups[:MOST_RANKINGS]:
        ours = next(each for each in group if each.method.is_named(compare))
        varying = [
            ours.labels[dimension]
            for dimension in ("classifier", "split")
            if len({each.labels[dimension] for each in many if each.method.is_named(compare)}) > 1
        ]
        where = f" ({', '.join(varying)})" if varying else ""
        kind = f"{ours.data.task} " if len(by_target_kind(many)) > 1 else ""
        for metric in (ours.primary.name, "fitness"):
            for ranks in rank_methods(group, metric):
                yield from _standing(ranks, name, compare, f"the {kind}data sets{where}")


def too_few_runs(comparisons: Sequence[Comparison]) -> Iterator[str]:
    """Say so if even winning in every run would not pass the correction for the rivals."""
    n_rivals = Counter(each.ours for each in comparisons)
    if comparisons and all(
        each.measure and _smallest_p(each) * n_rivals[each.ours] >= ALPHA for each in comparisons
    ):
        key = "runs" if comparisons[0].ours.same_split else "repeats"
        yield f"A test of fitness or size needs more runs than this study has: set `{key}` to 10 or more."


def _smallest_p(comparison: Comparison) -> float:
    """Two of the equally likely patterns of signs, or orders of two samples, are the most extreme."""
    n = comparison.n_pairs
    return 2 / (2**n if comparison.difference.test == SIGNED_RANK else math.comb(2 * n, n))


def _record(comparisons: Sequence[Comparison], won: str, lost: str) -> str:
    wins, ties, losses = tally(comparisons)
    total = count(wins + ties + losses, "comparison")
    if not wins + losses:
        return f"showed no detectable difference in {total}" if ties else "could not be tested"
    return f"{won} in {wins:,} of {total} and {lost} in {losses:,}"


def _carried_over(fitness: Sequence[Comparison], scores: Sequence[Comparison]) -> str:
    won = {(each.ours, each.baseline) for each in fitness if each.result == "better"}
    if not won:
        return ""
    both = sum(each.result == "better" for each in scores if (each.ours, each.baseline) in won)
    return (
        f" A better fitness is not a better test score: {both or 'none'} of those wins "
        f"{'was also a win' if both < 2 else 'were also wins'} on test rows."
    )


def _against_random(name: str, scores: Sequence[Comparison], fitness: Sequence[Comparison]) -> Iterator[str]:
    tallies = [
        f"{'/'.join(map(str, counts))} in {noun}"
        for noun, some in (("test score", scores), ("fitness", fitness))
        if any(counts := tally([each for each in some if each.against == RANDOM_SEARCH]))
    ]
    kinds = {BaselineKind.of(series) for each in scores for series in (each.ours, each.baseline)}
    if tallies:
        yield f"Against random search, the control, {name}'s wins/ties/losses were {listed(tallies)}."
    elif fitness and RANDOM_SEARCH not in kinds:
        yield f"Add the selector 'random', to see whether {name} does better than guessing subsets."


def _standing(ranks: Ranks, name: str, compare: str, where: str) -> Iterator[str]:
    ours = next((each for each in ranks.series if each.method.is_named(compare)), None)
    if ours is None or np.isnan(p_value := ranks.friedman.p_value):
        return
    names, own = display_names(ranks.series), ranks.mean_ranks[ours]
    place = 1 + sum(rank < own for rank in ranks.mean_ranks.values())
    sentence = (
        f"Ranked by {in_sentence(ranks.label)} over {where}, {name} is number {place} of "
        f"{len(ranks.series)} (mean rank {own:.2f}; Friedman's {p_equals(p_value)})."
    )
    differing = [each for each in ranks.mean_ranks if each is not ours and ranks.differ(ours, each)]
    sides = {
        "ahead of": [names[each.method.name] for each in differing if ranks.is_ahead(ours, each)],
        "behind": [names[each.method.name] for each in differing if not ranks.is_ahead(ours, each)],
    }
    if differing:
        told = ", and ".join(f"{side} {listed(some, 4)}" for side, some in sides.items() if some)
        yield f"{sentence} Pairwise tests put it {told}."
    elif ranks.n_datasets < ranks.fewest_datasets:
        yield f"{sentence} Pairwise tests need at least {ranks.fewest_datasets} data sets."
    else:
        yield f"{sentence} No rival differs detectably from it."
