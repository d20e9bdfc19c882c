"""Show a run's progress: a bar on a terminal, and a line now and then in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from fsrun.cli.guard import printable

if TYPE_CHECKING:
    from fsrun.runner.progress import Progress as Event

LOG_SECONDS = 30


def _describe(event: "Event") -> str:
    if event.stage == "download":
        total = f" of {event.total / 1e6:.0f}" if event.total else ""
        return f"Downloading: {event.done / 1e6:.0f} MB{total}"
    if event.stage == "report":
        return "Writing tables and figures"
    text = f"{event.done:,} of {event.total:,} cells" + (f" ({event.text})" if event.text else "")
    return (
        f"{text}, about {timedelta(seconds=round(event.seconds_left))} left" if event.seconds_left else text
    )


def _announcement(event: "Event") -> str:
    if event.stage == "plan":
        assert event.total is not None
        return f"{event.total:,} cells: {event.done:,} stored, {event.total - event.done:,} to compute."
    if event.stage == "compile":
        return f"Compiling fast code for {event.text}. Later runs will not need this step."
    return event.text if event.stage in ("download", "note") else ""


@contextmanager
def shown_progress() -> Iterator[Callable[["Event"], None]]:
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    columns = (BarColumn(), TextColumn("{task.description}", markup=False))
    said: set[str] = {""}
    logged = time.monotonic()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Reading the config and data", total=None)

        def listen(event: "Event") -> None:
            nonlocal logged
            if (announcement := _announcement(event)) not in said:
                said.add(announcement)
                console.print(printable(announcement))
            if event.stage in ("compile", "note"):
                return
            bar.update(task, description=_describe(event), completed=event.done, total=event.total)
            if not console.is_terminal and event.total and time.monotonic() - logged > LOG_SECONDS:
                logged = time.monotonic()
                console.print(_describe(event))

        yield listen
