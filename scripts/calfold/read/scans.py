"""All the samples of a table at once, for the commands that compare them with each other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from calfold.base import limits
from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.base.names import name_key
from calfold.read.batch import Batch
from calfold.read.dataset import Predictors
from calfold.read.grid import check_limit
from calfold.read.new_samples import NewSamples, Samples
from calfold.read.rows import Rows
from calfold.read.table import Table


@dataclass(frozen=True, kw_only=True)
class Scans(NewSamples):
    table: Table
    predictors: Predictors

    @cached_property
    def keys(self) -> list[str | int]:
        """Equal for the rows of one sample."""
        return [name_key(sample) if self.has_id[row] else row for row, sample in enumerate(self.samples)]

    def names(self, rows: Ints) -> list[str]:
        return [self.samples[row] for row in rows]

    def text(self, name: str) -> tuple[str, ...]:
        return self.metadata[self.table.names[self.table.find(name, "column")]]

    def place(self, name: str, row: int) -> str:
        sample = self.samples[row] if self.has_id[row] else ""
        return self.table.place(self.numbers[row], sample, self.table.find(name, "column"))

    def values(self, name: str, missing: Sequence[str] = ()) -> Floats:
        """A column's numbers, with NaN for a missing one."""
        column = self.table.find(name, "column")
        ids = tuple(sample if known else "" for sample, known in zip(self.samples, self.has_id, strict=True))
        rows = Rows(self.table, Batch(self.numbers, cells={column: list(self.text(name))}), None, ids, ())
        used = [row for row in range(len(ids)) if row not in self.faults]
        return rows.numbers(column, used, missing, "Correct it, or give that text to --missing.")


def read_scans(samples: Samples, predictors: Predictors | None) -> Scans:
    """On the table's own axis, where there are no `predictors`."""
    predictors, notes = (predictors, ()) if predictors else samples.own_predictors()
    batches, starts, table = [], [0], samples.table
    for batch in samples.matched(predictors):
        batches.append(batch)
        starts.append(starts[-1] + len(batch.samples))
        check_limit(table.name, starts[-1], limits.MAX_ROWS, "samples")
        check_limit(table.name, starts[-1] * len(table.names), limits.MAX_CELLS, "cells")
    if not starts[-1]:
        raise InputError(f"{table.name} has a header but no samples. Check the file.")
    X = np.empty((starts[-1], len(predictors.names)))
    for index, batch in enumerate(batches):  # each is freed once copied
        X[starts[index] : starts[index + 1]], batches[index] = batch.X, replace(batch, X=X[:0])
    return Scans(
        tuple(sample for batch in batches for sample in batch.samples),
        np.hstack([batch.has_id for batch in batches]),
        X,
        {name: tuple(cell for each in batches for cell in each.metadata[name]) for name in batch.metadata},
        {starts[i] + row: fault for i, each in enumerate(batches) for row, fault in each.faults.items()},
        [number for batch in batches for number in batch.numbers],
        tuple(dict.fromkeys([*notes, *(note for batch in batches for note in batch.notes)])),
        table=table,
        predictors=predictors,
    )
