"""One file of a study, read in full, before its rows are judged."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.base.names import list_names, name_key
from calfold.read.batches import Batch, read_whole
from calfold.read.grid import Cell, cell_text
from calfold.read.ids import is_counter, sample_ids
from calfold.read.missing_codes import find_codes
from calfold.read.numbers import (
    find_decimal,
    is_missing,
    is_number,
    parse_cells,
    rough_number,
    why_not_a_number,
)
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
        parsed = parse_cells(cells, decimal).tolist()
        texts = [
            index
            for index in used
            if math.isnan(parsed[index])
            and not is_missing(cell_text(cells[index]))
            and name_key(cell_text(cells[index])) not in marks
        ]
        if texts:
            if not any(is_number(cells[index]) for index in used):
                self._refuse_classes(column, [cells[index] for index in texts])
            raise self.error(
                texts[0], column, f"{why_not_a_number(cells[texts[0]], self.table.keys)} {remedy}"
            )
        values = np.array([math.nan if value in codes else value for value in parsed])
        self._refuse_codes(column, values, np.array(used, dtype=np.intp))
        return values

    def _refuse_classes(self, column: int, cells: Sequence[Cell]) -> None:
        classes = list(dict.fromkeys(map(cell_text, cells)))
        if 1 < len(classes) < len(cells) and any(name[0].isalpha() for name in classes):
            raise InputError(
                f"{self.table.name}, {self.table.grid.column_word} {self.table.names[column]} holds names "
                f"({list_names(classes, 4)}), not numbers. calfold does regression, not classification. "
                "Choose a measured quantity."
            )

    def _refuse_codes(self, column: int, values: Floats, used: Ints) -> None:
        coded = used[find_codes(values[used])]
        if not len(coded):
            return
        others, table = values[np.setdiff1d(used, coded)], self.table
        codes = list_names([f"{code:.10g}" for code in np.unique(values[coded])])
        places = [
            f"{table.grid.row_word} {self.body.numbers[i]}" + f" (sample {self.ids[i]})" * bool(self.ids[i])
            for i in coded
        ]
        raise InputError(
            f"{table.name}, {table.grid.column_word} {table.names[column]}: {codes} in "
            f"{list_names(places, 20)} looks like a code for a missing value, as the others run from "
            f"{np.nanmin(others):g} to {np.nanmax(others):g}. List it under data.missing (--missing on the "
            "command line). If it was measured, add a decimal, as in 999.01."
        )


def read_rows(table: Table, id_column: int | None, numeric: Sequence[int], other: Sequence[int]) -> Rows:
    label = table.columns[0]
    labels = [label] if label not in numeric else []
    kept = sorted({*other, *labels, *([] if id_column is None else [id_column])})
    body = read_whole(table, numeric, kept)
    if not body.numbers:
        raise InputError(f"{table.name} has no samples. Export it again.")
    ids = ("",) * len(body.numbers) if id_column is None else sample_ids(body.cells[id_column])
    return Rows(table, body, id_column, ids, (*table.notes, *body.notes))
