"""Data set keys given outside a config, checked as a config's are."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import yaml
from pydantic import ValidationError

from fsrun.data.spec import FileSpec
from fsrun.errors import InputError, unknown

Spec = TypeVar("Spec", bound=FileSpec)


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


def validated(kind: type[Spec], settings: Mapping[str, Any]) -> Spec:
    try:
        return kind.model_validate(settings)
    except ValidationError as error:
        first = error.errors()[0]
        if first["type"] == "extra_forbidden":
            raise InputError(unknown("setting", first["loc"][-1], kind.model_fields)) from error
        place = "".join(f"{key}: " for key in first["loc"][:1])
        raise InputError(place + first["msg"].removeprefix("Value error, ")) from error
