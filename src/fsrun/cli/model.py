"""`fsrun fit` and `fsrun predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import fsrun
from fsrun.cli.guard import printable, say
from fsrun.cli.init import Force, Settings, given_settings
from fsrun.wording import listed

if TYPE_CHECKING:
    from fsrun.deploy.odds import OddsRatios

MOST_SHOWN = 50
MOST_CLASSES_SHOWN = 10


def fit(
    config: Annotated[Path, typer.Argument(metavar="CONFIG", help="The study's YAML file.")],
    method: Annotated[
        str | None, typer.Option(metavar="NAME", help="A method, such as auto+lr.  [default: the answer]")
    ] = None,
    dataset: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which data set, if there are several.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="PATH", help="The model to write.  [default: <config name>.skops]")
    ] = None,
    equation: Annotated[
        Path | None, typer.Option(metavar="CSV", help="For a linear model: also write its equation.")
    ] = None,
    odds_ratios: Annotated[
        Path | None, typer.Option(metavar="CSV", help="For lr: also write odds ratios from a separate refit.")
    ] = None,
    results: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The study's output folder, if `run` was given --out.")
    ] = None,
    force: Force = False,
) -> None:
    """Train the study's answer, or another method, on all rows, and save it."""
    from fsrun.cli.progress import shown_progress
    from fsrun.runner.progress import Progress

    out = out or Path(f"{config.stem}.skops")
    with shown_progress() as listen:
        trained = fsrun.fit(
            config,
            out,
            method=method,
            dataset=dataset,
            equation=equation or False,
            odds_ratios=odds_ratios or False,
            overwrite=force,
            results=results,
            progress=listen,
            download=lambda text, done, total: listen(Progress("download", text, done, total)),
        )
    for note in trained.notes:
        say(note)
    card = trained.model.card
    more = ", ..." if len(card.features) > MOST_SHOWN else ""
    counts = ", ".join(
        f"{n} of class {name}" for name, n in zip(card.classes, card.class_counts or (), strict=True)
    )
    rows = (
        f"{card.n_rows} rows ({counts})"
        if 0 < len(card.classes) <= MOST_CLASSES_SHOWN
        else f"{card.n_rows} rows"
    )
    shown = ", ".join(card.features[:MOST_SHOWN]) or "none, so the model predicts the same for every row."
    lines = [
        f"Trained {card.method} on {rows}.",
        f"Features ({len(card.features)}): {shown}{more}",
        *(f"Tuned {name}: {value}" for name, value in card.params.items()),
        *([] if card.threshold is None else [f"{card.target} was cut at {card.threshold:g}."]),
        *(
            []
            if card.decision_threshold is None
            else [f"It predicts {card.positive} at a risk of {card.decision_threshold:.2g} or more."]
        ),
        *(_odds_lines(trained.odds) if trained.odds else []),
        f"Wrote {listed(str(path) for path in (out, equation, odds_ratios) if path)}.",
    ]
    typer.echo(printable("\n".join(lines)))


def _odds_lines(odds: "OddsRatios") -> list[str]:
    from tabulate import tabulate

    rows = [
        [
            row.term,
            f"{row.odds_ratio:.4g}",
            f"{row.low:.4g} to {row.high:.4g}",
            f"{row.z:.2f}",
            f"{row.p:.2g}",
        ]
        for row in odds.terms.itertuples()
    ]
    table = tabulate(rows, ["Term", "Odds ratio", "95% interval", "Wald z", "p"], disable_numparse=True)
    fit = f"log-likelihood {odds.log_likelihood:.1f}, AIC {odds.aic:.1f}, BIC {odds.bic:.1f}"
    return ["", table, f"{odds.n_rows} rows; {fit}.", *odds.notes, ""]


def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file that `fsrun fit` wrote.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table with the model's features.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="CSV", help="Where to write.  [default: <file name>-predictions.csv]"),
    ] = None,
    response: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="The sample sheet of the new rows, if the model uses covariates."),
    ] = None,
    settings: Settings = None,
    trust: Annotated[
        list[str] | None, typer.Option(metavar="TYPE", help="Your own estimator's import path. Repeatable.")
    ] = None,
    interval: Annotated[
        bool, typer.Option("--interval", help="For an ensemble: add how far its members agree on each row.")
    ] = False,
    force: Force = False,
) -> None:
    """Apply a saved model to a new file."""
    out = out or Path(f"{file.name.partition('.')[0]}-predictions.csv")
    with given_settings(
        settings, {"model", "data", "path", "out", "trust", "overwrite", "interval"}
    ) as given:
        given = {"response": response} | given
        result = fsrun.predict(
            model, file, out, trust=trust or (), overwrite=force, interval=interval, **given
        )
    for note in result.attrs["notes"]:
        say(note)
    typer.echo(printable(f"Wrote {out}: {len(result)} predicted."))
