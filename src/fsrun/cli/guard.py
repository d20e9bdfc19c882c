"""Turn bad input and interruption into a message and an exit status, for every command."""

import signal
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import typer

from fsrun.errors import InputError
from fsrun.printable import printable

__all__ = ["CELLS_FAILED", "guarded", "printable", "say"]

CELLS_FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130


def say(text: str) -> None:
    typer.echo(printable(text), err=True)


def _interrupt(number: int, frame: Any) -> None:
    # A second Ctrl-C must not break into the stopping of workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise KeyboardInterrupt


def guarded(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def call(*args: Any, **kwargs: Any) -> None:
        earlier = {stop: signal.signal(stop, _interrupt) for stop in (signal.SIGINT, signal.SIGTERM)}
        if hasattr(sys.stdout, "reconfigure"):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            command(*args, **kwargs)
        except InputError as error:
            say(f"Error: {error}")
            raise typer.Exit(BAD_INPUT) from None
        except KeyboardInterrupt as stop:
            say(" ".join(["Stopped.", *getattr(stop, "__notes__", [])]))
            raise typer.Exit(INTERRUPTED) from None
        finally:
            for number, handler in earlier.items():
                signal.signal(number, handler)

    return call
