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

from calfold.base import limits
from calfold.base.errors import InputError
from calfold.config.source import Source
from calfold.read.cells.grid import Cell, Grid, Row, Run, check_limit, is_filled
from calfold.read.cells.keys import Keys
from calfold.read.formats.encoding import find_encoding
from calfold.read.formats.separators import find_separator, may_be_one_column, split_line

_GZIP_RATIO = 3  # usual for digits
_SEPARATORS = {"tab": "\t", "space": " "}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\s]*', re.IGNORECASE)  # a first line such as sep=;
_HEAD_LINES = 300
_HEAD_CHARACTERS = 100_000
_MOST_COUNTED = 10_000  # characters of one line, so that even a wide table shows several lines


def open_text(source: Source, wanted: Sequence[str], keys: Keys) -> Grid:
    """Open a text table as a grid. `wanted` are names that its header may hold, and help to split it."""
    path = source.path
    size = path.stat().st_size
    check_limit(path.name, size, limits.MAX_TEXT_BYTES, "bytes")
    encoding = source.encoding or find_encoding(_first_bytes(path))
    if encoding is None:
        raise InputError(f"{path.name} is not a text table, workbook or MATLAB file. Export it as CSV.")
    head = _first_lines(_lines(path, encoding, keys))
    if not head:
        raise InputError(f"{path.name} is empty. Export it again.")
    separator, width = _choose_separator(source, head, wanted, keys)
    if _is_gzipped(path):
        size *= _GZIP_RATIO

    def rows(run: Run | None) -> Iterator[Row]:
        return _rows(_lines(path, encoding, keys), separator, width, run, path.name)

    return Grid(path.name, rows, separator, size)


def _choose_separator(source: Source, head: list[str], wanted: Sequence[str], keys: Keys) -> tuple[str, int]:
    """Return the separator and the usual count of cells in a line, which is 0 unless it had to be found."""
    if source.separator:
        return _SEPARATORS.get(source.separator, source.separator), 0
    hint = _EXCEL_HINT.fullmatch(head[0])
    if hint:
        return hint[1], 0
    if source.decimal and may_be_one_column(head):
        separator = ";" if source.decimal == "," else ","
        return separator, 0
    return find_separator(head, wanted, source.path.name, keys)


def _is_gzipped(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


@contextmanager
def _open(path: Path, mode: str, encoding: str | None = None) -> Iterator[IO[Any]]:
    """Open a file for reading, and unpack it on the way if it is gzipped."""
    try:
        opener = gzip.open if _is_gzipped(path) else open
        with opener(path, mode, encoding=encoding) as file:
            yield cast(IO[Any], file)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{path.name} is a damaged or incomplete gzip file. Copy it again.") from None


def _first_bytes(path: Path) -> bytes:
    """Read what the encoding is found from, and one byte more, which shows that the file goes on."""
    with _open(path, "rb") as file:
        return file.read(limits.MAX_ENCODING_BYTES + 1)


def _lines(path: Path, encoding: str, keys: Keys) -> Iterator[tuple[int, str]]:
    """Yield each line of a file with its number, counted from 1."""
    name = path.name
    size = 0
    try:
        with _open(path, "rt", encoding) as file:
            # A bound on each read keeps a file without line breaks from filling the memory.
            read_line = partial(file.readline, limits.MAX_LINE_CHARACTERS + 1)
            for number, line in enumerate(iter(read_line, ""), start=1):
                size += len(line)
                check_limit(name, size, limits.MAX_TEXT_BYTES, "bytes")
                check_limit(name, len(line), limits.MAX_LINE_CHARACTERS, "characters in a line")
                check_limit(name, number, 2 * limits.MAX_ROWS, "lines")
                yield number, line.lstrip("\ufeff\x1a")  # a byte-order mark, or DOS's mark for the end
    except UnicodeError:
        raise InputError(
            f"{name} does not read as {encoding} text. Name its encoding under {keys.encoding}, "
            "such as cp1252, or save it as UTF-8."
        ) from None


def _first_lines(lines: Iterator[tuple[int, str]]) -> list[str]:
    """Take enough of the first filled lines to find the separator."""
    head: list[str] = []
    size = 0
    for _, line in lines:
        if line.strip():
            head.append(line)
            size += min(len(line), _MOST_COUNTED)
        if len(head) >= _HEAD_LINES or size > _HEAD_CHARACTERS:
            break
    return head


def _rows(
    lines: Iterator[tuple[int, str]], separator: str, width: int, run: Run | None, name: str
) -> Iterator[Row]:
    """Split the lines into rows, leaving out empty ones. The cells of `run` stay unsplit where they can."""
    following = (line for _, line in lines)  # for a quoted cell that goes on in the next line
    for number, line in lines:
        if number == 1 and _EXCEL_HINT.fullmatch(line):
            continue
        try:
            packed = _pack(line, separator, run) if run and separator != " " else None
            if packed:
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
        is_code_fence = line.startswith("```")  # around a table that was pasted from Markdown
        if any(map(is_filled, cells)) and not is_code_fence:
            yield Row(number, cells)


def _pack(line: str, separator: str, run: Run) -> list[Cell] | None:
    """Split off the cells on both sides of the run, and leave the run as one cell.

    Return None unless that is sure to give what a full split would.
    """
    # The cells up to the last quote need a full split, and so must all stand before the run.
    quoted: list[str] = []
    last_quote = line.rfind('"')
    if last_quote >= 0:
        cut = line.find(separator, last_quote)
        if cut < 0 or line.count('"', 0, cut) % 2:
            return None
        is_one_cell = line[0] == '"' and line.find('"', 1) == cut - 1  # a quoted ID needs no csv reader
        quoted = [line[1 : cut - 1]] if is_one_cell else split_line(line[:cut], separator)
        line = line[cut + 1 :]
    if len(quoted) > run.start:
        return None

    count_before = run.start - len(quoted)
    count_after = run.width - run.stop
    *before, rest = line.split(separator, count_before)  # the line break stays, as padding
    unsplit, *after = rest.rsplit(separator, count_after)
    if len(before) != count_before or len(after) != count_after:
        return None
    if not unsplit.lstrip(separator + " \n"):  # the run is empty, and so may the whole row be
        return None
    return [*quoted, *before, unsplit, *after]
