"""`fsrun run` and `fsrun report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import fsrun
from fsrun.cli.guard import CELLS_FAILED, printable, say

if TYPE_CHECKING:
    from fsrun.analysis import Study

Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Output folder.  [default: results/<config name>]")
]


def default_folder(config: Path) -> Path:
    return Path("results", config.stem)


def run(
    config: Annotated[Path, typer.Argument(metavar="CONFIG", help="The study's YAML file.")],
    out: Out = None,
    jobs: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Worker processes.  [default: one for each core]")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check the config; list the grid and what is stored.")
    ] = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on a Dask cluster instead of this machine.")
    ] = None,
) -> None:
    """Run a study, and write its tables, figures and report."""
    from fsrun.cli.progress import shown_progress

    folder = out or default_folder(config)
    if dry_run:
        with shown_progress() as progress:
            grid = fsrun.plan(config, folder, progress=progress)
        rows = [[printable(value) for value in row] for row in grid.itertuples(index=False)]
        from tabulate import tabulate

        typer.echo(tabulate(rows, headers=list(grid.columns), disable_numparse=True))
        cells, stored = grid["cells"].sum(), grid["stored"].sum()
        typer.echo(f"\n{cells:,} cells: {stored:,} stored, {cells - stored:,} to compute.")
        return
    try:
        with shown_progress() as progress:
            study = fsrun.run(config, folder, jobs=jobs, scheduler=scheduler, progress=progress)
    except KeyboardInterrupt as stop:
        stop.add_note(
            f"Finished cells are kept. Run the same command to go on, or `fsrun report {folder}` to see them."
        )
        raise
    _finish(study, folder)


def report(
    source: Annotated[Path, typer.Argument(metavar="DIR_OR_CONFIG", help="An output folder, or its config.")],
    out: Out = None,
) -> None:
    """Write the tables, figures and report again from what is stored."""
    folder = (out or default_folder(source)) if source.is_file() else source
    _finish(fsrun.rebuild_report(folder), folder)


def _finish(study: "Study", folder: Path) -> None:
    from rich.console import Console

    from fsrun.cli.show import show

    show(study, Console())
    say(f"Tables, figures and report.html are in {folder}")
    if len(study.failures):
        say("Some cells failed. Running the config again retries only those.")
        raise typer.Exit(CELLS_FAILED)
