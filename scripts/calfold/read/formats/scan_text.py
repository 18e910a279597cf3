"""One scan as text: a column of wavelengths and one of values, with any lines above and below."""

import csv
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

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
# The wavelength is group 1 and the separator group 2, or they are group 3 and a comma.
_OPENING = re.compile(
    rf'\s*"?(?:{_NUMBER}"? *(?<!,)([\t;|]|(?<="),|(?<![, ]) (?= *[^\s,]))'
    r"|([-+−]?[\d.]+(?:[eE][-+]?\d+)?) *(,))"
)
_UNIT = re.compile(r"(?<![a-z])(nm|nanomet(?:er|re)s|cm[-−^ ]*1|cm⁻¹|1/cm|[µμu]m)(?![a-z])", re.IGNORECASE)
_MOST_LINES_ABOVE = 2_000


@dataclass(frozen=True)
class _ScanHeader:
    """What the line above a scan says."""

    column: int  # of the values
    unit: str  # of the wavelengths
    quantity: str
    note: str


def read_scan(content: bytes, source: Source, keys: Keys) -> list[Spectrum]:
    """Read the one scan in a text file. A cell that cannot be read becomes the spectrum's `fault`."""
    # Digits and separators are alike in every encoding, but for the zero bytes and the mark of UTF-16.
    text = content.decode(source.encoding or "utf-8", "replace").replace("\0", "").lstrip("\ufeff\ufffd")
    lines = text.rstrip("\x1a").splitlines()
    decimal = Decimal(source.decimal or ".", declared=bool(source.decimal))
    start, separator = _find_start(lines, decimal)
    stop = len(lines)
    while not _OPENING.match(lines[stop - 1]):  # a footer
        stop -= 1

    width = max(2, len(_filled_cells(lines[start], separator)))
    filled_above = [line for line in lines[:start] if line.strip()]
    header = _read_header(filled_above[-1] if filled_above else "", separator, width)

    fault = ""
    numbers = _parse_at_once(lines[start:stop], separator, width, decimal)
    if numbers is None:
        rows = _split_lines(lines[start:stop], start + 1, separator)
        numbers, fault = _parse_by_line(rows, width, header.column, decimal, keys)
    axis = numbers[:, 0]
    values = numbers[:, header.column]
    return [Spectrum(axis, values, header.unit, header.quantity, header.note, fault)]


def _find_start(lines: list[str], decimal: Decimal) -> tuple[int, str]:
    """Return the index of the scan's first line, and its separator.

    It is the first of three lines whose wavelengths run on in like steps.
    """
    # Of the latest lines that open with a number: each one's index and separator, and its wavelength.
    openings: list[tuple[int, str]] = []
    wavelengths: list[float] = []
    for index, line in enumerate(lines[:_MOST_LINES_ABOVE]):
        match = _OPENING.match(line)
        if match:
            text = match[1] or match[3]
            openings.append((index, match[2] or ","))
            wavelengths.append(parse_number(text, decimal) if decimal.declared else rough_number(text))
            if len(wavelengths) >= 3 and _like_steps(*wavelengths[-3:]):
                return openings[-3]
        elif line.strip():
            openings.clear()
            wavelengths.clear()
    raise NoSpectrum("it has no columns of wavelengths and values")


def _like_steps(first: float, second: float, third: float) -> bool:
    """Tell whether three wavelengths run on in one direction, by steps within tenfold of each other."""
    return third != second and 0.1 < (second - first) / (third - second) < 10


def _filled_cells(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell for cell in cells if cell.strip()]


@lru_cache  # the files of a folder mostly have the same header
def _read_header(line: str, separator: str, width: int) -> _ScanHeader:
    """Read the line above a scan of `width` columns. It may name the columns, or be any title."""
    names = _filled_cells(line, separator)
    column = _value_column(names, width)
    if len(names) == width:
        unit = _UNIT.search(names[0])
        quantity = names[column]
    else:
        unit = _UNIT.search(line)
        quantity = " ".join(names[1:])
    note = ""
    if any(map(is_number, names)):  # it may be a first reading that is damaged
        note = "The line above the scan holds a number, but was taken as a title"
    return _ScanHeader(column, unit[1] if unit else "", quantity, note)


def _value_column(names: list[str], width: int) -> int:
    """Find the column of values: of more than two, the only one headed by absorbance or the like."""
    if width == 2:
        return 1
    results = []
    for column, name in enumerate(names[1:], start=1):
        if standard_quantity(name) not in ("", SINGLE_BEAM):
            results.append(column)
    if len(names) != width or len(results) != 1:
        raise NoSpectrum(f"it has {width} columns, not two")
    return results[0]


def _parse_at_once(lines: list[str], separator: str, width: int, decimal: Decimal) -> Floats | None:
    """Parse a scan of plain numbers into (points, width), or return None if any needs a closer look."""
    commas_in_numbers = separator != "," and "," in lines[0] + lines[1] + lines[-1]
    if commas_in_numbers:
        text = "\n".join(lines)
        if "." in text or decimal == Decimal(".", declared=True):  # they may group thousands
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


def _split_lines(lines: list[str], first_number: int, separator: str) -> dict[int, list[str]]:
    """Map the number of each line that is not blank to its filled cells."""
    rows = {}
    for number, line in enumerate(lines, start=first_number):
        if line.strip():
            rows[number] = _filled_cells(line, separator)
    return rows


def _parse_by_line(
    rows: dict[int, list[str]], width: int, column: int, decimal: Decimal, keys: Keys
) -> tuple[Floats, str]:
    """Return the numbers (points, width), with NaN for values marked as missing, and the first fault.

    Where there is a fault, the lines without a wavelength are left out.
    """
    decimal = find_decimal(chain.from_iterable(rows.values()), decimal)
    cells = []
    for row in rows.values():
        padded = row + [""] * width
        cells += padded[:width]
    numbers = parse_cells(cells, decimal).reshape(-1, width)
    unread = np.isnan(numbers)
    with_wavelength = numbers[~unread[:, 0]]

    for index, (number, row) in enumerate(rows.items()):
        if len(row) > 1 and len(row) != width:  # a wavelength alone has an empty value
            return with_wavelength, f"line {number}: it has {len(row)} cells, not {width}."
        wavelength = cells[index * width]
        value = cells[index * width + column]
        if unread[index, 0]:
            return with_wavelength, f"line {number}: {why_not_a_number(wavelength, keys)}"
        if unread[index, column] and not is_missing(value):
            return with_wavelength, f"line {number}: {why_not_a_number(value, keys)}"
    return numbers, ""
