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
from calfold.read.tables.widths import usual_width, wide_rows


def transpose(grid: Grid, source: Source, presumed: Decimal, wanted: Sequence[str], keys: Keys) -> Grid:
    """Return the grid with its rows as columns. Its first filled column becomes the top row."""
    wide = wide_rows(take_head(grid.rows(None)))
    start = source.header_row if isinstance(source.header_row, int) else wide[0].number
    width = usual_width(wide[len(wide) // 2 :])
    margin = min(map(_first_filled, wide))
    decimal = find_decimal((cell for row in wide[1:] for cell in row.cells[margin + 1 :]), presumed)
    wanted_keys = set(map(name_key, wanted))

    labels: list[Cell] = []
    variables: list[Sequence[Cell]] = []
    for cells in _full_rows(grid, start, width):
        label = cell_text(cells[margin])
        values = cells[margin + 1 : width]
        is_wavelength = bool(labels) and name_key(label) not in wanted_keys and parse_wavelength(label)
        labels.append(cells[margin])
        variables.append(_compact(values, decimal) if is_wavelength else values)
        check_limit(grid.name, len(variables), limits.MAX_COLUMNS, "variables")
        check_limit(grid.name, len(variables) * width, limits.MAX_CELLS, "cells")
    if not labels:
        raise InputError(f"{grid.name}: row {start} is past the end. Correct {keys.header_row}.")

    def rows(run: Run | None) -> Iterator[Row]:
        yield Row(margin + 1, labels)
        for number, cells in enumerate(zip(*variables, strict=True), start=margin + 2):
            if any(map(is_filled, cells)):
                yield Row(number, list(cells))

    corner = cell_text(labels[0])
    return Grid(
        grid.name,
        rows,
        header_row="none" if source.header_row == "none" else None,
        first_column_is_id=name_key(corner) not in wanted_keys and not _may_be_wavelength(corner),
        row_word="column",
        column_word="row",
    )


def _first_filled(row: Row) -> int:
    return next(column for column, cell in enumerate(row.cells) if is_filled(cell))


def _full_rows(grid: Grid, start: int, width: int) -> Iterator[list[Cell]]:
    """Yield the cells of each row from number `start` on, and refuse a row of another width."""
    for number, cells, _ in grid.rows(None):
        if number < start:
            continue
        if number == start and len(cells) == width - 1:  # R writes no corner
            cells = ["", *cells]
        if len(cells) < width or any(map(is_filled, cells[width:])):
            raise InputError(
                f"{grid.name}, row {number} has {len(cells)} cells where the others have {width}. Correct it."
            )
        yield cells


def _may_be_wavelength(label: str) -> bool:
    """Tell whether a label starts with a digit, or reads as a wavelength such as X900."""
    if label.lstrip("+-.,")[:1].isdigit():
        return True
    wavelength = parse_wavelength(label)
    return wavelength is not None and len(wavelength.number) > 1


def _compact(cells: list[Cell], decimal: Decimal) -> Sequence[Cell]:
    """Hold numbers in eight bytes each, where a string takes sixty. A fault keeps its text for a message."""
    values = array("d", parse_cells(cells, decimal).tolist())
    if not math.isnan(sum(values)):
        return values
    return [cell if math.isnan(value) else value for cell, value in zip(cells, values, strict=True)]
