"""Refuse a workbook that would fill the memory, before it is loaded."""

import re
import zipfile
from pathlib import Path
from typing import IO
from xml.parsers import expat

from calfold.base import limits
from calfold.read.cells.grid import check_limit

SPAN = "cells from A1 to the last one filled"
_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"[^<>]{0,200}(?<!/)><(?!/)')


def check_workbook_size(path: Path) -> None:
    """calamine holds a sheet as a full rectangle, so one stray far cell could take gigabytes."""
    check_limit(path.name, path.stat().st_size, limits.MAX_WORKBOOK_BYTES, "bytes")
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        check_limit(path.name, unpacked, limits.MAX_WORKBOOK_BYTES, "bytes when unpacked")
        for member in archive.namelist():
            if member == "content.xml" or re.fullmatch(r"xl/worksheets/[^/]+\.xml", member):
                with archive.open(member) as xml:
                    (_check_opendocument if member == "content.xml" else _check_excel)(xml, path.name)


def _check_excel(xml: IO[bytes], name: str) -> None:
    block = xml.read(4096)
    stated = _DIMENSION.findall(block)  # counts cells that are only formatted, too
    if stated and _span(stated) <= limits.MAX_SHEET_CELLS:
        return
    far = [(b"A", b"1")]
    while block:
        filled = far + _FILLED_CELL.findall(block)
        far = [max(filled, key=lambda cell: (len(cell[0]), cell[0])), filled[-1]]
        check_limit(name, _span(far), limits.MAX_SHEET_CELLS, SPAN)
        block = xml.read(1 << 20)


def _span(cells: list[tuple[bytes, bytes]]) -> int:
    columns = (sum((letter - 64) * 26**i for i, letter in enumerate(letters[::-1])) for letters, _ in cells)
    return max(columns) * max(int(row) for _, row in cells)


def _check_opendocument(xml: IO[bytes], name: str) -> None:
    """Here a row or a cell may stand for a million repeats of itself."""
    row = column = widest = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row, column, widest
        if tag == "table:table":
            row = widest = 0
        elif tag == "table:table-row":
            row, column = row + int(attributes.get("table:number-rows-repeated", 1)), 0
        elif tag.endswith("table-cell"):
            column += int(attributes.get("table:number-columns-repeated", 1))
            if "office:value-type" in attributes:
                widest = max(widest, column)
                check_limit(name, row * widest, limits.MAX_SHEET_CELLS, SPAN)

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.ParseFile(xml)
