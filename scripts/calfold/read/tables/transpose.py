"""Turn a table with samples in columns into one with samples in rows."""

import math
from array import array
from collections.abc import Iterator, Sequence

from calfold.base import limits
from calfold.base.errors import InputError
from calfold.base.names import name_key
from calfold.config.source import Source
from calfold.read.cells.grid import Cell, Grid, Row, Run, cell_text, check_limit, is_filled, take_head
from calfold.read.cells.keys import Keys
from calfold.read.cells.numbers import Decimal, find_decimal, parse_cells
from calfold.read.cells.wavelengths import parse_wavelength
from calfold.read.tables.header import usual_width, wide_rows


def transpose(grid: Grid, source: Source, presumed: Decimal, wanted: Sequence[str], keys: Keys) -> Grid:
    wide = wide_rows(take_head(grid.rows(None)))
    start = source.header_row if isinstance(source.header_row, int) else wide[0].number
    width = usual_width(wide[len(wide) // 2 :])
    margin = min(next(i for i, cell in enumerate(row.cells) if is_filled(cell)) for row in wide)
    decimal = find_decimal((cell for row in wide[1:] for cell in row.cells[margin + 1 :]), presumed)
    asked = set(map(name_key, wanted))
    labels: list[Cell] = []
    columns: list[Sequence[Cell]] = []
    for number, cells, _ in grid.rows(None):
        if number < start:
            continue
        if number == start and len(cells) == width - 1:
            cells = ["", *cells]
        if len(cells) < width or any(map(is_filled, cells[width:])):
            raise InputError(
                f"{grid.name}, row {number} has {len(cells)} cells where the others have {width}. Correct it."
            )
        label, values = cell_text(cells[margin]), cells[margin + 1 : width]
        labels.append(cells[margin])
        numeric = columns and name_key(label) not in asked and parse_wavelength(label)
        columns.append(_compact(values, decimal) if numeric else values)
        check_limit(grid.name, len(columns), limits.MAX_COLUMNS, "variables")
        check_limit(grid.name, len(columns) * width, limits.MAX_CELLS, "cells")
    if not labels:
        raise InputError(f"{grid.name}: row {start} is past the end. Correct {keys.header_row}.")

    def rows(run: Run | None) -> Iterator[Row]:
        yield Row(margin + 1, labels)
        for number, cells in enumerate(zip(*columns, strict=True), start=margin + 2):
            if any(map(is_filled, cells)):
                yield Row(number, list(cells))

    corner = cell_text(labels[0])
    named = name_key(corner) not in asked and not corner.lstrip("+-.,")[:1].isdigit()
    named = named and not ((first := parse_wavelength(corner)) and len(first.number) > 1)
    return Grid(
        grid.name,
        rows,
        header_row="none" if source.header_row == "none" else None,
        first_column_is_id=named,
        row_word="column",
        column_word="row",
    )


def _compact(cells: list[Cell], decimal: Decimal) -> Sequence[Cell]:
    """Eight bytes a cell, where a string takes sixty. A row with a fault keeps its text for the message."""
    values = array("d", parse_cells(cells, decimal).tolist())
    if not math.isnan(sum(values)):
        return values
    return [cell if math.isnan(value) else value for cell, value in zip(cells, values, strict=True)]
