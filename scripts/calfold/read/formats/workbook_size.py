"""Refuse a workbook that would fill the memory, before it is loaded."""

import re
import zipfile
from pathlib import Path
from typing import IO
from xml.parsers import expat

from calfold.base import limits
from calfold.read.cells.grid import check_limit

SPAN = "cells from A1 to the last one filled"
# Each gives the column letters and the row number of a cell: the last of a sheet, or any with content.
_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"[^<>]{0,200}(?<!/)><(?!/)')


def check_workbook_size(path: Path) -> None:
    """Raise an InputError if a workbook is too large: as a file, unpacked, or in the span of a sheet.

    calamine holds a sheet as a full rectangle, so one stray far cell could take gigabytes.
    """
    check_limit(path.name, path.stat().st_size, limits.MAX_WORKBOOK_BYTES, "bytes")
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        check_limit(path.name, unpacked, limits.MAX_WORKBOOK_BYTES, "bytes when unpacked")
        for member in archive.namelist():
            if member == "content.xml":
                with archive.open(member) as xml:
                    _check_opendocument(xml, path.name)
            elif re.fullmatch(r"xl/worksheets/[^/]+\.xml", member):
                with archive.open(member) as xml:
                    _check_excel(xml, path.name)


def _check_excel(xml: IO[bytes], name: str) -> None:
    """Check the span of an Excel sheet: as the sheet states it, or else from its filled cells."""
    block = xml.read(4096)
    stated = _DIMENSION.findall(block)  # counts cells that are only formatted, too
    if stated and _span(stated) <= limits.MAX_SHEET_CELLS:
        return
    rightmost = (b"A", b"1")
    lowest = (b"A", b"1")
    while block:
        filled = [rightmost, lowest, *_FILLED_CELL.findall(block)]
        rightmost = max(filled, key=lambda cell: (len(cell[0]), cell[0]))  # AA comes after Z
        lowest = filled[-1]  # the rows are stored in order
        check_limit(name, _span([rightmost, lowest]), limits.MAX_SHEET_CELLS, SPAN)
        block = xml.read(1 << 20)


def _span(cells: list[tuple[bytes, bytes]]) -> int:
    """Count the cells in the rectangle from A1 that holds these, each given by its letters and row."""
    columns = max(_column_number(letters) for letters, _ in cells)
    rows = max(int(row) for _, row in cells)
    return columns * rows


def _column_number(letters: bytes) -> int:
    """Return 1 for A, 26 for Z, 27 for AA, and so on."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def _check_opendocument(xml: IO[bytes], name: str) -> None:
    """Check the span of each OpenDocument sheet, where a row or a cell may stand for a million repeats."""
    row = 0
    column = 0
    widest = 0

    def start_element(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row, column, widest
        if tag == "table:table":
            row = 0
            widest = 0
        elif tag == "table:table-row":
            row += int(attributes.get("table:number-rows-repeated", 1))
            column = 0
        elif tag.endswith("table-cell"):
            column += int(attributes.get("table:number-columns-repeated", 1))
            if "office:value-type" in attributes:
                widest = max(widest, column)
                check_limit(name, row * widest, limits.MAX_SHEET_CELLS, SPAN)

    parser = expat.ParserCreate()
    parser.StartElementHandler = start_element
    parser.ParseFile(xml)
