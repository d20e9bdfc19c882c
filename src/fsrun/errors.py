"""The error a user can mend, and the wording that such errors share."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType

MOST_LISTED = 20


class InputError(ValueError):
    """A bad config, file or argument.

    The message names the cause and the place. The command line prints it without a traceback.

    Examples
    --------
    >>> import fsrun
    >>> try:
    ...     fsrun.plan({"dataset": "wdbc", "classifiers": ["svn"]})
    ... except fsrun.InputError as error:
    ...     print(str(error).rpartition(": ")[2])
    unknown classifier 'svn'. Did you mean 'svm'?
    """


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """Say that `name` is not one of `known`, with the nearest that is."""
    names = {str(item).casefold(): str(item) for item in known}
    message = f"unknown {kind} {name!r}."
    if near := get_close_matches(str(name).casefold(), names, n=1):
        return f"{message} Did you mean {names[near[0]]!r}?"
    if not names:
        return message
    more = ", ..." if len(names) > MOST_LISTED else ""
    return f"{message} Choose from: {', '.join(list(names.values())[:MOST_LISTED])}{more}"


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional library, or give the command that installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"{purpose} needs the '{extra}' extra ({error}). "
            f"In the fsrun checkout, run: pip install '.[{extra}]'"
        ) from error
