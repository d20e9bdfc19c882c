"""`compare`: the selector or method that is set against each of the others."""

from collections.abc import Sequence

from fsrun.config.errors import ConfigError
from fsrun.config.experiment import Method
from fsrun.config.outputs import canonical
from fsrun.config.schema import ConfigFile
from fsrun.data.dataset import Dataset
from fsrun.errors import unknown
from fsrun.wording import quoted_list


def with_compare_checked(written: ConfigFile, methods: Sequence[Method]) -> ConfigFile:
    """The config, with `compare` spelt as the name that the methods have."""
    if written.compare is None:
        return written
    name = _spelling(written.compare, methods)
    ours = [method for method in methods if method.is_named(name)]
    if len(ours) == len(methods):
        raise ConfigError(("compare",), f"{name!r} has no rival; add another selector or method")
    if len({method.classifier for method in ours}) < len(ours):
        choices = quoted_list(method.name for method in ours)
        raise ConfigError(("compare",), f"{name!r} is the selector of {choices}; name one of these methods")
    if all(method.variation and method.variation.of == name for method in methods):
        # With no other selector, the other values are the rivals.
        name = ours[0].selector
    return written.model_copy(update={"compare": name})


def check_rival_tables(written: ConfigFile, methods: Sequence[Method], datasets: Sequence[Dataset]) -> None:
    ours = [method for method in methods if method.is_named(written.compare)]
    scores = (data.kind.metric(method.recipe.search.metric).name for method in ours for data in datasets)
    tested = [*scores, "fitness", "n_features"]
    for position, table in enumerate(written.tables):
        if table.kind == "rivals" and written.compare is None:
            message = "a table of rivals needs `compare: NAME`, the selector or method to set against them"
            raise ConfigError(("tables", position, "kind"), message)
        if table.kind == "rivals" and not set(map(canonical, table.metrics)) <= set(tested):
            message = f"rivals are tested only in {quoted_list(tested)}; `search.metric` sets the test score"
            raise ConfigError(("tables", position, "metrics"), message)


def _spelling(name: str, methods: Sequence[Method]) -> str:
    """A selector may also be called by its type or class, or in other capitals, if only one fits."""
    types = {
        (each.variation.of if each.variation else each.selector): each.recipe.selector.type
        for each in methods
    }
    known = list(
        dict.fromkeys([*types, *(each.selector for each in methods), *(each.name for each in methods)])
    )
    if name in known:
        return name
    fitting = {each for each in known if each.casefold() == name.casefold()} or {
        selector
        for selector, kind in types.items()
        if name.casefold() in (kind.casefold(), kind.rpartition(".")[2].casefold())
    }
    if len(fitting) != 1:
        choices = [each for each in known if each in fitting] or known
        raise ConfigError(("compare",), unknown("selector or method", name, choices))
    return fitting.pop()
