"""Consecutive rows of a table, as numbers and text."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from calfold.base.arrays import Floats
from calfold.read.cells.grid import Cell


@dataclass(frozen=True)
class Fault:
    column: int | None  # None where the whole row is at fault
    problem: str


@dataclass
class Batch:
    numbers: list[int] = field(default_factory=list)  # each row's number in the file
    X: Floats = field(default_factory=lambda: np.empty((0, 0)))  # NaN in rows with a fault
    cells: dict[int, list[Cell]] = field(default_factory=dict)  # by column
    faults: dict[int, Fault] = field(default_factory=dict)  # by index in the batch: the row's first
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, rows: Sequence[int]) -> "Batch":
        """These rows, which ascend."""
        adjacent = rows and rows[-1] - rows[0] + 1 == len(rows)
        return Batch(
            [self.numbers[row] for row in rows],
            self.X[rows[0] : rows[-1] + 1] if adjacent else self.X[list(rows)],
            {column: [cells[row] for row in rows] for column, cells in self.cells.items()},
            {index: self.faults[row] for index, row in enumerate(rows) if row in self.faults},
        )

    def followed_by(self, other: "Batch") -> "Batch":
        return Batch(
            self.numbers + other.numbers,
            np.concatenate([self.X, other.X]),
            {column: cells + other.cells[column] for column, cells in self.cells.items()},
            self.faults | {len(self) + row: fault for row, fault in other.faults.items()},
        )
