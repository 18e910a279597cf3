"""What the split hands to the later stages."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from calfold.base.arrays import Bools, Floats, Ints
from calfold.base.names import find_name
from calfold.base.notes import Note
from calfold.base.specimens import number_by_first_row
from calfold.read.dataset import Dataset, Duplicate, Predictors

# By response: the rows, from 0, of each sample whose laboratory duplicates are discordant.
Discordant = dict[str, tuple[tuple[int, ...], ...]]


@dataclass(frozen=True)
class Block:
    """The calibration rows or the prediction rows, and nothing of the others."""

    X: Floats  # (n, p); wavelengths rise. Of predictors in blocks, it holds the first spectrum
    predictors: Predictors
    rows: Ints  # place in the input, from 1
    samples: tuple[str, ...]
    specimens: Ints  # 0, 1, … in the order of their first row
    references: dict[str, Floats]
    metadata: dict[str, tuple[str, ...]]
    groups: Ints | None = None  # what folds keep whole, where data.group is given: specimens, or sets of them
    has_id: Bools | None = None
    input_order: tuple[str, ...] = ()  # the predictors as the data had them, where that differs
    duplicates: dict[str, tuple[Duplicate, ...]] = field(default_factory=dict)  # `take` keeps them all
    beside: Floats | None = None  # (n, q): any further spectra and covariates
    all_predictors: Predictors | None = None  # those of X and `beside`

    @property
    def whole_predictors(self) -> Predictors:
        """The predictors of the `whole` block."""
        return self.all_predictors or self.predictors

    def whole(self) -> Self:
        """Return the block with any further spectra and covariates in X, as models take it."""
        if self.beside is None or self.all_predictors is None:
            return self
        X = np.hstack([self.X, self.beside])
        return replace(self, X=X, predictors=self.all_predictors, beside=None, all_predictors=None)

    def take(self, index: Ints) -> Self:
        """Return a block of some of these rows. `index` rises, so one of full length is the block itself."""
        if len(index) == len(self.rows):
            return self
        return replace(
            self,
            X=self.X[index],
            beside=None if self.beside is None else self.beside[index],
            rows=self.rows[index],
            samples=tuple(self.samples[i] for i in index),
            specimens=number_by_first_row(self.specimens[index].tolist()),
            references={name: values[index] for name, values in self.references.items()},
            metadata={name: tuple(cells[i] for i in index) for name, cells in self.metadata.items()},
            groups=None if self.groups is None else number_by_first_row(self.groups[index].tolist()),
            has_id=None if self.has_id is None else self.has_id[index],
        )

    def measured(self, response: str) -> Self:
        """Return a block of the rows that have a reference for this response."""
        return self.take(np.flatnonzero(np.isfinite(self.references[response])))

    def column(self, name: str, key: str) -> tuple[str, ...]:
        """Return the text column that the config names at `key`."""
        return self.metadata[find_name(name, self.metadata, key)]

    def place(self, index: int) -> str:
        """Name one of the block's rows for a message."""
        return f"row {self.rows[index]} (sample {self.samples[index]})"


def make_block(dataset: Dataset, rows: Ints, specimens: Ints, groups: Ints | None) -> Block:
    """Make a block of some rows of a dataset, which count from 0. Its wavelengths are put in rising order."""
    order, predictors = dataset.predictors.rising()
    reordered = predictors != dataset.predictors
    X = dataset.X[np.ix_(rows, order)] if reordered else dataset.X[rows]
    width = len(predictors.first_block.names)
    return Block(
        X=np.ascontiguousarray(X[:, :width]),
        predictors=predictors.first_block,
        beside=X[:, width:].copy() if predictors.blocks else None,
        all_predictors=predictors if predictors.blocks else None,
        rows=rows + 1,
        samples=tuple(dataset.samples[row] for row in rows),
        specimens=specimens,
        references={name: values[rows] for name, values in dataset.references.items()},
        metadata={name: tuple(cells[row] for row in rows) for name, cells in dataset.metadata.items()},
        groups=groups,
        has_id=dataset.has_id[rows],
        input_order=dataset.predictors.names if reordered else (),
        duplicates=dataset.duplicates_in(rows),
    )


def join_blocks(first: Block, second: Block) -> Block:
    """Make one block of two that share no specimen or group, with the rows in the input's order."""
    rows = np.concatenate([first.rows, second.rows])
    order = np.argsort(rows)

    def values(own: NDArray[Any], other: NDArray[Any]) -> NDArray[Any]:
        return np.concatenate([own, other])[order]

    def cells(own: tuple[str, ...], other: tuple[str, ...]) -> tuple[str, ...]:
        both = own + other
        return tuple(both[index] for index in order)

    def labels(own: Ints, other: Ints) -> Ints:
        return number_by_first_row(values(own, other + len(own)).tolist())

    return replace(
        first,
        X=values(first.X, second.X),
        beside=None if first.beside is None or second.beside is None else values(first.beside, second.beside),
        rows=rows[order],
        samples=cells(first.samples, second.samples),
        specimens=labels(first.specimens, second.specimens),
        references={name: values(y, second.references[name]) for name, y in first.references.items()},
        metadata={name: cells(own, second.metadata[name]) for name, own in first.metadata.items()},
        groups=None if first.groups is None or second.groups is None else labels(first.groups, second.groups),
        has_id=None if first.has_id is None or second.has_id is None else values(first.has_id, second.has_id),
        duplicates={name: own + second.duplicates.get(name, ()) for name, own in first.duplicates.items()},
    )


@dataclass(frozen=True)
class Roster:
    """The fate of every input row. It holds no measurement."""

    samples: tuple[str, ...]
    groups: tuple[str, ...]
    reasons: dict[int, str]  # for each row that is in neither block, by its index
    notes: tuple[Note, ...]
    discordant: Discordant = field(default_factory=dict)  # these have lost their reference

    def shown_notes(self, sealed: bool) -> tuple[Note, ...]:
        """Return the notes as results show them. A sealed study's must give away no held-out reference."""
        shown = []
        for note in self.notes:
            text = note.when_sealed if sealed and note.when_sealed else note.text
            shown.append(replace(note, text=text, when_sealed=""))
        return tuple(shown)


@dataclass(frozen=True)
class Split:
    """A dataset cut into its two blocks, with the fate of every row."""

    calibration: Block
    prediction: Block
    roster: Roster

    def measured(self, response: str) -> tuple[Block, Block]:
        """Return the calibration rows and the prediction rows that have a reference for this response."""
        return self.calibration.measured(response), self.prediction.measured(response)
