"""Columns that may be known only after the outcome. No test can prove that, so `init` asks."""

import re

import numpy as np
import pandas as pd

from fsrun.arrays import Array
from fsrun.data.checks.ids import words
from fsrun.data.dataset import Dataset

MOST_ROWS = 5000
FIRST_YEAR = 1800  # A time that is never smaller is a date.
_UNIT = r"time|times|days?|weeks?|wks?|months?|mos?|mths?|years?|yrs?|duration|dur|period|t"
_END = r"death|died|dead|event|relapse|recurrence|progression|censor\w*|failure|outcome|discharge|last \w+"
_STUDY = (
    r"follow ?up|followed|fup?|surv\w*|os|pfs|dfs|rfs|efs|dss|dmfs|pfi|dfi|censor\w*|at risk|person|alive"
)
_FOLLOW_UP = re.compile(
    rf"(?=.*\b({_UNIT}|length)\b).*\b({_STUDY}|(to|until|till|2) ({_END})|({_END}) ({_UNIT}))\b.*"
    r"|(overall )?survival|follow ?up"
    r"|(fup?|followup|surv|os|[pdre]fs|event)(time|days|months|years|yrs)|lenfol|tte|ttd"
)
_BARE_TIME = re.compile(rf"(({_UNIT}|in|obs\w*|study|total)\b ?)+|\w{{1,2}}time|stop|exit|fu|os|pfs|dfs|rfs")
_TIME = re.compile(rf"\b({_UNIT}|stay|los)\b|(time|days|months|years)\b")
_BEFOREHAND = re.compile(
    r"\b(age\w*|old|since|before|prior|previous|past|history|ago|per|onset|birth|gestation\w*|smok\w*|pack"
    r"|educ\w*|school\w*|symptom\w*|\w*thromb\w*|clot\w*|bleeding|reaction|sleep|protime|exercise|qrs|qt|baseline)\b"
)
_EVENT = re.compile(rf"{_END}|status|surviv|alive|mortal|deceased|fustat|cens|recur")


def follow_up_times(dataset: Dataset) -> list[str]:
    """Features that say for how long a subject was observed. That time ends when the event comes."""
    is_event = bool(_EVENT.search(words(" ".join([dataset.target, *dataset.classes]))))
    X, y = _sample(dataset)
    found = []
    for column, name in enumerate(dataset.features):
        text = re.sub(r"[^\w]+", " ", words(name)).strip()
        is_sure, is_bare = _FOLLOW_UP.fullmatch(text), _BARE_TIME.fullmatch(text)
        if not (is_sure or is_bare or _TIME.search(text)) or column in dataset.categories:
            continue
        known = ~np.isnan(X[:, column])
        values, answers = X[known, column], y[known]
        if len(np.unique(values)) <= 5 or not 0 <= values.min() < FIRST_YEAR:
            continue
        if is_sure or (is_bare and is_event and dataset.kind.has_classes):
            found.append(name)
        elif dataset.positive is not None and not _BEFOREHAND.search(text):
            shorter = -_correlations(pd.DataFrame(values).rank().to_numpy(), answers == dataset.positive)[0]
            evidence = abs(shorter) if is_bare or is_event else shorter
            if evidence > max(0.2, 3 / np.sqrt(len(values))):
                found.append(name)
    return found


def strongest(dataset: Dataset, count: int = 3) -> list[str]:
    """The features that say most about the target on their own, by their ranks or by their gaps."""
    X, y = _sample(dataset)
    ranks, gaps = pd.DataFrame(X).rank().to_numpy(), np.isnan(X)
    gaps = gaps - gaps.mean(axis=0) + (len(y) + 1) / 2  # About the middle rank.
    sides = [(y == label, size / len(y)) for label, size in enumerate(dataset.kind.counts(y)) if size]
    strength = np.zeros(X.shape[1])
    for side, share in sides or [(pd.Series(y).rank().to_numpy(), 1.0)]:
        explained = np.maximum(_correlations(ranks, side) ** 2, _correlations(gaps, side) ** 2)
        for column in dataset.categories:
            means = pd.Series(side, dtype=float).groupby(np.nan_to_num(X[:, column], nan=-1))
            by_chance = (means.ngroups - 2) / len(y)  # Each further level explains a little of anything.
            explained[column] = means.transform("mean").var(ddof=0) / max(side.var(), 1e-12) - by_chance
        strength += share * explained
    return [dataset.features[column] for column in np.argsort(-strength, kind="stable")[:count]]


def _sample(dataset: Dataset) -> tuple[Array, Array]:
    """Rows of the training file, with a `cut` target as its two classes."""
    rows = np.random.default_rng(0).permutation(dataset.n_own)[:MOST_ROWS]
    y = dataset.y[rows]
    return dataset.X[rows], dataset.cut.classes(y) if dataset.cut else y


def _correlations(ranks: Array, y: Array) -> Array:
    middle = (np.count_nonzero(~np.isnan(ranks), axis=0) + 1) / 2
    centred, answers = np.nan_to_num(ranks - middle), y - y.mean()
    return answers @ centred / np.maximum(np.linalg.norm(centred, axis=0) * np.linalg.norm(answers), 1e-12)
