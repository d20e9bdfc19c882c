"""The commands. Each imports what it needs when it runs, so that `--help` answers at once."""

import atexit
import gc
from collections.abc import Callable
from typing import Annotated

import typer

import fsrun
from fsrun.cli.audit import audit
from fsrun.cli.guard import guarded
from fsrun.cli.init import init
from fsrun.cli.listing import list_names
from fsrun.cli.model import fit, predict
from fsrun.cli.run import report, run

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"fsrun {fsrun.__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Feature-selection studies from one YAML file, with tables ready for a paper."""
    atexit.register(gc.freeze)  # Python's last sweep of the libraries' objects would take half a second.


COMMANDS: dict[str, Callable[..., None]] = {
    "init": init,
    "run": run,
    "report": report,
    "fit": fit,
    "predict": predict,
    "audit": audit,
    "list": list_names,
}
for name, command in COMMANDS.items():
    app.command(name)(guarded(command))
