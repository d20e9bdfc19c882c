"""A fault in a config, with its place."""

from fsrun.errors import InputError
from fsrun.schemas import Place


class ConfigError(InputError):
    """A fault at a place in the config. The loader adds the file's name and the line."""

    def __init__(self, place: Place, message: str) -> None:
        super().__init__(message)
        self.place = place
