"""What every part of a config has in common."""

from pydantic import BaseModel, ConfigDict

from fsrun.errors import InputError

Place = tuple[str | int, ...]  # The keys and list positions that lead to a value in the YAML.


class Frozen(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


class ConfigError(InputError):
    """A fault at a place in the config. The loader adds the file's name and the line."""

    def __init__(self, place: Place, message: str) -> None:
        super().__init__(message)
        self.place = place
