"""The types of the searches' options. A config's values are checked against them."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from fsrun.search.transfer import transfer_name

Share = Annotated[float, Field(ge=0, le=1)]
Amount = Annotated[float, Field(ge=0)]
Positive = Annotated[float, Field(gt=0)]
Transfer = Annotated[str, BeforeValidator(transfer_name)]
