"""Wording that tells the user what to add to the config."""

import json
import re
from typing import Any

from fsrun.errors import InputError


class Undecided(InputError):
    """The config must decide something about the data. `fsrun init` takes the cautious choice offered."""

    def __init__(self, finding: str, fix: str = "", cautious: dict[str, Any] | None = None) -> None:
        super().__init__(f"{finding} {fix}".strip())
        self.finding = finding
        self.cautious = cautious or {}


def as_yaml(value: Any) -> str:
    """A value on one line of YAML, quoted only where it must be."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(as_yaml, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {as_yaml(item)}" for key, item in value.items()) + "}"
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
