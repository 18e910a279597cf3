"""One file of a study, read in full, before its rows are judged."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calfold.arrays import Floats
from calfold.errors import InputError
from calfold.read.batches import Batch, read_whole
from calfold.read.grid import cell_text
from calfold.read.ids import ends_in_a_sum, is_counter, summary_rows
from calfold.read.names import list_names, name_key
from calfold.read.numbers import find_decimal, is_missing, parse_cells, rough_number, why_not_a_number
from calfold.read.table import Table


@dataclass(frozen=True)
class Rows:
    table: Table
    body: Batch
    id_column: int | None
    ids: tuple[str, ...]  # "" where a row has none
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def numbered(self) -> bool:
        """The IDs are only row numbers."""
        return is_counter(self.ids)

    def text(self, column: int) -> tuple[str, ...]:
        return tuple(map(cell_text, self.body.cells[column]))

    def error(self, index: int, column: int | None, text: str) -> InputError:
        return InputError(f"{self.table.place(self.body.numbers[index], self.ids[index], column)}: {text}")

    def check(self, used: Sequence[int], remedy: str) -> None:
        """Refuse the first fault among these rows."""
        for index in used:
            if fault := self.body.faults.get(index):
                raise self.error(index, fault.column, f"{fault.problem} {remedy}")

    def numbers(self, column: int, used: Sequence[int], missing: Sequence[str], remedy: str) -> Floats:
        """A column's values, with NaN for a missing one. Text is refused only in the `used` rows."""
        cells = self.body.cells[column]
        decimal = find_decimal(cells[:2000], self.table.decimal)
        marks, codes = set(map(name_key, missing)), set(map(rough_number, missing))
        values = parse_cells(cells, decimal).tolist()
        for index in used:
            cell = cells[index]
            if (
                math.isnan(values[index])
                and not is_missing(cell_text(cell))
                and name_key(cell_text(cell)) not in marks
            ):
                raise self.error(index, column, f"{why_not_a_number(cell, self.table.keys)} {remedy}")
        return np.array([math.nan if value in codes else value for value in values])


def read_rows(table: Table, id_column: int | None, numeric: Sequence[int], other: Sequence[int]) -> Rows:
    label = table.columns[0]
    labels = [label] if label not in numeric or not table.grid.large else []
    kept = sorted({*other, *labels, *([] if id_column is None else [id_column])})
    body = read_whole(table, numeric, kept)
    if not body.numbers:
        raise InputError(f"{table.name} has no samples. Export it again.")
    ids = ("",) * len(body.numbers) if id_column is None else tuple(map(cell_text, body.cells[id_column]))
    summaries = summary_rows(ids) or summary_rows(body.cells.get(label, ()))
    if not summaries and not ids[-1] and ends_in_a_sum(body.X):
        summaries = ["a row of sums"]
    if not summaries:
        return Rows(table, body, id_column, ids, table.notes)
    n = len(ids) - len(summaries)
    cells = {column: values[:n] for column, values in body.cells.items()}
    note = f"Left out as summaries at the foot of the table: {list_names(summaries)}."
    body = Batch(body.numbers[:n], body.X[:n], cells, body.faults)
    return Rows(table, body, id_column, ids[:n], (*table.notes, note))
