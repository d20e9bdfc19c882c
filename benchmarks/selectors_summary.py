"""The tables of docs/selectors.md, from the rows that selectors_compared.py wrote.

python benchmarks/selectors_summary.py benchmarks/selector_scores.csv
"""

import sys

import numpy as np
import pandas as pd
from real_data import DESIGN, FINAL, NUMERIC, WIDE


def read(paths):
    """One row for each split of each method, with scores in points."""
    rows = pd.concat(map(pd.read_csv, paths), ignore_index=True)
    rows = rows.assign(score=rows.scores.str.split(), size=rows.sizes.str.split())
    rows = rows.explode(["score", "size"]).astype({"score": float, "size": float})
    # Least squares on many columns can reach an R² of -50, and any selector would seem to gain that much.
    rows["score"] = 100 * rows.score.clip(lower=0)
    rows["split"] = rows.groupby(level=0).cumcount()
    # The elastic net predicts by itself, and is set against `auto` with each classifier.
    own = rows[rows.classifier == "own"]
    copies = [own.assign(classifier=classifier) for classifier in ("lr", "rf")]
    return pd.concat([rows[rows.classifier != "own"], *copies], ignore_index=True)


def by_table(rows):
    means = rows.groupby(["dataset", "selector", "classifier"], sort=False)[["score", "size"]].mean()
    shown = means.apply(lambda row: f"{row['score']:.1f} ({row['size']:.0f})", axis=1).unstack([1, 2])
    columns = [(s, c) for c in ("lr", "rf") for s in ("all", "auto")] + [("elastic_net", "lr")]
    return shown[columns].set_axis([" + ".join(column) for column in columns], axis=1)


def against(rows, rival):
    """For each table and classifier, `auto` beside a rival on the splits that both ran."""
    ours, theirs = (rows[rows.selector == name] for name in ("auto", rival))
    pairs = ours.merge(theirs, on=["dataset", "classifier", "split", "width"], suffixes=("", "_rival"))
    figures = ["score", "score_rival", "size", "size_rival", "stability", "stability_rival", "width"]
    means = pairs.groupby(["dataset", "classifier"])[figures].mean()
    return means.assign(lead=means.score - means.score_rival)


def against_all_features(rows):
    cells = against(rows, "all").reset_index()
    cells["share"] = 100 * cells["size"] / cells.width
    cells["target"] = np.where(cells.dataset.isin(NUMERIC), "numbers", "classes")
    cells = pd.concat([cells, cells.assign(target="both")])
    return (
        pd.concat([cells, cells.assign(classifier="both")])
        .groupby(["target", "classifier"])
        .agg(mean_lead=("lead", "mean"), worst=("lead", "min"), percent_kept=("share", "mean"))
    )


def against_rivals(rows):
    table = {}
    for rival in rows.selector[rows.selector != "auto"].unique():
        cells = against(rows, rival)
        table[rival] = {
            **cells.lead.groupby("classifier").mean().add_prefix("lead, "),
            "lead": cells.lead.mean(),
            **cells[["size", "size_rival", "stability", "stability_rival"]].mean(),
        }
    return pd.DataFrame(table).T


def show(title, table):
    print(title, table.to_markdown(floatfmt=".2f"), sep="\n\n", end="\n\n")


if __name__ == "__main__":
    everything = read(sys.argv[1:])
    for half, names in {"Design": DESIGN, "Final": FINAL}.items():
        rows = everything[everything.dataset.isin(names) & (everything.classifier != "knn")]
        if rows.empty:
            continue
        narrow, wide = rows[rows.width < WIDE], rows[rows.width >= WIDE]
        show(f"{half} half", by_table(rows).reindex(names))
        show("Narrow tables, against all features", against_all_features(narrow))
        show("Narrow tables, auto's lead over each rival", against_rivals(narrow))
        show("Wide tables", against_rivals(wide))
        if "madelon" in names:
            show("Wide tables but madelon", against_rivals(wide[wide.dataset != "madelon"]))
    knn = everything[everything.classifier == "knn"].groupby("selector")
    show("Madelon with KNN", knn[["score", "balanced_accuracy", "size"]].mean())
