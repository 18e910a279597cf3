"""The base of every config section."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictInt


def listed(value: Any) -> Any:
    """Wrap a single value in a list, for a key that takes one value or several."""
    return value if isinstance(value, list | tuple) else [value]


class Section(BaseModel):
    """Immutable, with unknown keys refused. A field's docstring is its entry in the config reference."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        serialize_by_alias=True,
        defer_build=True,
    )


T = TypeVar("T")


# One value, or a list of candidates.
Candidates = Annotated[tuple[T, ...], BeforeValidator(listed), Field(min_length=1)]
Count = Annotated[StrictInt, Field(ge=1)]
Order = Annotated[StrictInt, Field(ge=0, le=10)]
Positive = Annotated[float, Field(gt=0)]
