"""Which of a table's bands of wavelength columns is the spectrum that is meant."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.config.data import WavelengthChoice
from calfold.read.cells.numbers import parse_cells
from calfold.read.cells.strays import confirm_strays
from calfold.read.cells.wavelengths import Band, standard_prefix
from calfold.read.tables.table import Table

_MANY = 10  # columns: a band this long is a spectrum, even beside a likelier one


def spectral_columns(bands: Sequence[Band]) -> frozenset[int]:
    """Return the columns of the likeliest band, and of any other long band of real wavelengths."""
    columns: set[int] = set()
    for band in bands:
        if band is bands[0] or (len(band.columns) >= _MANY and not band.counted):
            columns.update(band.columns)
    return frozenset(columns)


def rival_spectra(bands: Sequence[Band]) -> list[Band]:
    """Return the likeliest of the bands, and any that could as well be meant, from left to right."""
    likeliest = bands[0]
    fewest = min(_MANY, len(likeliest.columns))
    rivals = [band for band in bands if len(band.columns) >= fewest and band.counted == likeliest.counted]
    return sorted(rivals, key=lambda band: band.columns)


def list_spans(table: Table, bands: Sequence[Band]) -> str:
    """Describe the first few bands for a message, as in "900 to 1700 and NIR1 to NIR50"."""
    return " and ".join(band.span(table.names) for band in bands[:4])


def first_values(table: Table, columns: Sequence[int]) -> Floats:
    """Return these columns' values, (rows, columns), in those of the first rows that have them all."""
    last = max(columns)
    rows = []
    for row in table.head[:8]:
        if len(row.cells) > last:
            rows.append(parse_cells([row.cells[column] for column in columns], table.decimal))
    values = np.reshape(rows, (-1, len(columns)))
    return values[~np.isnan(values).any(axis=1)]


def without_foreign_columns(table: Table, band: Band) -> Band:
    """Make a stray of each column whose header is odd and whose values lie far from the spectrum's."""
    if len(band.columns) < 6 or band.unit:
        return band
    values = first_values(table, band.columns)
    if not len(values):
        return band
    levels = np.median(values, axis=0)
    low, high = np.quantile(levels, [0.2, 0.8])
    is_far = (np.abs(levels - (low + high) / 2) > 10 * (high - low)) & (high > low)
    is_stray = confirm_strays(np.array(band.axis), is_far)
    kept = band.wavelengths()
    strays = dict(band.strays)
    for column in compress(band.columns, is_stray):
        strays[column] = kept.pop(column)
    return replace(band.only(kept), strays=strays)


def select_spectrum(table: Table, bands: list[Band], wanted: WavelengthChoice) -> tuple[Band, Band]:
    """Return the spectrum that is wanted: whole, and cut to its range. Refuse none, and more than one."""
    rivals = rival_spectra(bands)
    candidates = bands if wanted.spectrum is None else rivals[wanted.spectrum - 1 : wanted.spectrum]
    if wanted.prefix is not None:
        candidates = [band for band in candidates if band.prefix == standard_prefix(wanted.prefix)]
    selected = []
    for band in candidates:
        in_range = _wavelengths_in_range(band, wanted)
        if in_range:
            selected.append((band, band.only(in_range)))

    spans = list_spans(table, rivals + [band for band in bands if band not in rivals])
    if not selected:
        raise InputError(f"{table.name}: data.predictors selects no column. The file has {spans}.")
    if len(rival_spectra([cut for _, cut in selected])) > 1:
        raise InputError(
            f"{table.name} has more than one spectrum in a row: {spans}. "
            "Choose one under data.predictors: {spectrum: 1} is the first."
        )
    return selected[0]


def _wavelengths_in_range(band: Band, wanted: WavelengthChoice) -> dict[int, float]:
    """Return the wavelengths in the range, by column. A range that ends on a stray takes the strays in."""
    start = -np.inf if wanted.start is None else wanted.start
    end = np.inf if wanted.to is None else wanted.to
    low, high = sorted((start, end))
    offered = band.wavelengths()
    off_axis = set(band.strays.values()) - set(band.axis)
    if low in off_axis or high in off_axis:
        offered |= band.strays
    return {column: wavelength for column, wavelength in offered.items() if low <= wavelength <= high}


def refuse_repeats(table: Table, band: Band) -> None:
    """Refuse a spectrum in which one detector has a wavelength twice."""
    for detector in band.detectors():
        [(wavelength, count)] = Counter(band.axis[detector]).most_common(1)
        if count > 1:
            raise InputError(
                f"{table.name}: the wavelength {wavelength:.10g} heads {count} {table.grid.column_word}s. "
                f"Delete one, or export the headers with more decimals. If the table has no header, "
                f"set {table.keys.header_row} to none."
            )
