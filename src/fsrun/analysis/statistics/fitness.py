"""Which searches minimise the same function, so that their values of fitness can be compared."""

from collections import Counter
from collections.abc import Sequence

from fsrun.analysis.statistics.series import Series, group_by
from fsrun.selection.auto_rows import ENOUGH_TO_TRAIN

# These say how a search goes about its work. All other settings change what a subset's fitness is.
_MEANS_OF_SEARCH = {"evaluations", "population", "iterations", "max_features", "kernels", "metric"}


def fitness_function(series: Series) -> str:
    """Equal for searches that give every subset the same fitness on the same rows."""
    recipe = series.method.recipe
    # `auto` always uses inner folds, and only a sample of many rows.
    has_own_folds = recipe.selector.type == "auto" and bool(
        recipe.search.holdout or series.data.n_rows > ENOUGH_TO_TRAIN
    )
    parts = (
        series.primary.name,
        recipe.search.model_dump(exclude=_MEANS_OF_SEARCH),
        recipe.classifier.type,
        sorted(recipe.classifier.while_searching.items()),
        recipe.preprocess,
        recipe.selector.after,  # The size penalty is a share of the features that reach the search.
        sorted((name, values) for name, values in recipe.tune.items() if not _is_search_option(name)),
        has_own_folds,
    )
    return repr(parts)


def _is_search_option(path: str) -> bool:
    return path.startswith("selector.") and not path.startswith("selector.after.")


def with_same_fitness(many: Sequence[Series]) -> list[Series]:
    """Of each data set and split, the searches that share the most common fitness function."""
    kept = set()
    for searches in group_by([each for each in many if each.curves], "dataset", "split").values():
        functions = [fitness_function(series) for series in searches]
        ((usual, _),) = Counter(functions).most_common(1)
        kept |= {series for series, own in zip(searches, functions, strict=True) if own == usual}
    return [series for series in many if series in kept]
