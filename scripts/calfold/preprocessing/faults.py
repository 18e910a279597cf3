"""Refuse a spectrum that a step cannot process. The caller knows which sample it is."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from calfold.base.arrays import Bools
from calfold.base.errors import InputError


class RowError(InputError):
    """A fault in one row of the matrix that a step was given."""

    def __init__(self, row: int, fault: str, others: Sequence[int] = ()) -> None:
        super().__init__(fault)
        self.row = row
        self.others = others  # the further rows with the same fault


def refuse_rows(faulty: Bools, fault: str) -> None:
    """Raise a `RowError` if any row is faulty."""
    if faulty.any():
        first, *others = faulty.nonzero()[0].tolist()
        raise RowError(first, fault, others)


@contextmanager
def naming_rows(place: Callable[[int], str]) -> Iterator[None]:
    """Turn a `RowError` into a message that names the sample, by way of `place`."""
    try:
        yield
    except RowError as error:
        raise InputError(f"{place(error.row)}: {error}. Correct the sample, or leave it out.") from None
