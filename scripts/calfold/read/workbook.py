"""Rows of the sheets of an Excel or OpenDocument workbook."""

import datetime
import re
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import cast

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from calfold import limits
from calfold.errors import InputError
from calfold.read.grid import Cell, Grid, Row, Run, check_limit, is_filled
from calfold.read.names import find_name

_SPAN = "cells from A1 to the last one filled"
_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"[^<>]{0,200}(?<!/)><(?!/)')


def open_sheets(path: Path, sheet: str | None) -> Iterator[tuple[str, Grid]]:
    """The named sheet, or else every visible one, each with its name."""
    try:
        _check_size(path)
        with path.open("rb") as file:  # by content, since extensions mislead
            workbook = CalamineWorkbook.from_filelike(file)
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
                check_limit(title, (cells.end[0] + 1) * (cells.end[1] + 1), limits.MAX_SHEET_CELLS, _SPAN)
                yield name, Grid(title, partial(_rows, cells, merged))
    except PasswordError:
        raise InputError(f"{path.name} has a password. Save a copy without one.") from None
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(
            f"{path.name} cannot be read as a workbook ({error}). Save it again as .xlsx or CSV."
        ) from None


def _check_size(path: Path) -> None:
    """calamine holds a sheet as a full rectangle, so one stray far cell could take gigabytes."""
    check_limit(path.name, path.stat().st_size, limits.MAX_WORKBOOK_BYTES, "bytes")
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        check_limit(path.name, unpacked, limits.MAX_WORKBOOK_BYTES, "bytes when unpacked")
        for member in archive.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", member):
                continue
            with archive.open(member) as xml:
                block = xml.read(4096)
                stated = _DIMENSION.findall(block)  # counts cells that are only formatted, too
                if stated and _span(stated) <= limits.MAX_SHEET_CELLS:
                    continue
                far = [(b"A", b"1")]
                while block:
                    filled = far + _FILLED_CELL.findall(block)
                    far = [max(filled, key=lambda cell: (len(cell[0]), cell[0])), filled[-1]]
                    check_limit(path.name, _span(far), limits.MAX_SHEET_CELLS, _SPAN)
                    block = xml.read(1 << 20)


def _span(cells: list[tuple[bytes, bytes]]) -> int:
    columns = (sum((letter - 64) * 26**i for i, letter in enumerate(letters[::-1])) for letters, _ in cells)
    return max(columns) * max(int(row) for _, row in cells)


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
