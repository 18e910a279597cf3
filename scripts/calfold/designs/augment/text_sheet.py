"""Add rows and columns to a text table, and keep every byte that it has."""

import codecs
import csv
import io
import re
from collections.abc import Sequence

from calfold.config.source import Source
from calfold.read.columns.rows import SampleRows
from calfold.read.formats.encoding import find_encoding
from calfold.read.formats.separators import split_line

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def extend_text(
    content: bytes,
    source: Source,
    rows: SampleRows,
    header: int,
    columns: dict[str, str],
    added: Sequence[Sequence[str]],
) -> bytes | None:
    """Return a file's content with the `added` rows below its last run, or None if it cannot take them.

    `header` is the number of the headers' row. `columns` are new ones, each with its cell for the earlier
    runs. They go to the right of all others, and their cells come last in the added rows.
    """
    table = rows.table
    separator = table.grid.separator
    encoding = _exact_encoding(content, source)
    if separator in (None, " ") or encoding is None:  # blanks cannot mark an empty cell
        return None
    assert separator is not None
    lines = _LINE.findall(content.decode(encoding))
    newline = _line_break(lines[header - 1])
    records = {number: _record(lines, number, separator) for number in (header, *rows.body.row_numbers)}
    known = len(table.headers)
    width = max(known, *(cells for _, cells in records.values()))

    if columns:
        for number, (last, cells) in records.items():
            new_cells = list(columns if number == header else columns.values())
            body = lines[last].rstrip("\r\n")
            padding = separator * (width - cells + 1)
            lines[last] = body + padding + _join(new_cells, separator) + _line_break(lines[last])
    end, _ = records[rows.body.row_numbers[-1]]
    if not _line_break(lines[end]):
        lines[end] += newline
    gap = [""] * (width - known)
    lines[end + 1 : end + 1] = [
        _join([*row[:known], *gap, *row[known:]], separator) + newline for row in added
    ]
    return "".join(lines).encode(encoding)


def _exact_encoding(content: bytes, source: Source) -> str | None:
    """Return the encoding that turns the file into text and back into the same bytes, if there is one."""
    marked = (name for mark, name in _MARKS.items() if content.startswith(mark))
    encoding = next(marked, None) or source.encoding or find_encoding(content)
    try:
        return encoding if encoding and content.decode(encoding).encode(encoding) == content else None
    except UnicodeError:
        return None


def _record(lines: Sequence[str], number: int, separator: str) -> tuple[int, int]:
    """Return the index of a row's last line, since a quoted cell may run on, and its count of cells."""
    following = iter(lines[number:])
    cells = split_line(lines[number - 1].lstrip("\ufeff"), separator, following)
    return len(lines) - 1 - len(list(following)), len(cells)


def _line_break(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


def _join(cells: Sequence[str], separator: str) -> str:
    line = io.StringIO()
    csv.writer(line, delimiter=separator).writerow(cells)
    return line.getvalue().removesuffix("\r\n")
