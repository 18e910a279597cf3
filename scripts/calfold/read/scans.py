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
    """Every row of a table of new samples, with the table and the predictors that X holds."""

    table: Table
    predictors: Predictors

    @cached_property
    def keys(self) -> list[str | int]:
        """Return a key for each row, which is equal for the rows of one sample."""
        return [name_key(sample) if self.has_id[row] else row for row, sample in enumerate(self.samples)]

    def names(self, rows: Ints) -> list[str]:
        """Return the names of the samples in these rows."""
        return [self.samples[row] for row in rows]

    def text(self, name: str) -> tuple[str, ...]:
        """Return the text of a column beside the predictors."""
        column = self.table.find(name, "column")
        return self.metadata[self.table.names[column]]

    def place(self, name: str, row: int) -> str:
        """Name a cell for a message, given its column's name and its row's index."""
        return self.table.place(self.row_numbers[row], self._id(row), self.table.find(name, "column"))

    def values(self, name: str, missing: Sequence[str] = (), given: Sequence[Cell] | None = None) -> Floats:
        """Return the numbers in a column, or in cells `given` under that name, with NaN for a missing one."""
        table = self.table if given is None else replace(self.table, headers=(name,))
        column = table.find(name, "column")
        cells = self.text(name) if given is None else given
        body = Batch(self.row_numbers, cells={column: list(cells)})
        ids = tuple(self._id(row) for row in range(len(self.samples)))
        used = [row for row in range(len(ids)) if row not in self.faults]
        rows = SampleRows(table, body, id_column=None, ids=ids, notes=())
        return rows.numbers(column, used, missing, GIVE_AS_MISSING)

    def _id(self, row: int) -> str:
        return self.samples[row] if self.has_id[row] else ""


def read_scans(samples: OpenedSamples, predictors: Predictors | None) -> Scans:
    """Read all rows, with these predictors as X or, given none, the table's own spectrum."""
    notes: tuple[str, ...] = ()
    if predictors is None:
        predictors, notes = samples.own_predictors()
    [whole] = samples.matched(predictors, whole=True)
    whole = replace(whole, notes=tuple(dict.fromkeys(notes + whole.notes)))
    return Scans(**vars(whole), table=samples.table, predictors=predictors)
