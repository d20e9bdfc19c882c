"""`fsrun init`."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

import fsrun
from fsrun.cli.guard import printable
from fsrun.errors import InputError

Force = Annotated[bool, typer.Option("--force", help="Replace the output file if it exists.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="LINE", help="A data set key, as in --set 'encoding: cp1252'. Repeatable."),
]


@contextmanager
def given_settings(lines: list[str] | None, reserved: set[str]) -> Iterator[dict[str, Any]]:
    """Messages spell out lines for a config. Here there is none, so say how to give them."""
    from fsrun.cli.settings import parse

    settings = parse(lines or ())
    if clash := sorted(settings.keys() & reserved):
        raise InputError(f"{clash[0]!r} cannot be given with --set")
    try:
        yield settings
    except InputError as error:
        if not any(": " in part for part in str(error).split("`")[1::2]):
            raise
        raise InputError(f"{error}\nGive such a line to this command as --set 'key: value'.") from error


def init(
    file: Annotated[Path | None, typer.Argument(metavar="FILE", help="Your table.")] = None,
    target: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN", help="The column to predict: its name, or else its position. Repeatable."
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="PATH", help="The config to write.  [default: <name>.yaml]")
    ] = None,
    example: Annotated[
        str | None, typer.Option(metavar="NAME", help="Write an example's config instead, such as wdbc.")
    ] = None,
    settings: Settings = None,
    force: Force = False,
) -> None:
    """Describe a data file, and write a config for it."""
    if example is not None:
        if file or target or settings or force:
            raise InputError("--example goes with --out only")
        from fsrun.config.examples import write_example

        written = write_example(example, out or Path(f"{example}.yaml"))
    elif file is None or not target:
        raise InputError("write `fsrun init FILE --target COLUMN`, or `fsrun init --example NAME`")
    else:
        with given_settings(settings, {"file", "path", "target", "out", "overwrite"}) as given:
            proposal = fsrun.init(file, target, out, overwrite=force, **given)
        typer.echo(printable(proposal.description()) + "\n")
        written = [proposal.path]
    typer.echo(
        printable(f"Wrote {', '.join(map(str, written))}. Next: fsrun run {shlex.quote(str(written[0]))}")
    )
