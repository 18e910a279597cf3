"""Rows of the sheets of an Excel or OpenDocument workbook."""

import datetime
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import cast

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from calfold.base import limits
from calfold.base.errors import InputError
from calfold.base.names import find_name
from calfold.read.cells.grid import Cell, Grid, Row, Run, check_limit, is_filled
from calfold.read.formats.failures import reading
from calfold.read.formats.workbook_size import SPAN, check_workbook_size

# For each cell that is merged down one column: its (row, column), and the last row that it covers.
_MergedCells = dict[tuple[int, int], int]


def open_sheets(path: Path, sheet: str | None) -> Iterator[tuple[str, Grid]]:
    """Yield the named sheet, or else every visible one, each with its name. Empty sheets are left out."""
    with reading(path.name, "Save it again as .xlsx or CSV."):
        workbook = _open_workbook(path)
        for name in _sheet_names(workbook, sheet, path):
            cells, merged = _load_sheet(workbook, name)
            if cells.end:
                title = f"{path.name}, sheet {name}"
                last_row, last_column = cells.end
                check_limit(title, (last_row + 1) * (last_column + 1), limits.MAX_SHEET_CELLS, SPAN)
                yield name, Grid(title, partial(_rows, cells, merged))


def _open_workbook(path: Path) -> CalamineWorkbook:
    check_workbook_size(path)
    try:
        with path.open("rb") as file:  # by content, since extensions mislead
            return CalamineWorkbook.from_filelike(file)
    except PasswordError:
        raise InputError(f"{path.name} has a password. Save a copy without one.") from None


def _sheet_names(workbook: CalamineWorkbook, sheet: str | None, path: Path) -> list[str]:
    """List the sheet that was asked for, as the workbook spells it, or else all visible worksheets."""
    sheets = [about for about in workbook.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
    if sheet is None:
        return [about.name for about in sheets if about.visible == SheetVisibleEnum.Visible]
    return [find_name(sheet, [about.name for about in sheets], f"{path.name}, sheet")]


def _load_sheet(workbook: CalamineWorkbook, name: str) -> tuple[CalamineSheet, _MergedCells]:
    """Return a sheet, and those of its cells that are merged down a column."""
    merged: _MergedCells = {}
    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        for (top, left), (bottom, right) in sheet.merged_cell_ranges:
            if left == right:
                merged[top, left] = bottom
    except MergedCellsNotSupported:  # OpenDocument
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    return sheet, merged


def _rows(sheet: CalamineSheet, merged: _MergedCells, run: Run | None) -> Iterator[Row]:
    """Yield the filled rows. A cell merged down a column, such as a batch name, counts for each row."""
    rows = cast(Iterator[list[object]], sheet.iter_rows(preserve_errors=True))
    _, first_column = sheet.start or (0, 0)
    margin: list[Cell] = [""] * first_column  # calamine leaves out the empty columns on the left
    merged_columns = {column for _, column in merged}
    # By column: the value of the latest merged cell, and the last row that it covers.
    carried: dict[int, Cell] = {}
    last_row: dict[int, int] = {}
    for index, values in enumerate(rows):
        cells = margin + [value if type(value) is float else _cell(value) for value in values]
        if not any(map(is_filled, cells)):
            continue
        for column in merged_columns.intersection(range(len(cells))):
            if (index, column) in merged:
                carried[column] = cells[column]
                last_row[column] = merged[index, column]
            elif column in carried and index <= last_row[column]:
                cells[column] = carried[column]
        yield Row(index + 1, cells)


def _cell(value: object) -> Cell:
    """Convert one of calamine's values to a number, or to text as a CSV export would hold it."""
    if isinstance(value, CellError):
        return value.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ")
    if isinstance(value, int):
        return float(value)
    return str(value)
