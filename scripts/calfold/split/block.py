"""What the split hands to the later stages."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints
from calfold.base.names import find_name
from calfold.base.notes import Note
from calfold.base.specimens import number_by_first_row
from calfold.read.dataset import Dataset, Predictors


@dataclass(frozen=True)
class Block:
    """The calibration rows or the prediction rows, and nothing of the others."""

    X: Floats  # (n, p); wavelengths rise
    predictors: Predictors
    rows: Ints  # place in the input, from 1
    samples: tuple[str, ...]
    specimens: Ints  # 0, 1, … in the order of their first row
    references: dict[str, Floats]
    metadata: dict[str, tuple[str, ...]]
    groups: Ints | None = None  # what folds keep whole, where data.group is given: specimens, or sets of them
    has_id: Bools | None = None
    input_order: tuple[str, ...] = ()  # the predictors as the data had them, where that differs

    def take(self, index: Ints) -> Self:
        if len(index) == len(self.rows):
            return self
        return replace(
            self,
            X=self.X[index],
            rows=self.rows[index],
            samples=tuple(self.samples[i] for i in index),
            specimens=number_by_first_row(self.specimens[index].tolist()),
            references={name: values[index] for name, values in self.references.items()},
            metadata={name: tuple(cells[i] for i in index) for name, cells in self.metadata.items()},
            groups=None if self.groups is None else number_by_first_row(self.groups[index].tolist()),
            has_id=None if self.has_id is None else self.has_id[index],
        )

    def measured(self, response: str) -> Self:
        """The rows that have a reference for this response."""
        return self.take(np.flatnonzero(np.isfinite(self.references[response])))

    def column(self, name: str, key: str) -> tuple[str, ...]:
        """The text column that the config names at `key`."""
        return self.metadata[find_name(name, self.metadata, key)]

    def place(self, index: int) -> str:
        return f"row {self.rows[index]} (sample {self.samples[index]})"


def make_block(dataset: Dataset, rows: Ints, specimens: Ints, groups: Ints | None) -> Block:
    """`rows` count from 0."""
    order, predictors = dataset.predictors.rising()
    X = dataset.X[rows] if predictors == dataset.predictors else dataset.X[np.ix_(rows, order)]
    return Block(
        np.ascontiguousarray(X),
        predictors,
        rows + 1,
        tuple(dataset.samples[row] for row in rows),
        specimens,
        {name: values[rows] for name, values in dataset.references.items()},
        {name: tuple(cells[row] for row in rows) for name, cells in dataset.metadata.items()},
        groups,
        dataset.has_id[rows],
        () if predictors == dataset.predictors else dataset.predictors.names,
    )


@dataclass(frozen=True)
class Roster:
    """The fate of every input row. It holds no measurement."""

    samples: tuple[str, ...]
    groups: tuple[str, ...]
    reasons: dict[int, str]  # for each row that is in neither block, by its index
    notes: tuple[Note, ...]

    def shown_notes(self, sealed: bool) -> tuple[Note, ...]:
        return tuple(Note(n.topic, (sealed and n.when_sealed) or n.text, n.warning) for n in self.notes)


@dataclass(frozen=True)
class Split:
    calibration: Block
    prediction: Block
    roster: Roster

    def measured(self, response: str) -> tuple[Block, Block]:
        return self.calibration.measured(response), self.prediction.measured(response)
