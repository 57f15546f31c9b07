"""What every part of the config has in common."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, StringConstraints
from pydantic.alias_generators import to_camel

Text = Annotated[str, StringConstraints(min_length=1, pattern=r"\S")]
# In JSON, 3.0 is the number 3, and some formatters write it so.
WHOLE = BeforeValidator(lambda n: int(n) if isinstance(n, float) and n.is_integer() else n)


class Section(BaseModel):
    # Deferred, so that start-up builds one validator for the whole tree and not one per class.
    model_config = ConfigDict(
        alias_generator=to_camel, extra="allow", strict=True, frozen=True, defer_build=True
    )
