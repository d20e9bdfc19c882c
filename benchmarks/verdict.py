"""How often the verdict claims a difference or a signal: where there is none, and where there is one.

Comparisons: each study draws a fresh data set with three independent blocks of columns. The first two carry
equal signal, so by symmetry a model fitted on one is exactly as good as a model fitted on the other. The
third has more. Each group has its own size and share of cases, and in each block its own offset and strength
of signal.

Permutation test: the features and the target both cluster by group, and are either unrelated or related.

Every split refits a small NumPy model, and the predictions go through the code that writes a run's verdict.

    python benchmarks/verdict.py [--studies 500] [--seed 1000] [--only TEXT]
"""

import argparse
import time
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit, logit, ndtri
from tabulate import tabulate

from fsrun.analysis.prose.verdict import verdict
from fsrun.analysis.statistics.baselines import partners
from fsrun.analysis.statistics.comparisons import FixedTestSet, compare_pairs, permutation_test
from fsrun.analysis.statistics.series import Series
from fsrun.analysis.statistics.significance import ALPHA
from fsrun.config.experiment import Method
from fsrun.data.dataset import Cut, Dataset
from fsrun.data.shuffle import shuffled
from fsrun.data.summary import summarise
from fsrun.runner.records import Cell, Predictions, Record
from fsrun.selection.sample import Sample
from fsrun.selection.settings import Recipe
from fsrun.splits import Cohort, parse_split

ROWS, BLOCK, NEIGHBOURS, SHUFFLES = 200, 4, 5, 19
BEST_ACCURACY = {"baseline": 0.75, "equal": 0.75, "better": 0.85}  # Balanced, of the ideal rule.
GROUP_SPREAD = 0.5  # The standard deviation of every effect of a group.
POWER_EVERY = 4  # Power needs less precision than false claims, so only some studies measure it.
BALANCED = "balanced_accuracy"


@dataclass(frozen=True)
class Population:
    name: str
    designs: list[tuple[str, int, list[str]]]  # Split, repeats and metrics.
    n_groups: int = 0
    positive_share: float = 0.4
    one_label_each: bool = False


POPULATIONS = [
    Population(
        "no groups",
        [("80-20", 1, ["accuracy", BALANCED]), ("5-fold", 1, [BALANCED]), ("80-20", 20, [BALANCED])],
    ),
    Population("4 groups", [("4-fold", 3, [BALANCED]), ("3-fold", 10, [BALANCED])], 4),
    Population("8 groups", [("3-fold", 10, [BALANCED]), ("80-20", 20, [BALANCED])], 8),
    Population("30 groups", [("5-fold", 5, [BALANCED]), ("80-20", 1, [BALANCED])], 30),
    Population("30 groups, one label each", [("80-20", 20, [BALANCED])], 30, one_label_each=True),
    Population("10 cases", [("80-20", 1, [BALANCED, "auc"]), ("5-fold", 5, [BALANCED, "auc"])], 0, 0.05),
]


def linear(X, y, train, test):
    """Linear discriminant analysis with equal priors: the probability of class 1."""
    X_train, y_train = X[train], y[train]
    means = np.array([X_train[y_train == 0].mean(axis=0), X_train[y_train == 1].mean(axis=0)])
    centred = X_train - means[y_train]
    weights = np.linalg.solve(centred.T @ centred / len(train), means[1] - means[0])
    return expit((X[test] - means.mean(axis=0)) @ weights)


def neighbours(X, y, train, test):
    """The nearest neighbours' vote, with the classes weighted equally."""
    nearest = cdist(X[test], X[train]).argpartition(NEIGHBOURS)[:, :NEIGHBOURS]
    votes, share = y[train][nearest].mean(axis=1), y[train].mean()
    return votes / share / (votes / share + (1 - votes) / (1 - share))


def least_squares(X, y, train, test):
    X = np.c_[X, np.ones(len(X))]
    return X[test] @ np.linalg.solve(X[train].T @ X[train], X[train].T @ y[train])


MODELS = {"linear": linear, "neighbours": neighbours}


def dataset(X, y, groups, numeric=False, cut=None):
    classes = {} if numeric else {"classes": ("well", "ill"), "positive": 1}
    return Dataset("simulated", X, y, tuple("abcd"), groups=groups, cut=cut, **classes)


def refit(model, data, train, test, with_scores=False):
    y = Sample.of(data, np.arange(len(data.y)), data.cut and data.cut.threshold(data.y[train])).y
    values = model(data.X, y, train, test)
    made = Predictions.model_construct(
        predicted=values > 0.5 if data.classes else values,
        scores=np.column_stack([1 - values, values]) if with_scores else None,
    )
    groups = None if data.groups is None else data.groups[test]
    return FACTS.model_copy(
        update={"n_train": len(train), "rows": test, "groups": groups, "truth": y[test], "test": made}
    )


FACTS = Record(
    features=range(BLOCK),
    n_train=0,
    rows=[],
    truth=[],
    test={"predicted": []},
    select_seconds=0,
    fit_seconds=0,
)


def splits_of(data, split, repeats, seed):
    strata = data.y if data.classes and data.cut is None else None
    design, cohort = parse_split(split), Cohort(len(data.y), strata, data.groups)
    return {
        (repeat, fold): rows
        for repeat in range(repeats)
        for fold, rows in enumerate(design.outer_folds(cohort, seed + repeat))
    }


@cache
def method(name, metric):
    selector = "all" if name == "baseline" else "anova"
    recipe = Recipe(selector={"type": selector}, classifier={"type": "lr"}, search={"metric": metric})
    return Method(name=name, selector=name, classifier="lr", recipe=recipe)


@cache
def cell(split, repeat, fold, permutation):
    return Cell(key="", dataset=0, method=0, split=split, repeat=repeat, fold=fold, permutation=permutation)


def add_records(series, records, permutation=0):
    for (repeat, fold), record in records.items():
        series.add(cell(series.split, repeat, fold, permutation), record)
    return series


def unequal_groups(generator, n_groups, spread):
    shares = generator.lognormal(0, spread, n_groups)
    return np.repeat(np.arange(n_groups), np.ceil(ROWS * shares / shares.sum()).astype(int))


def draw(population, generator):
    """A data set for each block, all with the same target and groups."""
    n_groups, share = population.n_groups, population.positive_share
    groups = unequal_groups(generator, n_groups, GROUP_SPREAD) if n_groups else np.arange(ROWS)
    spread, n_units = GROUP_SPREAD if n_groups else 0, groups.max() + 1
    if n_groups and not population.one_label_each:
        y = generator.random(len(groups)) < expit(generator.normal(logit(share), spread, n_units))[groups]
    else:
        y = (generator.permutation(n_units) < share * n_units)[groups]
    blocks = {}
    for name, best in BEST_ACCURACY.items():
        signal = 2 * ndtri(best) / BLOCK**0.5 * generator.normal(1, spread, (n_units, 1))[groups]
        offsets = generator.normal(0, spread, (n_units, BLOCK))[groups]
        X = generator.normal(size=offsets.shape) + offsets + signal * (y[:, None] - 0.5)
        blocks[name] = dataset(X, y.astype(int), groups if n_groups else None)
    return blocks


def comparison_study(population, number):
    """For each design, model and rival: whether a difference was claimed."""
    blocks = draw(population, np.random.default_rng(number))
    if number % POWER_EVERY:
        del blocks["better"]
    summary = summarise(blocks["baseline"])
    for split, repeats, metrics in population.designs:
        splits = splits_of(blocks["baseline"], split, repeats, 100 * number)
        for label, model in MODELS.items():
            fits = {
                name: {key: refit(model, data, *rows, "auc" in metrics) for key, rows in splits.items()}
                for name, data in blocks.items()
            }
            for metric in metrics:
                baseline, *rivals = (
                    add_records(Series(summary, split, method(name, metric), repeats), records)
                    for name, records in fits.items()
                )
                for rival in rivals:
                    pair, is_null = [baseline, rival], rival.method.name == "equal"
                    claims = ("Selection helped", "Selection hurt") if is_null else "Selection helped"
                    compared = compare_pairs(partners(pair), FixedTestSet(pair))
                    claimed = verdict(pair, compared)[0].startswith(claims)
                    yield (population.name, f"{repeats} x {split}", metric), (is_null, label), claimed


@dataclass(frozen=True)
class Mix:
    name: str
    n_groups: int
    size_spread: float
    likeness: float  # The share of the target's variance, before any cut, that lies between groups.
    target: str = "classes"
    n_flipped: int = 0  # Rows that get the other label than the rest of their group.


MIXES = [
    Mix("40 equal groups, one label each but one group", 40, 0, 1, n_flipped=1),
    Mix("20 unequal groups, one label each", 20, 0.8, 1),
    Mix("20 unequal groups, a few mixed", 20, 0.8, 1, n_flipped=4),
    Mix("8 unequal groups, all mixed", 8, 0.5, 0.2),
    Mix("20 unequal groups, numeric target", 20, 0.8, 0.8, "numeric"),
    Mix("20 unequal groups, cut target", 20, 0.8, 0.8, "cut"),
]


def draw_mix(mix, generator, signal):
    groups = unequal_groups(generator, mix.n_groups, mix.size_spread)

    def clustered(likeness, width):
        between, within = (generator.normal(size=(count, width)) for count in (mix.n_groups, len(groups)))
        return likeness**0.5 * between[groups] + (1 - likeness) ** 0.5 * within

    y = clustered(mix.likeness, 1)[:, 0]
    X = clustered(0.7, BLOCK) + signal * y[:, None]
    if mix.target == "classes":
        y = (y >= np.median(y)).astype(int)
        y[generator.choice(len(y), mix.n_flipped, replace=False)] ^= 1
    return dataset(X, y, groups, mix.target == "numeric", Cut(0.5) if mix.target == "cut" else None)


def permutation_study(mix, number):
    """Whether the score beat shuffled targets: with no signal, and in some studies with one."""
    for signal in [0] if number % POWER_EVERY else [0, 0.7]:
        data = draw_mix(mix, np.random.default_rng(number), signal)
        series = Series(summarise(data), "3-fold", method("baseline", None), 1)
        model = linear if data.classes else least_squares
        for permutation in range(SHUFFLES + 1):
            used = shuffled(data, 100 * number + permutation) if permutation else data
            splits = splits_of(used, series.split, 1, number)
            add_records(series, {key: refit(model, used, *rows) for key, rows in splits.items()}, permutation)
        yield (mix.name,), (not signal, "linear"), permutation_test(series)[1] <= ALPHA


def print_rates(study, cases, numbers, headers):
    claims = defaultdict(lambda: defaultdict(list))
    for case in cases:
        for number in numbers:
            for row, column, claimed in study(case, number):
                claims[row][column].append(claimed)
    columns = sorted(
        {column for row in claims.values() for column in row}, key=lambda key: (not key[0], key[1])
    )
    rows = [
        [*row, *(f"{np.mean(found[is_null, model]):.{int(is_null)}%}" for is_null, model in columns)]
        for row, found in claims.items()
    ]
    headers = [
        *headers,
        *(f"{'False claims' if is_null else 'Power'}, {model}" for is_null, model in columns),
    ]
    if rows:
        print(tabulate(rows, headers, "github", disable_numparse=True), end="\n\n", flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--studies", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1000, help="the first study's; each later one adds 1")
    parser.add_argument("--only", default="", help="simulate only the data whose name holds this text")
    options = parser.parse_args()
    numbers = range(options.seed, options.seed + options.studies)
    for study, cases, headers in (
        (comparison_study, POPULATIONS, ["Data", "Splits", "Metric"]),
        (permutation_study, MIXES, ["Permutation test"]),
    ):
        print_rates(study, [case for case in cases if options.only in case.name], numbers, headers)
    margin = 196 * (ALPHA * (1 - ALPHA) / options.studies) ** 0.5
    print(f"{options.studies} studies of about {ROWS} rows. A true 5% would show as 5 ± {margin:.1f}%.")
    print(f"{time.process_time():.0f} s of CPU time.")


if __name__ == "__main__":
    main()
