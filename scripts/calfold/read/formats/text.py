"""Rows of a CSV, TSV or space-aligned file, plain or gzipped, read as a stream."""

import csv
import gzip
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, cast

import chardet

from calfold.base import limits
from calfold.base.errors import InputError
from calfold.config.source import Source
from calfold.read.cells.grid import Cell, Grid, Row, Run, check_limit, is_filled
from calfold.read.cells.keys import Keys
from calfold.read.formats.separators import find_separator, may_be_one_column, split_line

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_GZIP_RATIO = 3  # usual for digits
_SEPARATORS = {"tab": "\t", "space": " "}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\s]*', re.IGNORECASE)


def open_text(source: Source, wanted: Sequence[str], keys: Keys) -> Grid:
    path = source.path
    size = path.stat().st_size
    check_limit(path.name, size, limits.MAX_TEXT_BYTES, "bytes")
    encoding = source.encoding or _encoding(path)
    if encoding is None:
        raise InputError(f"{path.name} is not a text table, workbook or MATLAB file. Export it as CSV.")
    lines = partial(_lines, path, encoding, keys)
    head = _first_lines(lines())
    if not head:
        raise InputError(f"{path.name} is empty. Export it again.")
    width = 0
    if source.separator:
        separator = _SEPARATORS.get(source.separator, source.separator)
    elif hint := _EXCEL_HINT.fullmatch(head[0]):
        separator = hint[1]
    elif source.decimal and may_be_one_column(head):
        separator = ";" if source.decimal == "," else ","
    else:
        separator, width = find_separator(head, wanted, path.name, keys)
    size *= _GZIP_RATIO if _is_gzipped(path) else 1
    return Grid(path.name, lambda run: _rows(lines(), separator, width, run, path.name), separator, size)


def _is_gzipped(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


@contextmanager
def _open(path: Path, mode: str, encoding: str | None = None) -> Iterator[IO[Any]]:
    try:
        with (gzip.open if _is_gzipped(path) else open)(path, mode, encoding=encoding) as file:
            yield cast(IO[Any], file)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{path.name} is a damaged or incomplete gzip file. Copy it again.") from None


def _encoding(path: Path) -> str | None:
    most = limits.MAX_ENCODING_BYTES
    with _open(path, "rb") as file:
        found = chardet.detect(file.read(most + 1), max_bytes=most, include_encodings=_ENCODINGS)["encoding"]
    return "utf-8" if found == "ascii" else found


def _lines(path: Path, encoding: str, keys: Keys) -> Iterator[tuple[int, str]]:
    name, size = path.name, 0
    try:
        with _open(path, "rt", encoding) as file:
            lines = iter(partial(file.readline, limits.MAX_LINE_CHARACTERS + 1), "")
            for number, line in enumerate(lines, start=1):
                size += len(line)
                check_limit(name, size, limits.MAX_TEXT_BYTES, "bytes")
                check_limit(name, len(line), limits.MAX_LINE_CHARACTERS, "characters in a line")
                check_limit(name, number, 2 * limits.MAX_ROWS, "lines")
                yield number, line.lstrip("\ufeff\x1a")
    except UnicodeError:
        raise InputError(
            f"{name} does not read as {encoding} text. Name its encoding under {keys.encoding}, "
            "such as cp1252, or save it as UTF-8."
        ) from None


def _first_lines(lines: Iterator[tuple[int, str]]) -> list[str]:
    head: list[str] = []
    size = 0
    for _, line in lines:
        if line.strip():
            head.append(line)
            size += min(len(line), 10_000)
        if len(head) >= 300 or size > 100_000:
            break
    return head


def _rows(
    lines: Iterator[tuple[int, str]], separator: str, width: int, run: Run | None, name: str
) -> Iterator[Row]:
    following = (line for _, line in lines)
    for number, line in lines:
        if number == 1 and _EXCEL_HINT.fullmatch(line):
            continue
        try:
            if run and separator != " " and (packed := _pack(line, separator, run)):
                yield Row(number, packed, packed=True)
                continue
            cells: list[Cell] = [*split_line(line, separator, following)]
        except csv.Error:
            raise InputError(f'{name}, row {number}: a quote (") is never closed. Remove it.') from None
        check_limit(name, len(cells), limits.MAX_COLUMNS, "columns")
        if separator == " " and len(cells) > width:
            aligned = re.split(r"\s{2,}|\t", line.strip())  # single blanks may belong to a name
            if len(aligned) in (width, width - 1) and '"' not in line:
                cells = [*aligned]
        if any(map(is_filled, cells)) and not line.startswith("```"):
            yield Row(number, cells)


def _pack(line: str, separator: str, run: Run) -> list[Cell] | None:
    """Split off only the cells around the run, where that is sure to give what a full split would."""
    before: list[str] = []
    if (quote := line.rfind('"')) >= 0:
        cut = line.find(separator, quote)
        if cut < 0 or line.count('"', 0, cut) % 2:
            return None
        one_cell = line[0] == '"' and line.find('"', 1) == cut - 1  # a quoted ID, which needs no csv reader
        before = [line[1 : cut - 1]] if one_cell else split_line(line[:cut], separator)
        line = line[cut + 1 :]
    if len(before) > run.start:
        return None
    *plain, rest = line.split(separator, run.start - len(before))  # the line break stays, as padding
    cells = rest.rsplit(separator, run.width - run.stop)
    complete = len(before) + len(plain) == run.start and len(cells) == run.width - run.stop + 1
    return [*before, *plain, *cells] if complete and cells[0].lstrip(separator + " \n") else None
