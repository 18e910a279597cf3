"""One scan as text: a column of wavelengths and one of values, with any lines above and below."""

import csv
import re
from contextlib import suppress
from functools import lru_cache

import numpy as np

from calfold.base.arrays import Floats
from calfold.config.source import Source
from calfold.read.cells.keys import Keys
from calfold.read.cells.numbers import (
    Decimal,
    find_decimal,
    is_missing,
    is_number,
    parse_cells,
    parse_number,
    rough_number,
    why_not_a_number,
)
from calfold.read.formats.spectrum import SINGLE_BEAM, NoSpectrum, Spectrum, standard_quantity

_NUMBER = r"([-+−]?[.,]?\d[\d.,'’\xa0\u202f]*+(?:[eE][-+]?\d+)?)"
# A wavelength and the separator after it. A bare comma counts last, as it may be the decimal mark.
_OPENING = re.compile(
    rf'\s*"?(?:{_NUMBER}"? *(?<!,)([\t;|]|(?<="),|(?<![, ]) (?= *[^\s,]))'
    r"|([-+−]?[\d.]+(?:[eE][-+]?\d+)?) *(,))"
)
_UNIT = re.compile(r"(?<![a-z])(nm|nanomet(?:er|re)s|cm[-−^ ]*1|cm⁻¹|1/cm|[µμu]m)(?![a-z])", re.IGNORECASE)
_MOST_LINES_ABOVE = 2_000


def read_scan(content: bytes, source: Source, keys: Keys) -> list[Spectrum]:
    # Digits and separators are alike in every encoding, but for the zero bytes and the mark of UTF-16.
    text = content.decode(source.encoding or "utf-8", "replace").replace("\0", "").lstrip("\ufeff\ufffd")
    lines = text.rstrip("\x1a").splitlines()
    decimal = Decimal(source.decimal or ".", bool(source.decimal))
    start, separator = _find_start(lines, decimal)
    stop = next(n for n in range(len(lines), start, -1) if _OPENING.match(lines[n - 1]))
    width = max(2, len(_split(lines[start], separator)))
    header = next(filter(str.strip, reversed(lines[:start])), "")
    column, unit, quantity, note = _read_header(header, separator, width)
    fault = ""
    numbers = _parse_at_once(lines[start:stop], separator, width, decimal)
    if numbers is None:
        numbers, fault = _parse_by_line(lines[:stop], start, separator, width, column, decimal, keys)
    return [Spectrum(numbers[:, 0], numbers[:, column], unit, quantity, note, fault)]


def _find_start(lines: list[str], decimal: Decimal) -> tuple[int, str]:
    """The first of three lines whose wavelengths run on in like steps."""
    run: list[tuple[int, float, str]] = []
    for number, line in enumerate(lines[:_MOST_LINES_ABOVE]):
        if match := _OPENING.match(line):
            text = match[1] or match[3]
            wavelength = parse_number(text, decimal) if decimal.declared else rough_number(text)
            run = [*run[-2:], (number, wavelength, match[2] or ",")]
        elif line.strip():
            run = []
        if len(run) == 3:
            (start, x0, separator), (_, x1, _), (_, x2, _) = run
            if x2 != x1 and 0.1 < (x1 - x0) / (x2 - x1) < 10:
                return start, separator
    raise NoSpectrum("it has no columns of wavelengths and values")


def _split(line: str, separator: str) -> list[str]:
    """The filled cells."""
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell for cell in cells if cell.strip()]


@lru_cache
def _read_header(line: str, separator: str, width: int) -> tuple[int, str, str, str]:
    """The column of values, the axis's unit, the quantity and a note."""
    names = _split(line, separator)
    column = _value_column(names, width)
    axis, quantity = (names[0], names[column]) if len(names) == width else (line, " ".join(names[1:]))
    unit = _UNIT.search(axis)
    doubtful = any(map(is_number, names))  # it may be a first reading that is damaged
    note = "The line above the scan holds a number, but was taken as a title" * doubtful
    return column, unit[1] if unit else "", quantity, note


def _value_column(names: list[str], width: int) -> int:
    """Of more than two columns, the only one headed by absorbance, reflectance or the like."""
    if width == 2:
        return 1
    results = [c for c, name in enumerate(names) if c and standard_quantity(name) not in ("", SINGLE_BEAM)]
    if len(names) != width or len(results) != 1:
        raise NoSpectrum(f"it has {width} columns, not two")
    return results[0]


def _parse_at_once(lines: list[str], separator: str, width: int, decimal: Decimal) -> Floats | None:
    if separator != "," and "," in lines[0] + lines[1] + lines[-1]:
        text = "\n".join(lines)
        if "." in text or decimal == Decimal(".", declared=True):
            return None
        lines = text.replace(",", ".").split("\n")
    elif decimal.mark == ",":
        return None
    with suppress(ValueError):
        delimiter = None if separator.isspace() else separator
        numbers = np.loadtxt(lines, delimiter=delimiter, comments=None, quotechar='"', ndmin=2)
        if numbers.shape[1] == width and np.isfinite(numbers).all():
            return numbers
    return None


def _parse_by_line(
    lines: list[str], start: int, separator: str, width: int, column: int, decimal: Decimal, keys: Keys
) -> tuple[Floats, str]:
    """The numbers, with NaN for values that are marked as missing, and the first fault."""
    rows = {n: _split(line, separator) for n, line in enumerate(lines[start:], start + 1) if line.strip()}
    decimal = find_decimal((cell for cells in rows.values() for cell in cells), decimal)
    cells = [cell for row in rows.values() for cell in [*row, *[""] * width][:width]]
    numbers = parse_cells(cells, decimal).reshape(-1, width)
    unread = np.isnan(numbers)
    for index, (number, row) in enumerate(rows.items()):
        if len(row) > width or 2 < len(row) + 1 <= width:
            return numbers[~unread[:, 0]], f"line {number}: it has {len(row)} cells, not {width}."
        for place in (0, column):
            cell = cells[index * width + place]
            if unread[index, place] and not (place and is_missing(cell)):
                return numbers[~unread[:, 0]], f"line {number}: {why_not_a_number(cell, keys)}"
    return numbers, ""
