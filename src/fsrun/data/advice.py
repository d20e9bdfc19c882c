"""Wording that tells the user what to add to the config."""

import json
import re
from typing import Any

from fsrun.errors import InputError

MOST_PROBLEMS = 12


class Undecided(InputError):
    """The config must decide something about the data. `fsrun init` takes the cautious choice offered."""

    def __init__(self, finding: str, fix: str = "", cautious: dict[str, Any] | None = None) -> None:
        super().__init__(f"{finding} {fix}".strip())
        self.finding, self.fix = finding, fix
        self.cautious = cautious or {}


class Problems:
    """Collects the errors of independent checks, each in a `with` block, so that all are reported at once."""

    def __init__(self) -> None:
        self.errors: dict[str, InputError] = {}

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        if isinstance(error, InputError):
            self.errors |= getattr(error, "parts", {str(error): error})
        return isinstance(error, InputError)

    def stop(self) -> None:
        """Raise the first that `init` can settle, or else the first, with the messages of all."""
        if not self.errors:
            return
        error: Any = min(self.errors.values(), key=lambda error: not getattr(error, "cautious", None))
        if len(self.errors) > 1:
            lines = [
                f"The data have {len(self.errors)} problems. Where fixes name the same key, join their lists."
            ]
            lines += [f"- {message}" for message in list(self.errors)[:MOST_PROBLEMS]]
            if len(self.errors) > MOST_PROBLEMS:
                lines.append(f"These are the first {MOST_PROBLEMS}.")
            error.args, error.parts = ("\n".join(lines),), self.errors
        raise error


def as_yaml(value: Any) -> str:
    """A value on one line of YAML, quoted only where it must be."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(as_yaml, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_yaml(key)}: {as_yaml(item)}" for key, item in value.items()) + "}"
    if not isinstance(value, str):
        return json.dumps(value)
    is_plain = re.fullmatch(r"[A-Za-z][\w./-]*( [\w./-]+)*", value)
    if is_plain and value.lower() not in ("true", "false", "null"):
        return value
    return json.dumps(value, ensure_ascii=not value.isprintable())


def setting(key: str, value: Any) -> str:
    return f"`{key}: {as_yaml(value)}`"


def all_settings(lines: dict[str, Any]) -> str:
    return " and ".join(setting(key, value) for key, value in lines.items())


def added(spec: object, key: str, *values: Any) -> str:
    """The setting of a list, with `values` after those that it already has."""
    return setting(key, [*getattr(spec, key), *values])
