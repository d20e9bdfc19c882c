"""What a store remembers of earlier runs: what their keys were made from, and which one was reported."""

import json
from contextlib import suppress

from fsrun.config.load import Loaded
from fsrun.runner.keys import ingredients
from fsrun.runner.store import Store

_INGREDIENTS, _REPORTED = "ingredients", "reported"


def remember(store: Store, loaded: Loaded) -> None:
    store.set_fact(_INGREDIENTS, json.dumps(ingredients(loaded)))


def changes(store: Store, loaded: Loaded) -> str:
    """Why stored cells no longer serve although their settings are the same, or nothing."""
    if store.latest() is None:
        return ""
    before = {"fsrun": ""}  # A store that does not remember is from another release.
    with suppress(ValueError, TypeError):
        before = dict(json.loads(store.fact(_INGREDIENTS) or ""))
    changed = [name for name, value in ingredients(loaded).items() if before.get(name, value) != value]
    if not changed:
        return ""
    return (
        f"Changed since the last run: {', '.join(changed)}. The cells that this affects are computed again."
    )


def set_reported(store: Store) -> None:
    store.set_fact(_REPORTED, str(store.latest()))


def reported_run(store: Store) -> int | None:
    """The number of the run whose report the folder should hold, unless that is the latest run."""
    fact = store.fact(_REPORTED) or ""
    number = int(fact) if fact.isdecimal() else store.latest_complete()
    return None if number == store.latest() else number
