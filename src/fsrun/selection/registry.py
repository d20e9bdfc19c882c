"""Selectors by name."""

from fsrun.errors import InputError, unknown
from fsrun.imports import is_import_path
from fsrun.search.boa import boa
from fsrun.search.de import de
from fsrun.search.deboa import deboa
from fsrun.search.ga import ga
from fsrun.search.gwo import gwo
from fsrun.search.hho import hho
from fsrun.search.hpsogwo import hpsogwo
from fsrun.search.pso import pso
from fsrun.search.random import random_search
from fsrun.search.ssa import ssa
from fsrun.search.woa import woa
from fsrun.selection import rankers
from fsrun.selection.auto import auto
from fsrun.selection.filters import UnscaledRanker, most_variable
from fsrun.selection.fixed import FIXED, Fixed, keep_named
from fsrun.selection.plugins import plugin
from fsrun.selection.selectors import (
    ForestRanker,
    Ranker,
    SearchSelector,
    Selector,
    Swarm,
    forward_selection,
    keep_all,
)
from fsrun.selection.settings import Recipe
from fsrun.selection.stable import STABLE, stable

SELECTORS: dict[str, Selector] = {
    "all": Selector("All features", "no selection: the baseline", keep_all),
    FIXED: Fixed("Fixed set", "the features that you name: a baseline", keep_named),
    "auto": SearchSelector("Auto", "few features that hold up, with nothing to set", auto),
    STABLE: Selector(
        "Stability selection",
        "features that subsamples agree on, with a limit on false discoveries",
        stable,
        "Meinshausen and Bühlmann 2010; Hédou et al. 2024",
    ),
    "forward": SearchSelector("Forward", "greedy forward selection", forward_selection, "Whitney 1971"),
    "random": Swarm("Random search", "random subsets: the control for any search", random_search),
    "pso": Swarm("PSO", "binary particle swarm optimisation", pso, "Kennedy and Eberhart 1997"),
    "gwo": Swarm("GWO", "binary grey wolf optimiser", gwo, "Mirjalili et al. 2014; Emary et al. 2016"),
    "hpsogwo": Swarm("HPSOGWO", "hybrid of PSO and GWO", hpsogwo, "Singh and Singh 2017"),
    "de": Swarm("DE", "differential evolution", de, "Storn and Price 1997"),
    "boa": Swarm("BOA", "butterfly optimisation", boa, "Arora and Singh 2019"),
    "deboa": Swarm("DE-BOA", "a BOA move, then a DE trial", deboa, "Kumar et al. 2023"),
    "ga": Swarm("GA", "genetic algorithm", ga, "Holland 1975; Siedlecki and Sklansky 1989"),
    "woa": Swarm("WOA", "binary whale optimisation algorithm", woa, "Mirjalili and Lewis 2016"),
    "hho": Swarm("HHO", "binary Harris hawks optimisation", hho, "Heidari et al. 2019"),
    "ssa": Swarm("SSA", "binary salp swarm algorithm", ssa, "Mirjalili et al. 2017"),
    "variance": UnscaledRanker("Variance", "top k by variance, whatever the target", most_variable),
    "anova": Ranker("ANOVA", "top k by the F statistic", rankers.anova),
    "mutual_info": Ranker(
        "Mutual information",
        "top k by mutual information",
        rankers.mutual_info,
        "Kraskov et al. 2004; Ross 2014",
    ),
    "mrmr": Ranker("mRMR", "top k by relevance over redundancy", rankers.mrmr, "Ding and Peng 2005"),
    "lasso": Ranker(
        "Lasso", "first k to enter an L1-penalised linear model", rankers.lasso, "Tibshirani 1996"
    ),
    "rfe": Ranker("RFE", "last k left by recursive elimination", rankers.rfe, "Guyon et al. 2002"),
    "rf_importance": ForestRanker(
        "Forest importance", "top k by a random forest's importance", rankers.rf_importance, "Breiman 2001"
    ),
}


def get_selector(name: str) -> Selector:
    return plugin(name) if is_import_path(name) else named(name, Selector, "selector")


def named(name: str, kind: type[Selector], noun: str) -> Selector:
    """The built-in selector of that name, which must be of that kind."""
    if not isinstance(SELECTORS.get(name), kind):
        raise InputError(unknown(noun, name, names_of(kind)))
    return SELECTORS[name]


def names_of(kind: type[Selector]) -> list[str]:
    return [name for name, selector in SELECTORS.items() if isinstance(selector, kind)]


def count_searches(recipe: Recipe) -> int:
    return sum(get_selector(stage.type).is_search for stage in recipe.selector.stages)
