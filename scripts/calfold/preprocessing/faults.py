"""Refuse a spectrum that a step cannot process. The caller knows which sample it is."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from calfold.base.arrays import Bools
from calfold.base.errors import InputError
from calfold.base.tracing import is_traced

_NOTED: ContextVar[list[Bools]] = ContextVar("faults of traced rows")


class RowError(InputError):
    """A fault in one row of the matrix that a step was given."""

    def __init__(self, row: int, fault: str, others: Sequence[int] = ()) -> None:
        super().__init__(fault)
        self.row = row
        self.others = others  # the further rows with the same fault


def refuse_rows(faulty: Bools, fault: str) -> None:
    """Raise a `RowError` if any row is faulty. Those of a traced array go to `noting_faults`."""
    if is_traced(faulty):
        _NOTED.get().append(faulty)
    elif faulty.any():
        first, *others = faulty.nonzero()[0].tolist()
        raise RowError(first, fault, others)


@contextmanager
def noting_faults() -> Iterator[list[Bools]]:
    """Give a list, to which each step adds the traced rows that it would refuse."""
    noted: list[Bools] = []
    token = _NOTED.set(noted)
    try:
        yield noted
    finally:
        _NOTED.reset(token)


@contextmanager
def naming_rows(place: Callable[[int], str]) -> Iterator[None]:
    """Turn a `RowError` into a message that names the sample, by way of `place`."""
    try:
        yield
    except RowError as error:
        raise InputError(f"{place(error.row)}: {error}. Correct the sample, or leave it out.") from None
