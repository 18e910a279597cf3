"""Cells such as 67.4%, and the bare numbers beside them that may be fractions."""

from collections.abc import Iterable, Sequence

import numpy as np

from calfold.base.arrays import Bools
from calfold.read.cells.grid import Cell, Row, cell_text
from calfold.read.cells.numbers import is_number, rough_number


def is_per_cent(cell: Cell) -> bool:
    """Tell whether a cell is a number with a per cent sign."""
    return isinstance(cell, str) and ("%" in cell or "％" in cell) and is_number(cell)


def columns_with_per_cent(rows: Iterable[Row]) -> set[int]:
    """Return the columns in which any of these rows has a per cent sign."""
    return {column for row in rows for column, cell in enumerate(row.cells) if is_per_cent(cell)}


def find_mixed(cells: Sequence[Cell], first_cells: Sequence[Cell] = ()) -> dict[int, str]:
    """Say what is wrong, by index, with the cells of a column that holds both 67.4% and 0.674.

    Those of the kind that is rarer are at fault: among the column's `first_cells`, where `cells` are only
    a part of it. A bare 71.3 is sound.
    """
    column = [*first_cells, *cells]
    signed = np.array(list(map(is_per_cent, column)), dtype=bool)
    if not signed.any():
        return {}
    size = np.abs(list(map(rough_number, column)))
    fractions = ~signed & (size > 0) & (size <= max(1, np.median(size[signed]) / 10))
    if not fractions.any():
        return {}

    start = len(first_cells)
    odd: Bools = fractions
    usual = signed
    if signed[: start or None].sum() < fractions[: start or None].sum():
        odd = signed
        usual = fractions
    example = cell_text(column[usual.argmax()])
    return {
        index: f'"{cell_text(cells[index])}" stands in a column with "{example}", so per cent and fractions '
        "may be mixed. Write all alike."
        for index in np.flatnonzero(odd[start:]).tolist()
    }
