"""Selectors by name."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from inspect import Parameter, signature
from typing import Any

from fsrun.errors import InputError, unknown
from fsrun.models.registry import make_estimator
from fsrun.search.base import Search
from fsrun.search.boa import boa
from fsrun.search.de import de
from fsrun.search.deboa import deboa
from fsrun.search.gwo import gwo
from fsrun.search.hpsogwo import hpsogwo
from fsrun.search.pso import pso
from fsrun.search.random import random_search
from fsrun.selection import rankers
from fsrun.selection.auto import auto
from fsrun.selection.plugins import is_plugin, plugin_class
from fsrun.selection.strategies import forward_selection, swarm

DEFAULT_K = 10
_SHARES = {"cr", "p"}
_MAY_BE_ZERO = {"w", "c1", "c2", "f", *_SHARES}


@dataclass(frozen=True)
class Kind:
    label: str
    description: str
    citation: str
    function: Callable[..., Any]  # Its keyword-only parameters are the selector's `params`.
    is_search: bool = False  # Scores subsets with the classifier.
    is_swarm: bool = False

    @property
    def options(self) -> dict[str, Any]:
        function = self.function.args[0] if isinstance(self.function, partial) else self.function
        parameters = signature(function).parameters.values()
        return {each.name: each.default for each in parameters if each.kind is Parameter.KEYWORD_ONLY}


def _swarm(label: str, description: str, citation: str, search: Callable[..., None]) -> Kind:
    return Kind(label, description, citation, partial(swarm, search), is_search=True, is_swarm=True)


SEARCHES = {
    "auto": Kind("Auto", "few features that hold up, with nothing to set", "", auto, is_search=True),
    "forward": Kind("Forward", "greedy forward selection", "Whitney 1971", forward_selection, is_search=True),
    "random": _swarm("Random search", "random subsets: the control for any search", "", random_search),
    "pso": _swarm("PSO", "binary particle swarm optimisation", "Kennedy and Eberhart 1997", pso),
    "gwo": _swarm("GWO", "binary grey wolf optimiser", "Mirjalili et al. 2014; Emary et al. 2016", gwo),
    "hpsogwo": _swarm("HPSOGWO", "hybrid of PSO and GWO", "Singh and Singh 2017", hpsogwo),
    "de": _swarm("DE", "differential evolution", "Storn and Price 1997", de),
    "boa": _swarm("BOA", "butterfly optimisation", "Arora and Singh 2019", boa),
    "deboa": _swarm("DE-BOA", "a BOA move, then a DE trial", "doi:10.32604/iasc.2023.030335", deboa),
}
RANKERS = {
    "anova": Kind("ANOVA", "top k by the F statistic", "", rankers.anova),
    "mutual_info": Kind(
        "Mutual information",
        "top k by mutual information",
        "Kraskov et al. 2004; Ross 2014",
        rankers.mutual_info,
    ),
    "mrmr": Kind("mRMR", "top k by relevance over redundancy", "Ding and Peng 2005", rankers.mrmr),
    "lasso": Kind("Lasso", "first k to enter an L1-penalised linear model", "Tibshirani 1996", rankers.lasso),
    "rfe": Kind("RFE", "last k left by recursive elimination", "Guyon et al. 2002", rankers.rfe),
    "rf_importance": Kind(
        "Forest importance", "top k by a random forest's importance", "Breiman 2001", rankers.rf_importance
    ),
}
SELECTORS = {
    "all": Kind("All features", "no selection: the baseline", "", lambda: None),
    **SEARCHES,
    **RANKERS,
}


def is_search(name: str) -> bool:
    return name in SEARCHES or (is_plugin(name) and issubclass(plugin_class(name), Search))


def check_options(name: str, options: dict[str, Any], also_known: tuple[str, ...] = ()) -> None:
    """Refuse a parameter that the selector lacks, or a value that it cannot use."""
    if name == "rf_importance":
        known = make_estimator("rf", {}, "classification", 0).get_params()
    else:
        known = SELECTORS[name].options
    for option, value in options.items():
        if option not in known:
            if not (known or also_known):
                raise InputError(f"{name!r} takes no parameters; a search's budget belongs under `search`")
            raise InputError(unknown(f"parameter of {name}", option, [*also_known, *known]))
        if name != "rf_importance":
            _check_number(option, value, whole=isinstance(known[option], int))


def _check_number(option: str, value: Any, whole: bool) -> None:
    if isinstance(value, bool) or not isinstance(value, int if whole else int | float):
        raise InputError(f"{option} must be a {'whole ' if whole else ''}number, not {value!r}")
    if option in _SHARES and not 0 <= value <= 1:
        raise InputError(f"{option} must lie between 0 and 1, not {value!r}")
    if not (value > 0 or (value == 0 and option in _MAY_BE_ZERO)):
        raise InputError(f"{option} must be above 0, not {value!r}")
