"""Which columns are a study's predictors."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.base.names import list_names, name_key
from calfold.config.data import Data, WavelengthChoice
from calfold.read.cells.grid import take_head
from calfold.read.cells.interpolation import Interpolation
from calfold.read.cells.numbers import is_missing, parse_cells, rough_number
from calfold.read.cells.spacing import is_ordered
from calfold.read.cells.strays import confirm_strays
from calfold.read.cells.wavelengths import Band, find_bands, standard_prefix, standard_unit
from calfold.read.columns.ids import suggest_layout
from calfold.read.dataset import Predictors
from calfold.read.tables.header import wide_rows
from calfold.read.tables.table import Table

_MANY = 10


@dataclass(frozen=True)
class PredictorColumns:
    predictors: Predictors
    columns: tuple[int, ...]  # in the order of the predictors, or of the interpolation's input
    spectral: frozenset[int]  # every wavelength column, used or not
    notes: tuple[str, ...] = ()
    interpolation: Interpolation | None = None

    def values(self, X: Floats) -> Floats:
        """The numeric predictors, from the values in `columns`."""
        return self.interpolation(X) if self.interpolation else X

    @property
    def categorical(self) -> dict[str, int]:
        """The column of each, in the order of the predictors."""
        names = self.predictors.names
        return {name: self.columns[at] for at, name in enumerate(names) if name in self.predictors.levels}

    @property
    def numeric(self) -> list[int]:
        categorical = self.categorical.values()
        return [column for column in self.columns if column not in categorical]


def choose_predictors(table: Table, data: Data, taken: Collection[int]) -> PredictorColumns:
    bands = find_bands(table.headers, taken, table.decimal)
    if isinstance(data.predictors, tuple):
        return _named(table, data, taken, bands)
    if table.headerless:
        columns = tuple(column for column in table.columns if column not in taken)
        bands = [Band(columns, tuple(map(float, range(1, len(columns) + 1))))] if columns else []
    else:
        bands = [_without_foreign_columns(table, band) for band in bands]
    if not bands:
        others = [table.names[column] for column in table.columns if column not in taken]
        raise InputError(
            f"{table.name}: no columns are headed by wavelengths. List the predictors under data.predictors; "
            f"the columns are {list_names(others, 12) or 'all in use'}.{suggest_layout(table)}"
        )
    whole, band = _within(table, bands, data.predictors or WavelengthChoice())
    _refuse_turned(table, data, band)
    refuse_repeats(table, band)
    names, spectral = tuple(table.names[column] for column in band.columns), spectral_columns(bands)
    if table.headerless:
        return PredictorColumns(
            Predictors(names, "headerless", band.axis, width=len(spectral)), band.columns, spectral
        )
    alike = [b for b in bands if (b.prefix, b.suffix, b.axis) == (band.prefix, band.suffix, whole.axis)]
    predictors = Predictors(
        names,
        "wavelengths",
        band.axis,
        band.unit,
        detector_starts=tuple(detector.start for detector in band.detectors()[1:]),
        occurrence=sum(other.columns < whole.columns for other in alike),
    )
    spectral |= {*whole.columns, *band.columns}
    notes = _notes_on_neighbours(table, whole, band, spectral, taken) + _notes_on_spectra(table, bands, band)
    return PredictorColumns(predictors, band.columns, spectral, tuple(notes))


def spectral_columns(bands: Sequence[Band]) -> frozenset[int]:
    real = [band for band in bands if band is bands[0] or (len(band.columns) >= _MANY and not band.counted)]
    return frozenset(column for band in real for column in band.columns)


def rival_spectra(bands: Sequence[Band]) -> list[Band]:
    """The likeliest of the bands, and any that could as well be meant, from left to right."""
    fewest = min(_MANY, len(bands[0].columns))
    rivals = [band for band in bands if len(band.columns) >= fewest and band.counted == bands[0].counted]
    return sorted(rivals, key=lambda band: band.columns)


def _first_values(table: Table, columns: Sequence[int]) -> Floats:
    """Those of the first rows that have a number in each of these columns."""
    last = max(columns)
    rows = [[row.cells[column] for column in columns] for row in table.head[:8] if len(row.cells) > last]
    values = np.reshape([parse_cells(cells, table.decimal) for cells in rows], (-1, len(columns)))
    return values[~np.isnan(values).any(axis=1)]


def _without_foreign_columns(table: Table, band: Band) -> Band:
    """Where a header is odd but could be a wavelength, values far from the spectrum's show that it is not."""
    if len(band.columns) < 6 or band.unit or not len(values := _first_values(table, band.columns)):
        return band
    levels = np.median(values, axis=0)
    low, high = np.quantile(levels, [0.2, 0.8])
    foreign = (np.abs(levels - (low + high) / 2) > 10 * (high - low)) & (high > low)
    kept = band.wavelengths()
    strays = {c: kept.pop(c) for c in compress(band.columns, confirm_strays(np.array(band.axis), foreign))}
    return replace(band.only(kept), strays=band.strays | strays)


def _within(table: Table, bands: list[Band], limits: WavelengthChoice) -> tuple[Band, Band]:
    """The spectrum that is meant: whole, and cut to its range."""
    low = -np.inf if limits.start is None else limits.start
    high = np.inf if limits.to is None else limits.to
    low, high = sorted((low, high))
    rivals, cut = rival_spectra(bands), []
    for band in bands if limits.spectrum is None else rivals[limits.spectrum - 1 : limits.spectrum]:
        offered = band.wavelengths()
        if {low, high} & set(band.strays.values()) - set(band.axis):
            offered |= band.strays
        kept = {column: x for column, x in offered.items() if low <= x <= high}
        if kept and (limits.prefix is None or standard_prefix(limits.prefix) == band.prefix):
            cut.append((band, band.only(kept)))
    listed = [*rivals, *(band for band in bands if band not in rivals)]
    spans = " and ".join(band.span(table.names) for band in listed[:4])
    if not cut:
        raise InputError(f"{table.name}: data.predictors selects no column. The file has {spans}.")
    if len(rival_spectra([part for _, part in cut])) > 1:
        raise InputError(
            f"{table.name} has more than one spectrum in a row: {spans}. "
            "Choose one under data.predictors: {spectrum: 1} is the first."
        )
    return cut[0]


def _refuse_turned(table: Table, data: Data, band: Band) -> None:
    """With samples in columns, the row "fat, 22.5, 40.1, …" passes for a header of wavelengths."""
    if data.header_row is not None or table.headerless or not (remedy := suggest_layout(table)):
        return
    above = [row for row in wide_rows(take_head(table.grid.rows(None))) if row.number < table.head[0].number]
    first = table.names[table.columns[0]]
    is_response = name_key(first) in map(name_key, data.responses)
    names_an_axis = not is_response and (standard_unit(first) or name_key(first).startswith("wave"))
    if names_an_axis or (is_response and (len(above) > 1 or not is_ordered(band.axis))):
        raise InputError(
            f'{table.name}: the values under "{first}" look like wavelengths.{remedy} '
            f"If not, set {table.keys.header_row} to {above[-1].number if above else 1}."
        )


def refuse_repeats(table: Table, band: Band) -> None:
    for detector in band.detectors():
        [(wavelength, count)] = Counter(band.axis[detector]).most_common(1)
        if count > 1:
            raise InputError(
                f"{table.name}: the wavelength {wavelength:.10g} heads {count} {table.grid.column_word}s. "
                f"Delete one, or export the headers with more decimals. If the table has no header, "
                f"set {table.keys.header_row} to none."
            )


def _notes_on_neighbours(
    table: Table, whole: Band, band: Band, spectral: Collection[int], taken: Collection[int]
) -> list[str]:
    """A mistyped wavelength must not drop out unseen."""
    first, after = whole.columns[0], whole.columns[-1] + 1
    if after < len(table.names) and not table.headers[after] and table.holds_numbers(after):
        raise InputError(
            f"{table.name}: the numbers after {table.names[after - 1]} have no header, so the headers may "
            "have slipped by one cell. Line them up, or name that column."
        )
    strays = sorted(whole.strays.keys() - set(band.columns))
    odd = [
        table.names[column]
        for column in table.columns
        if column not in spectral
        and column not in strays
        and (column not in taken or not table.headers[column])
        and (
            (column not in taken and (first < column < after or _is_damaged(table, column)))
            or (column == first - 1 and _continues(table, column, whole.columns))
            or (column == after and _continues(table, column, whole.columns[::-1]))
        )
    ]
    notes = [f"Not taken as wavelengths: {list_names(odd)}."] * bool(odd)
    if strays:
        notes.append(
            f"Not taken as wavelengths, being off the axis of {whole.span(table.names)}: "
            f"{list_names([table.names[column] for column in strays])}. If one is mistyped, correct it."
        )
    return notes


def _is_damaged(table: Table, column: int) -> bool:
    header = table.headers[column]
    return table.holds_numbers(column) and (is_missing(header) or bool(re.search(r"\d{3}|^#.", header)))


def _continues(table: Table, column: int, spectrum: Sequence[int]) -> bool:
    """The column's values would pass for the spectrum's next point."""
    jumps = np.abs(np.diff(_first_values(table, [column, *spectrum[:20]])))
    return bool(len(jumps) and np.median(jumps[:, 0]) <= 3 * np.median(jumps[:, 1:], axis=0).max())


def _notes_on_spectra(table: Table, bands: list[Band], band: Band) -> list[str]:
    notes, rivals = [], rival_spectra(bands)
    if others := [other.span(table.names) for other in rivals if set(other.columns).isdisjoint(band.columns)]:
        notes.append(f"The spectrum used is {band.span(table.names)}, and not {list_names(others)}.")
    if len(detectors := band.detectors()) > 1:
        spans = [f"{band.axis[part][0]:g} to {band.axis[part][-1]:g}" for part in detectors]
        notes.append(
            f"The wavelengths overlap, and were taken as {len(spans)} detectors: {list_names(spans)}. "
            "Each is smoothed and differentiated alone."
        )
    return notes


def _named(table: Table, data: Data, taken: Collection[int], bands: list[Band]) -> PredictorColumns:
    assert isinstance(data.predictors, tuple)
    real = bands[0] if bands and not bands[0].counted else Band((), ())
    wavelengths = real.strays | real.wavelengths()
    by_wavelength = {x: column for column, x in wavelengths.items()}
    columns = tuple(
        by_wavelength[rough_number(name)]
        if not table.has(name) and rough_number(name) in by_wavelength
        else table.find(name, "data.predictors")
        for name in data.predictors
    )
    for column, count in Counter(columns).items():
        if count > 1 or column in taken:
            role = "twice" if count > 1 else "and is also a response, the ID, or a split or fold column"
            raise InputError(
                f'{table.name}: "{table.names[column]}" is under data.predictors {role}. Remove it.'
            )
    names = tuple(table.names[column] for column in columns)
    spectral = frozenset(real.columns)
    if wavelengths.keys() >= set(columns) and not data.categorical:
        axis = tuple(wavelengths[column] for column in columns)
        return PredictorColumns(Predictors(names, "wavelengths", axis, real.unit), columns, spectral)
    categorical = [table.names[table.find(name, "data.categorical")] for name in data.categorical]
    return PredictorColumns(
        Predictors(names, "named", levels=dict.fromkeys(categorical, ())), columns, spectral
    )
