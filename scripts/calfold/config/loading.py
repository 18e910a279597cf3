"""From a study file to checked sections."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from calfold.base import limits
from calfold.base.errors import InputError
from calfold.config.messages import describe_errors, locate
from calfold.config.strict_yaml import Document, Place, parse_yaml, plain_value

T = TypeVar("T", bound=BaseModel)


def read_document(path: Path) -> Document:
    """Read a study file as plain values, without checking its keys."""
    try:
        with path.open("rb") as file:
            content = file.read(limits.MAX_CONFIG_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Name the study's YAML file.") from None
    if len(content) > limits.MAX_CONFIG_BYTES:
        raise InputError(
            f"{path.name} passes the limit of {limits.MAX_CONFIG_BYTES:,} bytes for a study file. "
            "Name the YAML file here, and the data under data.path inside it."
        )
    return parse_yaml(content, path.name)


def as_plain_values(value: Any) -> Any:
    """Return a copy of settings that were given in Python, in the types that a study file would give.

    NumPy's numbers become Python's, and an array, a range or a tuple becomes a list.
    """
    if isinstance(value, Mapping):
        return {as_plain_values(key): as_plain_values(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple | range):
        return [as_plain_values(item) for item in value]
    return value


def validate_document(document: Document, folder: Path | None, kind: type[T]) -> T:
    """Check a document against the pydantic model `kind`, or raise an InputError that lists its faults.

    Paths start from `folder`, and must exist. Without a folder they are not checked.
    """
    if not isinstance(document.content, dict):
        raise InputError(
            f"{document.name} is not a study file: it should hold keys such as name, data and models. "
            "`calfold init DATA --response NAME` prints one."
        )
    retyped: set[Place] = set()
    while True:
        try:
            return kind.model_validate(document.content, context={"folder": folder})
        except ValidationError as failure:
            if not _retype(document, failure, retyped):
                raise InputError(describe_errors(document, failure, kind)) from None


def _retype(document: Document, failure: ValidationError, retyped: set[Place]) -> bool:
    """Convert values to the type that their key takes, and tell whether any changed.

    The ID 1E5 is text, and the count "10" is a number. Each place is converted once, and added to `retyped`.
    """
    changed = False
    for error in failure.errors():
        place, value = locate(document.content, error["loc"])
        if error["type"] in ("string_type", "path_type") and isinstance(value, int | float):
            meant: object = document.spellings.get(place, str(value))
        elif error["type"] in ("int_type", "float_type") and isinstance(value, str):
            meant = plain_value(value)
        else:
            continue
        if place not in retyped and meant != value and meant is not None:
            _, parent = locate(document.content, place[:-1])
            parent[place[-1]] = meant
            retyped.add(place)
            changed = True
    return changed
