"""The tables on searches in docs/selectors.md, from the rows that searches_compared.py wrote.

python benchmarks/searches_summary.py build/searches.csv
"""

import json
import sys

import numpy as np
import pandas as pd
from searches_compared import SEARCHES, TABLES

from fsrun.analysis.statistics.significance import stability
from fsrun.selection.registry import SELECTORS

GRID = ["dataset", "classifier", "selector"]


def by_cell(rows):
    """Mean score, size, time and stability over the repeats."""

    def summarise(repeats):
        masks = np.array([np.isin(np.arange(repeats.d.iloc[0]), json.loads(f)) for f in repeats.features])
        return pd.Series(
            {
                "score": 100 * repeats.score.mean(),
                "features": masks.sum(axis=1).mean(),
                "stability": stability(masks.sum(axis=0), *masks.shape),
                "seconds": repeats.seconds.mean(),
            }
        )

    return rows[rows.selector != "exhaustive"].groupby(GRID).apply(summarise)


def overview(cells, names):
    means = cells.groupby(["selector", "dataset"]).mean()
    table = (
        means.map("{:.1f}".format)
        .score.str.cat(means.features.map("({:.0f})".format), sep=" ")
        .unstack()[names]
    )
    overall = cells.groupby("selector").mean()
    table["mean"], table["stability"] = (
        overall.score.map("{:.1f}".format),
        overall.stability.map("{:.2f}".format),
    )
    return table.loc[[name for name in SELECTORS if name in table.index]].replace("nan", "")


def nearness(rows):
    fitness = rows.pivot(
        index=["dataset", "classifier", "seed"], columns="selector", values="fitness"
    ).dropna()
    scores = rows.pivot(index=["dataset", "classifier", "seed"], columns="selector", values="score")
    searches = ["exhaustive", *SEARCHES]
    gaps = fitness[searches].sub(fitness.exhaustive, axis=0)
    return pd.DataFrame(
        {
            "optimum found (%)": 100 * (gaps < 1e-9).mean(),
            "mean fitness gap (x100)": 100 * gaps.mean(),
            "test score": 100 * scores.loc[fitness.index, searches].mean(),
        }
    )


if __name__ == "__main__":
    rows = pd.concat(map(pd.read_csv, sys.argv[1:]))
    for half in (TABLES[:6], TABLES[6:]):
        if names := [name for name in half if name in set(rows.dataset)]:
            part = rows[rows.dataset.isin(names)]
            print(overview(by_cell(part), names).to_markdown(disable_numparse=True), end="\n\n")
            print(nearness(part).to_markdown(floatfmt=".2f"), end="\n\n")
