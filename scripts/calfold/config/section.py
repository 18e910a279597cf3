"""The base of every config section."""

from typing import Any

from pydantic import BaseModel, ConfigDict


def listed(value: Any) -> Any:
    """For a key that takes one value or a list of them."""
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
