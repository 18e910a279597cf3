"""What the split hands to the later stages."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from calfold.arrays import Floats, Ints
from calfold.notes import Note
from calfold.read.dataset import Predictors
from calfold.read.names import find_name
from calfold.split.units import number_by_first_row


@dataclass(frozen=True)
class Block:
    """The calibration rows or the prediction rows, and nothing of the others."""

    X: Floats  # (n, p); wavelengths rise
    predictors: Predictors
    rows: Ints  # place in the input, from 1
    samples: tuple[str, ...]
    units: Ints  # 0, 1, … in the order of their first row
    references: dict[str, Floats]
    metadata: dict[str, tuple[str, ...]]

    def take(self, index: Ints) -> Self:
        if len(index) == len(self.rows):
            return self
        return replace(
            self,
            X=self.X[index],
            rows=self.rows[index],
            samples=tuple(self.samples[i] for i in index),
            units=number_by_first_row(self.units[index].tolist()),
            references={name: values[index] for name, values in self.references.items()},
            metadata={name: tuple(cells[i] for i in index) for name, cells in self.metadata.items()},
        )

    def measured(self, response: str) -> Self:
        """The rows that have a reference for this response."""
        return self.take(np.flatnonzero(np.isfinite(self.references[response])))

    def column(self, name: str, key: str) -> tuple[str, ...]:
        """The text column that the config names at `key`."""
        return self.metadata[find_name(name, self.metadata, key)]

    def place(self, index: int) -> str:
        return f"row {self.rows[index]} (sample {self.samples[index]})"


@dataclass(frozen=True)
class Roster:
    """The fate of every input row. It holds no measurement."""

    samples: tuple[str, ...]
    groups: tuple[str, ...]
    reasons: dict[int, str]  # for each row that is in neither block, by its index
    notes: tuple[Note, ...]


@dataclass(frozen=True)
class Split:
    calibration: Block
    prediction: Block
    roster: Roster
