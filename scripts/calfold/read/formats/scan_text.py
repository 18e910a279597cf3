"""Scans as text: columns of wavelengths and values, with any lines above and below."""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import chain

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.names import list_names
from calfold.config.source import Source
from calfold.read.cells.keys import Keys
from calfold.read.cells.numbers import (
    Decimal,
    find_decimal,
    is_missing,
    parse_cells,
    parse_number,
    rough_number,
    why_not_a_number,
)
from calfold.read.formats.scan_header import ScanColumns, filled_cells, find_columns
from calfold.read.formats.spectrum import NoSpectrum, Spectrum

_NUMBER = r"([-+−]?[.,]?\d[\d.,'’\xa0\u202f]*+(?:[eE][-+]?\d+)?)"
# A wavelength and the separator after it. A bare comma counts last, as it may be the decimal mark.
# The wavelength is group 1 and the separator group 2, or they are group 3 and a comma.
_OPENING = re.compile(
    rf'\s*"?(?:{_NUMBER}"? *(?<!,)([\t;|]|(?<="),|(?<![, ]) (?= *[^\s,]))'
    r"|([-+−]?[\d.]+(?:[eE][-+]?\d+)?) *(,))"
)
_MAP_HEADER = re.compile(r"(#\w+\s+)+#Wave\b")  # Renishaw's, with a place or a time before the wavenumber
_MOST_LINES_ABOVE = 2_000
_MOST_REPEATS = 0.25  # as a share of the readings; more are not the seams between a scan's segments


def read_scans(text: str, source: Source, keys: Keys) -> list[Spectrum]:
    """Read the scans in a text file, mostly one. A cell that cannot be read becomes their `fault`."""
    lines = text.rstrip("\x1a\0").splitlines()
    decimal = Decimal(source.decimal or ".", declared=bool(source.decimal))
    start, separator = _find_start(lines, decimal)
    stop = _find_stop(lines, start, decimal)
    width = max(2, len(filled_cells(lines[start], separator)))
    above = ["", "", *(line for line in lines[:start] if line.strip(" \t-=_" + separator))]
    scans = find_columns(above[-2], above[-1], separator, width)

    fault = ""
    numbers = _parse_at_once(lines[start:stop], separator, width, decimal)
    if numbers is None:
        rows = _split_lines(lines[start:stop], start + 1, separator)
        numbers, fault = _parse_by_line(rows, width, scans, decimal, keys)
    spectra = []
    for columns in scans:
        for part in _split_map(numbers, columns):
            axis = part[:, columns.axis]
            values = part[:, columns.values]
            spectrum = Spectrum(axis, values, columns.unit, columns.quantity, columns.note, fault)
            spectra.append(_merge_repeats(spectrum))
    return spectra


def _find_start(lines: list[str], decimal: Decimal) -> tuple[int, str]:
    """Return the index of the scan's first line, and its separator."""
    if lines and _MAP_HEADER.match(lines[0]):
        return 1, "\t"
    run = _find_run(lines[:_MOST_LINES_ABOVE], decimal)
    if run is None:
        raise NoSpectrum("it has no columns of wavelengths and values")
    return run


def _find_stop(lines: list[str], start: int, decimal: Decimal) -> int:
    """Return the index after the scan's last line. Lines of a trailer may open with numbers too."""
    run = _find_run(lines[start:][::-1], decimal)
    if run is None:  # a map, which has no trailer
        return len(lines)
    stop = len(lines) - run[0]
    # Up to a blank line, more readings may follow an unlike step or a damaged line.
    for index in range(stop, len(lines)):
        if not lines[index].strip(" \t,;"):
            break
        if _OPENING.match(lines[index]):
            stop = index + 1
    return stop


def _find_run(lines: list[str], decimal: Decimal) -> tuple[int, str] | None:
    """Return the index and separator of the first line from which three wavelengths run on in like steps."""
    # Of the latest lines that open with a new number: each one's index and separator, and its wavelength.
    openings: list[tuple[int, str]] = []
    wavelengths: list[float] = []
    for index, line in enumerate(lines):
        match = _OPENING.match(line)
        if match:
            text = match[1] or match[3]
            wavelength = parse_number(text, decimal) if decimal.declared else rough_number(text)
            if wavelength in wavelengths[-1:]:
                continue
            openings.append((index, match[2] or ","))
            wavelengths.append(wavelength)
            if len(wavelengths) >= 3 and _like_steps(*wavelengths[-3:]):
                return openings[-3]
        elif line.strip():
            openings.clear()
            wavelengths.clear()
    return None


def _like_steps(first: float, second: float, third: float) -> bool:
    """Tell whether three wavelengths run on in one direction, by steps within tenfold of each other."""
    return 0.1 < (second - first) / (third - second) < 10


def _split_map(numbers: Floats, columns: ScanColumns) -> list[Floats]:
    """Split the rows of a map or series into its scans, each of which opens with the first wavelength."""
    if columns.axis == 0 or len(numbers) == 0:
        return [numbers]
    at_first = numbers[:, columns.axis] == numbers[0, columns.axis]
    return np.split(numbers, np.flatnonzero(at_first[1:] & ~at_first[:-1]) + 1)


def _merge_repeats(spectrum: Spectrum) -> Spectrum:
    """Replace the readings that follow each other at one wavelength by their mean, with a note."""
    axis = spectrum.axis
    is_repeat = axis[1:] == axis[:-1]
    if not is_repeat.any():
        return spectrum
    repeated = list_names([f"{wavelength:.10g}" for wavelength in np.unique(axis[1:][is_repeat])], 5)
    if is_repeat.mean() > _MOST_REPEATS:
        fault = f"at {repeated}: these wavelengths repeat, so they are rounded too far or of several scans."
        return replace(spectrum, fault=spectrum.fault or fault)
    starts = np.flatnonzero(np.r_[True, ~is_repeat])
    means = np.add.reduceat(spectrum.values, starts) / np.diff(starts, append=len(axis))
    note = f"Repeated readings at {repeated} were averaged"
    if spectrum.note:
        note = f"{spectrum.note}. {note}"
    return replace(spectrum, axis=axis[starts], values=means, note=note)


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
            rows[number] = filled_cells(line, separator)
    return rows


def _parse_by_line(
    rows: dict[int, list[str]], width: int, scans: tuple[ScanColumns, ...], decimal: Decimal, keys: Keys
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
    with_wavelength = numbers[~unread[:, scans[0].axis]]

    for index, (number, row) in enumerate(rows.items()):
        if len(row) > 1 and len(row) != width:  # a wavelength alone has an empty value
            return with_wavelength, f"line {number}: it has {len(row)} cells, not {width}."
        for columns in scans:
            wavelength = cells[index * width + columns.axis]
            value = cells[index * width + columns.values]
            if unread[index, columns.axis]:
                return with_wavelength, f"line {number}: {why_not_a_number(wavelength, keys)}"
            if unread[index, columns.values] and not is_missing(value):
                return with_wavelength, f"line {number}: {why_not_a_number(value, keys)}"
    return numbers, ""
