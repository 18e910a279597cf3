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


def open_sheets(path: Path, sheet: str | None) -> Iterator[tuple[str, Grid]]:
    """The named sheet, or else every visible one, each with its name."""
    with reading(path.name, "Save it again as .xlsx or CSV."):
        check_workbook_size(path)
        try:
            with path.open("rb") as file:  # by content, since extensions mislead
                workbook = CalamineWorkbook.from_filelike(file)
        except PasswordError:
            raise InputError(f"{path.name} has a password. Save a copy without one.") from None
        sheets = [about for about in workbook.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
        if sheet is None:
            names = [about.name for about in sheets if about.visible == SheetVisibleEnum.Visible]
        else:
            names = [find_name(sheet, (about.name for about in sheets), f"{path.name}, sheet")]
        for name in names:
            try:
                cells = workbook.get_sheet_by_name(name, load_merged_cells=True)
                merged = {top: end[0] for top, end in cells.merged_cell_ranges if top[1] == end[1]}
            except MergedCellsNotSupported:  # OpenDocument
                cells, merged = workbook.get_sheet_by_name(name, load_merged_cells=False), {}
            title = f"{path.name}, sheet {name}"
            if cells.end:
                check_limit(title, (cells.end[0] + 1) * (cells.end[1] + 1), limits.MAX_SHEET_CELLS, SPAN)
                yield name, Grid(title, partial(_rows, cells, merged))


def _rows(sheet: CalamineSheet, merged: dict[tuple[int, int], int], run: Run | None) -> Iterator[Row]:
    """A cell merged down a column, such as a batch name, counts for each of its rows."""
    rows = cast(Iterator[list[object]], sheet.iter_rows(preserve_errors=True))
    margin: list[Cell] = [""] * (sheet.start or (0, 0))[1]
    merging: dict[int, tuple[int, Cell]] = {}
    merged_columns = {column for _, column in merged}
    for index, values in enumerate(rows):
        cells = margin + [value if type(value) is float else _cell(value) for value in values]
        if not any(map(is_filled, cells)):
            continue
        for column in merged_columns.intersection(range(len(cells))):
            if (index, column) in merged:
                merging[column] = merged[index, column], cells[column]
            elif column in merging and index <= merging[column][0]:
                cells[column] = merging[column][1]
        yield Row(index + 1, cells)


def _cell(value: object) -> Cell:
    if isinstance(value, CellError):
        return value.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ")
    return float(value) if isinstance(value, int) else str(value)
