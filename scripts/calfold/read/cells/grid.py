"""Rows of cells, whatever the format that they came from."""

import math
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from calfold.base.errors import InputError

Cell = str | float  # a float where the format stores numbers as numbers

_HEAD_ROWS = 300
_HEAD_CELLS = 6_000
_FEWEST_HEAD_ROWS = 8
_LARGE_BYTES = 8_000_000


class Row(NamedTuple):
    """One row of a file."""

    number: int  # as an editor or spreadsheet shows it
    cells: list[Cell]
    packed: bool = False  # the columns of the `Run` asked for stand in one cell: unsplit text, or an array

    @property
    def texts(self) -> list[str]:
        """Return the cells as stripped text."""
        return list(map(cell_text, self.cells))


class Run(NamedTuple):
    """Adjacent columns that a text file need not split, in rows that should have `width` cells."""

    start: int
    stop: int
    width: int


@dataclass(frozen=True)
class Grid:
    """The rows of a file or sheet, before its header is found, with what its format tells about them."""

    name: str  # for messages: the file, and the sheet
    rows: Callable[[Run | None], Iterator[Row]]  # from the top at each call, without empty rows
    separator: str | None = None  # of a text file; " " stands for any run of blanks
    size: int = 0  # of a text file, in bytes
    header_row: int | Literal["none"] | None = None  # where the format leaves no doubt
    first_column_is_id: bool = False
    packs_arrays: bool = False  # a `Run` of finite numbers comes as one array
    row_word: str = "row"
    column_word: str = "column"
    notes: tuple[str, ...] = ()

    @property
    def large(self) -> bool:
        """Tell whether there is enough text to repay importing pandas."""
        return self.size > _LARGE_BYTES


def cell_text(cell: Cell) -> str:
    """Return the cell as stripped text. A workbook's 12.0 is 12, and a stored NaN is empty."""
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell.strip().strip("\0\ufeff\u200b").strip())
    if math.isnan(cell):
        return ""
    return str(cell).removesuffix(".0")


def is_filled(cell: Cell) -> bool:
    """Tell whether a cell holds a number, or any text but blanks."""
    return not isinstance(cell, str) or bool(cell.strip())


def take_head(rows: Iterable[Row]) -> list[Row]:
    """Take enough of the first rows to see how the table is laid out."""
    head: list[Row] = []
    cells = 0
    widest = 0
    table_rows = 0
    for row in rows:
        head.append(row)
        filled = sum(map(is_filled, row.cells))
        cells += filled
        widest = max(widest, filled)
        # A row with more cells than all before it together starts the table: those were titles.
        if filled == widest and 2 * filled > cells:
            table_rows = 1
        else:
            table_rows += 1
        if len(head) >= _HEAD_ROWS or (cells > _HEAD_CELLS and table_rows >= _FEWEST_HEAD_ROWS):
            break
    return head


def check_limit(name: str, found: int, limit: int, what: str) -> None:
    """Raise an InputError if the file `name` has more than `limit` of `what`, such as bytes or cells."""
    if found > limit:
        raise InputError(
            f"{name} passes the limit of {limit:,} {what}. Save the samples and columns that you need "
            "to a smaller file."
        )
