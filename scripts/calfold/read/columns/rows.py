"""A table that has been read in full, before its rows are judged."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.base.names import MISSING_MARKS, list_names, name_key
from calfold.read.cells.grid import cell_text
from calfold.read.cells.missing_codes import find_codes
from calfold.read.cells.numbers import (
    find_decimal,
    is_number,
    parse_cells,
    rough_number,
    why_not_a_number,
)
from calfold.read.cells.per_cent import find_mixed
from calfold.read.columns.ids import is_counter, sample_ids
from calfold.read.tables.batch import Batch
from calfold.read.tables.batches import join_batches, read_batches
from calfold.read.tables.summary_rows import without_summaries
from calfold.read.tables.table import Table

LIST_AS_MISSING = "Correct it, or list that text under data.missing."
GIVE_AS_MISSING = "Correct it, or give that text to --missing."


@dataclass(frozen=True)
class SampleRows:
    """All the samples of a table, with their IDs. Methods take a row's index here, not its number."""

    table: Table
    body: Batch
    id_column: int | None
    ids: tuple[str, ...]  # "" where a row has none
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def numbered(self) -> bool:
        """Tell whether the IDs are only row numbers."""
        return is_counter(self.ids)

    def text(self, column: int) -> tuple[str, ...]:
        """Return a column's cells as stripped text."""
        return tuple(map(cell_text, self.body.cells[column]))

    def texts(self, columns: Sequence[int]) -> dict[str, tuple[str, ...]]:
        """Return the text of several columns, by name. A repeated name gets its column's number."""
        found: dict[str, tuple[str, ...]] = {}
        for column in columns:
            name = self.table.names[column]
            if name in found:
                name = f"{name} ({column + 1})"
            found[name] = self.text(column)
        return found

    def error(self, index: int, column: int | None, text: str) -> InputError:
        """Return an error that names a row, or one of its cells, and then says `text`."""
        place = self.table.place(self.body.row_numbers[index], self.ids[index], column)
        return InputError(f"{place}: {text}")

    def check(self, used: Sequence[int], remedy: str) -> None:
        """Refuse the first fault among these rows."""
        for index in used:
            if fault := self.body.faults.get(index):
                raise self.error(index, fault.column, f"{fault.problem} {remedy}")

    def numbers(self, column: int, used: Sequence[int], missing: Sequence[str], remedy: str) -> Floats:
        """Return a column's values, with NaN for a missing one. Text is refused only in the `used` rows.

        `missing` adds marks for a missing value, which may be numbers such as -999.
        """
        cells = self.body.cells[column]
        values = parse_cells(cells, find_decimal(cells[:2000], self.table.decimal))
        marks = MISSING_MARKS | set(map(name_key, missing))
        unread = [index for index in used if math.isnan(values[index])]
        with_text = [index for index in unread if name_key(cell_text(cells[index])) not in marks]
        if with_text:
            if not any(is_number(cells[index]) for index in used):
                self._refuse_classes(column, [cell_text(cells[index]) for index in with_text])
            first = with_text[0]
            raise self.error(first, column, f"{why_not_a_number(cells[first], self.table.keys)} {remedy}")
        values[np.isin(values, list(map(rough_number, missing)))] = np.nan
        measured = [index for index in used if not math.isnan(values[index])]
        for at, problem in find_mixed([cells[index] for index in measured]).items():
            raise self.error(measured[at], column, problem)
        self._refuse_codes(column, values, np.array(used, dtype=np.intp), remedy)
        return values

    def _refuse_classes(self, column: int, texts: Sequence[str]) -> None:
        """Refuse a column of names that repeat."""
        classes = list(dict.fromkeys(texts))
        if 1 < len(classes) < len(texts) and any(name[0].isalpha() for name in classes):
            raise InputError(
                f"{self._name_column(column)} holds names ({list_names(classes, 4)}), not numbers. "
                "calfold does regression, not classification. Choose a measured quantity."
            )

    def _refuse_codes(self, column: int, values: Floats, used: Ints, remedy: str) -> None:
        """Refuse a value such as -999 that is likely to stand for a missing one.

        The message shows no other value, as some may be sealed.
        """
        coded = used[find_codes(values[used])]
        if not len(coded):
            return
        codes = list_names([f"{code:.10g}" for code in np.unique(values[coded])])
        places = [self.table.row_name(self.body.row_numbers[index], self.ids[index]) for index in coded]
        raise InputError(
            f"{self._name_column(column)}: {codes} in "
            f"{list_names(places, 20)} looks like a code for a missing value, as it is far from the others. "
            f"{remedy} If it was measured, add a decimal, as in 999.01."
        )

    def _name_column(self, column: int) -> str:
        return f"{self.table.name}, {self.table.grid.column_word} {self.table.names[column]}"


def read_rows(
    table: Table, id_column: int | None, numeric: Sequence[int], other: Sequence[int]
) -> SampleRows:
    """Read all samples: the `numeric` columns as X, and the IDs and the `other` columns as cells."""
    kept = set(other)
    if table.columns[0] not in numeric:  # it labels any summary rows
        kept.add(table.columns[0])
    if id_column is not None:
        kept.add(id_column)
    body = join_batches(table, read_batches(table, numeric, sorted(kept)), len(numeric))
    body = without_summaries(table, body, numeric, id_column)
    ids = ("",) * len(body) if id_column is None else sample_ids(body.cells[id_column])
    return SampleRows(table, body, id_column, ids, (*table.notes, *body.notes))
