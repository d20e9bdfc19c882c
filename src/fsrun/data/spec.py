"""What a config can say about a data set."""

from pydantic import BaseModel, ConfigDict


class DataSpec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    name: str | None = None
    positive: str | None = None
