"""One file of a study, read in full, before its rows are judged."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.base.names import list_names, name_key
from calfold.read.cells.grid import cell_text
from calfold.read.cells.missing_codes import find_codes
from calfold.read.cells.numbers import (
    MISSING_MARKS,
    find_decimal,
    is_number,
    parse_cells,
    rough_number,
    why_not_a_number,
)
from calfold.read.columns.ids import is_counter, sample_ids
from calfold.read.tables.batch import Batch
from calfold.read.tables.batches import join_batches, read_batches
from calfold.read.tables.table import Table

LIST_AS_MISSING = "Correct it, or list that text under data.missing."
GIVE_AS_MISSING = "Correct it, or give that text to --missing."


@dataclass(frozen=True)
class SampleRows:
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

    def texts(self, columns: Sequence[int]) -> dict[str, tuple[str, ...]]:
        """By name. A repeated name gets its column's number."""
        found: dict[str, tuple[str, ...]] = {}
        for column in columns:
            name = self.table.names[column]
            found[f"{name} ({column + 1})" if name in found else name] = self.text(column)
        return found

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
        marks = MISSING_MARKS | set(map(name_key, missing))
        values = parse_cells(cells, decimal)
        unread = ((index, cell_text(cells[index])) for index in used if math.isnan(values[index]))
        texts = {index: text for index, text in unread if name_key(text) not in marks}
        if texts:
            if not any(is_number(cells[index]) for index in used):
                self._refuse_classes(column, list(texts.values()))
            first = next(iter(texts))
            raise self.error(first, column, f"{why_not_a_number(cells[first], self.table.keys)} {remedy}")
        values[np.isin(values, list(map(rough_number, missing)))] = np.nan
        self._refuse_codes(column, values, np.array(used, dtype=np.intp))
        return values

    def _refuse_classes(self, column: int, texts: Sequence[str]) -> None:
        classes = list(dict.fromkeys(texts))
        if 1 < len(classes) < len(texts) and any(name[0].isalpha() for name in classes):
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
        places = [table.row_name(self.body.numbers[index], self.ids[index]) for index in coded]
        raise InputError(
            f"{table.name}, {table.grid.column_word} {table.names[column]}: {codes} in "
            f"{list_names(places, 20)} looks like a code for a missing value, as the others run from "
            f"{np.nanmin(others):g} to {np.nanmax(others):g}. List it under data.missing (--missing on the "
            "command line). If it was measured, add a decimal, as in 999.01."
        )


def read_rows(
    table: Table, id_column: int | None, numeric: Sequence[int], other: Sequence[int]
) -> SampleRows:
    kept = {*other, *({table.columns[0]} - set(numeric))}  # the first column labels any summary rows
    if id_column is not None:
        kept.add(id_column)
    body = join_batches(table, read_batches(table, numeric, sorted(kept)), len(numeric))
    ids = ("",) * len(body) if id_column is None else sample_ids(body.cells[id_column])
    return SampleRows(table, body, id_column, ids, (*table.notes, *body.notes))
