"""What all checked settings share: a strict base, and pydantic's complaints in plain words."""

from typing import Any, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from fsrun.errors import InputError, unknown

Place = tuple[str | int, ...]  # The keys and list positions that lead to a value.


class Frozen(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


def explain(error: ValidationError, model: type[BaseModel], noun: str = "key") -> tuple[Place, str]:
    """The place and the words of the first fault. An unknown key comes first, as it may be a missing one."""
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    place, value, kind = fault["loc"], fault["input"], fault["type"]
    if kind == "extra_forbidden":
        return place, unknown(noun, place[-1], _model_at(model, place[:-1]).model_fields)
    if kind == "missing":
        return place[:-1], f"`{place[-1]}` is required"
    if kind == "literal_error":
        choices = str(fault["ctx"]["expected"]).replace(" or ", ", ").replace("'", "").split(", ")
        return place, unknown("value", value, choices)
    if kind == "value_error":
        return place, str(fault["ctx"]["error"])
    wanted = "should be `key: value` pairs" if kind in ("model_type", "dict_type") else fault["msg"]
    return place, f"{wanted.removeprefix('Input ')}; found {'nothing' if value is None else f'{value!r:.60}'}"


def validated(model: type[BaseModel], values: Any, noun: str = "setting") -> Any:
    """Check values that come from outside a config file."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        place, message = explain(error, model, noun)
        named = place and not message.startswith(f"unknown {noun}")
        raise InputError(f"{place[0]}: {message}" if named else message) from error


def _model_at(model: type[BaseModel], place: Place) -> type[BaseModel]:
    for step in place:
        if step in model.model_fields:
            model = next(iter(_models_in(model.model_fields[str(step)].annotation)), model)
    return model


def _models_in(annotation: Any) -> list[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for part in get_args(annotation) for model in _models_in(part)]
