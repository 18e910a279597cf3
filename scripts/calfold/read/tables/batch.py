"""Consecutive rows of a table, as numbers and text."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from calfold.base.arrays import Floats
from calfold.read.cells.grid import Cell


@dataclass(frozen=True)
class Fault:
    """What is wrong with a row. It becomes an error only if the row is used."""

    column: int | None  # None where the whole row is at fault
    problem: str


@dataclass
class Batch:
    """Some rows of a table: the numeric predictors as a matrix, and other columns as their cells."""

    row_numbers: list[int] = field(default_factory=list)  # in the file
    X: Floats = field(default_factory=lambda: np.empty((0, 0)))  # NaN in rows with a fault
    cells: dict[int, list[Cell]] = field(default_factory=dict)  # by column
    faults: dict[int, Fault] = field(default_factory=dict)  # by index in the batch: the row's first
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.row_numbers)

    def take(self, rows: Sequence[int]) -> "Batch":
        """Return a batch of these rows, which must ascend. It has no notes."""
        return Batch(
            [self.row_numbers[row] for row in rows],
            self.X[rows[0] : rows[-1] + 1] if are_adjacent(rows) else self.X[list(rows)],  # a view if it can
            {column: [cells[row] for row in rows] for column, cells in self.cells.items()},
            {index: self.faults[row] for index, row in enumerate(rows) if row in self.faults},
        )


def are_adjacent(ascending: Sequence[int]) -> bool:
    """Tell whether there are indices, and they leave no gap."""
    return bool(ascending) and ascending[-1] - ascending[0] + 1 == len(ascending)
