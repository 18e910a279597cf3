"""Assign whole specimens to folds."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Bools, Ints
from calfold.base.errors import InputError
from calfold.base.names import label_key
from calfold.base.notes import Note
from calfold.base.randomness import generator
from calfold.base.specimens import number_by_first_row
from calfold.config.split import ColumnFolds, FoldsConfig, KFolds, RandomFolds
from calfold.split.block import Block

MAX_OUTER_FOLDS = 100

# The fold of each of u specimens.
_K_FOLDS: dict[str, Callable[[int, int, np.random.Generator], Ints]] = {
    "contiguous": lambda u, k, rng: np.sort(np.arange(u) % k),
    "venetian": lambda u, k, rng: np.arange(u) % k,
    "random": lambda u, k, rng: rng.permutation(np.arange(u) % k),
}


@dataclass(frozen=True)
class FoldScheme:
    """The declared scheme for one response's calibration rows. It can be applied afresh to any subset."""

    config: FoldsConfig
    specimens: Ints
    seed: int
    given: Ints | None = None  # each row's fold, from a column
    names: tuple[str, ...] = ()  # of those folds
    notes: tuple[Note, ...] = ()
    grouped: bool = False  # then k is at most the number of groups
    kept: Bools | None = None  # the rows that the review has not set aside, if it set any aside

    def assign(self, rows: Ints | None = None) -> Ints:
        """Return the fold numbers (repeats, rows) of all the kept rows, or of those among `rows`.

        The others are dealt too, and then dropped, so that setting a row aside moves no other.
        """
        folds = self.deal(rows)
        if self.kept is None:
            return folds
        return folds[:, self.kept if rows is None else self.kept[rows]]

    def deal(self, rows: Ints | None = None) -> Ints:
        """Deal all the rows, or just `rows`, into folds. Return fold numbers (repeats, rows), from 0."""
        labels = self.specimens if self.given is None else self.given
        specimens = labels if rows is None else number_by_first_row(labels[rows].tolist())
        count = int(specimens.max()) + 1
        if not isinstance(self.config, KFolds | RandomFolds):
            if count < 2:
                raise InputError("folds: all calibration rows fall in one fold. At least two are needed.")
            return specimens[None, :]
        may_lower_k = self.grouped and count > 1
        if self.config.k > count and not may_lower_k:
            raise InputError(
                f"folds.k is {self.config.k}, but there are only {count} independent samples. "
                "Lower it, or use method: loo."
            )
        deal = _K_FOLDS[self.config.method]
        k = min(self.config.k, count)
        repeats = getattr(self.config, "repeats", 1)
        streams = [generator(self.seed, "folds", repeat) for repeat in range(repeats)]
        return np.array([deal(count, k, stream)[specimens] for stream in streams])

    def for_refitting(self) -> "FoldScheme":
        """Return the scheme for checks that redo their work in each fold: this one, if it has few enough."""
        if self.deal().max() < MAX_OUTER_FOLDS:
            return self
        text = f"With over {MAX_OUTER_FOLDS} folds, both levels of double CV use 10 venetian folds."
        labels = self.specimens if self.given is None else self.given
        ten = KFolds(method="venetian", k=10)
        return FoldScheme(ten, labels, self.seed, notes=(Note("double-cv", text),), kept=self.kept)


def fold_scheme(block: Block, config: FoldsConfig, seed: int) -> FoldScheme:
    """Bind the declared folds to a block. They keep its groups whole or, without groups, its specimens."""
    grouped = block.groups is not None
    specimens = block.specimens if block.groups is None else block.groups
    if isinstance(config, ColumnFolds):
        return _scheme_from_column(block, config, specimens, seed)
    notes = []
    if grouped:
        count = specimens.max() + 1
        if 1 < count < getattr(config, "k", 0):
            notes.append(Note("folds", f"There are only {count} groups, so each is a fold of its own."))
    return FoldScheme(config, specimens, seed, notes=tuple(notes), grouped=grouped)


def _scheme_from_column(block: Block, config: ColumnFolds, specimens: Ints, seed: int) -> FoldScheme:
    """Take the folds from a column. Each specimen goes whole to the fold of its first row."""
    cells = block.column(config.column, "folds.column")
    if "" in cells:
        raise InputError(
            f"{block.place(cells.index(''))}, column {config.column}: the fold is empty. Fill it in."
        )
    declared = number_by_first_row(map(label_key, cells))
    _, first_of_specimen = np.unique(specimens, return_index=True)
    deciding_rows = first_of_specimen[specimens]
    given = number_by_first_row(declared[deciding_rows].tolist())
    _, first_of_fold = np.unique(given, return_index=True)
    names = tuple(cells[row] for row in deciding_rows[first_of_fold])

    notes = []
    moved = np.flatnonzero(declared != declared[deciding_rows])
    if len(moved):
        text = (
            f"Column {config.column} puts rows of one group, ID or spectrum in different folds. "
            f"Each was moved to the fold of its sample's first row: {len(moved)} in all, "
            f"starting with {block.place(moved[0])}."
        )
        notes.append(Note("folds", text, warning=True))
    return FoldScheme(config, specimens, seed, given, names, tuple(notes))
