"""A table with named columns, and how messages point to a place in it."""

from dataclasses import dataclass
from functools import cached_property

from calfold.base.names import find_name, name_key, shorten
from calfold.read.cells.grid import Cell, Grid, Row, is_filled
from calfold.read.cells.keys import Keys
from calfold.read.cells.numbers import Decimal, is_number
from calfold.read.cells.per_cent import columns_with_per_cent


@dataclass(frozen=True)
class Table:
    """A grid of cells whose header and decimal mark are known. Only its first rows have been read."""

    grid: Grid
    keys: Keys
    headers: tuple[str, ...]  # as in the file; "" for a column that has none
    head: list[Row]  # the first rows of data
    decimal: Decimal
    notes: tuple[str, ...] = ()
    units: tuple[str, ...] = ()  # by column, where a row under the header gives them
    captions: tuple[str, ...] = ()  # by column: the row above the header, as in "Factor 1"

    @property
    def name(self) -> str:
        """Return the file's name and the sheet's, for messages."""
        return self.grid.name

    @property
    def headerless(self) -> bool:
        """Tell whether no column has a header."""
        return not any(self.headers)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Return the headers, with "column 3" for an unnamed column and "" for an empty one."""
        names = []
        count = 0  # of the columns that are not empty
        for column, header in enumerate(self.headers):
            if header or any(map(is_filled, self.first_cells(column))):
                count += 1
                names.append(header or f"column {count}")
            else:
                names.append("")
        return tuple(names)

    @cached_property
    def columns(self) -> list[int]:
        """Return the indices of the columns that are not empty."""
        return [column for column, name in enumerate(self.names) if name]

    @cached_property
    def per_cent(self) -> set[int]:
        """Return the columns that have a cell such as 67.4% in the first rows of data."""
        return columns_with_per_cent(self.head)

    def first_cells(self, column: int) -> list[Cell]:
        """Return a column's cells in the first rows of data."""
        return [row.cells[column] for row in self.head if column < len(row.cells)]

    def holds_numbers(self, column: int) -> bool:
        """Tell whether a column has a number in any of the first rows of data."""
        return any(map(is_number, self.first_cells(column)))

    def has(self, name: str) -> bool:
        """Tell whether a column has this name, whatever its case and padding."""
        return name_key(name) in self._name_keys

    @cached_property
    def _name_keys(self) -> frozenset[str]:
        return frozenset(map(name_key, self.names)) - {""}

    def find(self, name: str, what: str) -> int:
        """Return the index of the column with this name. `what` says who asks, as in "data.group"."""
        return self.names.index(find_name(name, self.names, f"{self.name}, {what}"))

    def row_name(self, number: int, sample: str = "") -> str:
        """Name a row for a message, as in "row 14 (sample M013)"."""
        name = f"{self.grid.row_word} {number}"
        if sample:
            name += f" (sample {shorten(sample)})"
        return name

    def place(self, number: int, sample: str = "", column: int | None = None) -> str:
        """Name a row or a cell for a message, as in "spectra.csv, row 14 (sample M013), column 912"."""
        row = f"{self.name}, {self.row_name(number, sample)}"
        if column is None:
            return row
        column_name = shorten(self.names[column].removeprefix("column "))
        return f"{row}, {self.grid.column_word} {column_name}"
