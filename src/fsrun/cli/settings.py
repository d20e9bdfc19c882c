"""Data set keys given outside a config, checked as a config's are."""

from collections.abc import Iterable
from typing import Any

import yaml

from fsrun.errors import InputError


def parse(lines: Iterable[str]) -> dict[str, Any]:
    """From lines such as `drop: [a, b]`. Values stay text until the spec gives them a type."""
    settings: dict[str, Any] = {}
    for line in lines:
        try:
            parsed = yaml.load(line, yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError):
            parsed = None
        if not isinstance(parsed, dict):
            raise InputError(f"--set takes a line of a config, such as 'encoding: cp1252', not {line[:60]!r}")
        settings |= parsed
    return settings
