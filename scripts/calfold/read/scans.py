"""All the samples of a table at once, for the commands that compare them with each other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from calfold.base.arrays import Floats, Ints
from calfold.base.names import name_key
from calfold.read.cells.grid import Cell
from calfold.read.columns.rows import GIVE_AS_MISSING, SampleRows
from calfold.read.dataset import Predictors
from calfold.read.new_samples import NewSamples, OpenedSamples
from calfold.read.tables.batch import Batch
from calfold.read.tables.table import Table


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

    def values(self, name: str, missing: Sequence[str] = (), given: Sequence[Cell] | None = None) -> Floats:
        """The numbers in a column, or in cells `given` under that name, with NaN for a missing one."""
        table = self.table if given is None else replace(self.table, headers=(name,))
        column, cells = table.find(name, "column"), self.text(name) if given is None else given
        ids = tuple(sample if known else "" for sample, known in zip(self.samples, self.has_id, strict=True))
        rows = SampleRows(table, Batch(self.numbers, cells={column: list(cells)}), None, ids, ())
        used = [row for row in range(len(ids)) if row not in self.faults]
        return rows.numbers(column, used, missing, GIVE_AS_MISSING)


def read_scans(samples: OpenedSamples, predictors: Predictors | None) -> Scans:
    """On the table's own axis, where there are no `predictors`."""
    predictors, notes = (predictors, ()) if predictors else samples.own_predictors()
    [whole] = samples.matched(predictors, whole=True)
    whole = replace(whole, notes=tuple(dict.fromkeys([*notes, *whole.notes])))
    return Scans(**vars(whole), table=samples.table, predictors=predictors)
