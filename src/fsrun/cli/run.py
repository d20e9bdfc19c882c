"""`fsrun run` and `fsrun report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import fsrun
from fsrun.cli.guard import CELLS_FAILED, printable, say

if TYPE_CHECKING:
    from fsrun.analysis import Study
    from fsrun.runner.progress import Progress

Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Output folder.  [default: results/<config name>]")
]


def run(
    config: Annotated[Path, typer.Argument(metavar="CONFIG", help="The study's YAML file.")],
    out: Out = None,
    jobs: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Worker processes.  [default: one for each core]")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check the config, and list what a run would compute.")
    ] = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on a Dask cluster instead of this machine.")
    ] = None,
) -> None:
    """Run a study, and write its tables, figures and report."""
    from fsrun.cli.progress import shown_progress

    if dry_run:
        with shown_progress() as progress:
            grid = fsrun.plan(config, out, progress=progress)
        rows = [[printable(str(value)) for value in row] for row in grid.itertuples(index=False)]
        from tabulate import tabulate

        typer.echo(tabulate(rows, headers=list(grid.columns), disable_numparse=True))
        cells, stored = grid["cells"].sum(), grid["stored"].sum()
        typer.echo(f"\n{cells:,} cells: {stored:,} stored, {cells - stored:,} to compute.")
        return
    folder = None

    def listen(event: "Progress") -> None:
        nonlocal folder
        if event.stage == "plan":
            folder = event.text
        progress(event)

    try:
        with shown_progress() as progress:
            study = fsrun.run(config, out, jobs=jobs, scheduler=scheduler, progress=listen)
    except KeyboardInterrupt as stop:
        if folder is not None:
            stop.add_note(
                f"The finished results are kept. Run the same command to continue, "
                f"or `fsrun report {folder}` to see them."
            )
            if Path(folder, "report.html").exists():
                stop.add_note("The report in that folder is from an earlier run.")
        raise
    _finish(study)


def report(
    source: Annotated[Path, typer.Argument(metavar="DIR_OR_CONFIG", help="An output folder, or its config.")],
    out: Out = None,
    predictions: Annotated[
        Path | None,
        typer.Option(metavar="FILE.csv", help="Also write each row's test predictions, with ids."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace that file if it exists.")] = False,
) -> None:
    """Write the tables, figures and report again from what is stored."""
    from fsrun.output_files import require_free
    from fsrun.report.ownership import Owner
    from fsrun.report.predictions import write_predictions

    require_free(predictions, force, source)
    study = fsrun.rebuild_report(Owner(source).folder(out) if source.is_file() else source)
    if predictions:
        write_predictions(study, predictions, force)
    _finish(study, predictions)


def _finish(study: "Study", predictions: Path | None = None) -> None:
    from rich.console import Console

    from fsrun.cli.show import show

    show(study, Console())
    say(f"Tables, figures and report.html are in {study.report_folder}")
    if predictions:
        say(f"Each row's test predictions are in {predictions}")
    if study.report_folder != study.folder:
        say(f"This run is incomplete, so the report of an earlier run was kept in {study.folder}")
    if not study.is_latest:
        say("These are an earlier run's results, because the latest run stopped before it had any.")
    if len(study.failures):
        say("Some results failed. Run the same command again to retry only those.")
        raise typer.Exit(CELLS_FAILED)
