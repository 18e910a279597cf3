"""Functions of plain arrays pair rows by position, so they refuse labelled rows in another order."""

from typing import Any

from calfold.base.errors import InputError


def check_row_order(**arguments: Any) -> None:
    """Refuse any two Series or DataFrames among the arguments that have the same labels in two orders."""
    indexes = {name: value.index for name, value in arguments.items() if hasattr(value, "iloc")}
    if not indexes:
        return
    first, *others = indexes
    for other in others:
        if not indexes[other].equals(indexes[first]) and set(indexes[other]) == set(indexes[first]):
            raise InputError(
                f"{first} and {other} have the same labels in different orders. "
                f"Align them, as with {other}.loc[{first}.index], or give arrays to pair them by position."
            )
