"""Which columns are a study's predictors."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from calfold.base.errors import InputError
from calfold.base.names import list_names
from calfold.config.data import Data, WavelengthChoice
from calfold.read.cells.numbers import rough_number
from calfold.read.cells.wavelengths import Band, find_bands
from calfold.read.columns.chosen import PredictorColumns, two_roles
from calfold.read.columns.covariates import find_covariates, with_covariates
from calfold.read.columns.end_columns import without_end_columns
from calfold.read.columns.spectra import (
    refuse_repeats,
    select_spectrum,
    spectral_columns,
    without_foreign_columns,
)
from calfold.read.columns.spectrum_notes import notes_on_neighbours, notes_on_spectra, refuse_slipped_headers
from calfold.read.columns.turned import refuse_turned, suggest_layout
from calfold.read.dataset import Predictors
from calfold.read.tables.table import Table

_FEWEST_LISTED_WAVELENGTHS = 10  # beside which another listed column is a covariate


def listed_predictors(data: Data) -> tuple[str, ...]:
    """Return the names under data.predictors, or none where it is not a list."""
    return data.predictors if isinstance(data.predictors, tuple) else ()


def choose_predictors(table: Table, data: Data, taken: Collection[int]) -> PredictorColumns:
    """Find the predictors that a study lists, or else its spectra. `taken` columns have other roles."""
    covariates = find_covariates(table, data, taken)
    if isinstance(data.predictors, tuple):
        return _choose_listed(table, data, taken, covariates)
    taken = {*taken, *covariates}
    bands = _find_spectra(table, taken)
    choices = (
        data.predictors if isinstance(data.predictors, list) else [data.predictors or WavelengthChoice()]
    )
    selected = [select_spectrum(table, bands, choice) for choice in choices]
    spectra = [_choose_spectrum(table, data, taken, bands, *each) for each in selected]
    chosen = (
        with_covariates(table, data, spectra, covariates) if covariates or len(spectra) > 1 else spectra[0]
    )
    if table.headerless:
        return chosen
    return replace(
        chosen, notes=(*chosen.notes, *notes_on_spectra(table, bands, [used for _, used in selected]))
    )


def _choose_spectrum(
    table: Table, data: Data, taken: Collection[int], bands: Sequence[Band], whole: Band, used: Band
) -> PredictorColumns:
    """Take the `used` columns of one spectrum, the `whole` of which is among the table's `bands`."""
    refuse_turned(table, data, used)
    refuse_repeats(table, used)
    if table.headerless:
        return _choose_positions(table, whole, used, is_stated=data.predictors is not None)

    names = tuple(table.names[column] for column in used.columns)
    refuse_slipped_headers(table, whole)
    predictors = Predictors(
        names,
        "wavelengths",
        used.axis,
        used.unit,
        detector_starts=tuple(detector.start for detector in used.detectors()[1:]),
        occurrence=_count_alike_before(whole, bands),
    )
    spectral = spectral_columns(bands) | {*whole.columns, *used.columns}
    notes = notes_on_neighbours(table, whole, used, spectral, taken)
    return PredictorColumns(predictors, used.columns, spectral, tuple(notes))


def _choose_positions(table: Table, whole: Band, used: Band, is_stated: bool) -> PredictorColumns:
    """Choose among columns without a header: the range that is stated, or else the spectrum itself."""
    spectral = whole.columns
    notes = []
    if not is_stated:
        spectral = tuple(without_end_columns(table, whole.columns))
        positions = whole.wavelengths()
        used = whole.only({column: positions.pop(column) for column in spectral})
        if positions:
            notes.append(
                f"Not taken as wavelengths, as their values jump away from the spectrum: "
                f"{list_names([table.names[column] for column in positions], 24)}. "
                "To keep them, set data.predictors to {from: 1}."
            )
    names = tuple(table.names[column] for column in used.columns)
    predictors = Predictors(names, "headerless", used.axis, width=len(whole.columns))
    return PredictorColumns(predictors, used.columns, frozenset(spectral), tuple(notes))


def _find_spectra(table: Table, taken: Collection[int]) -> list[Band]:
    """Find at least one band. Without a header, all free columns are one, at the positions 1, 2, …"""
    free = tuple(column for column in table.columns if column not in taken)
    if table.headerless and free:
        positions = tuple(map(float, range(1, len(free) + 1)))
        return [Band(free, positions)]
    bands = find_bands(table.headers, taken, table.decimal)
    if not bands:
        names = list_names([table.names[column] for column in free], 12) or "all in use"
        raise InputError(
            f"{table.name}: no columns are headed by wavelengths. List the predictors under data.predictors; "
            f"the columns are {names}.{suggest_layout(table)}"
        )
    return [without_foreign_columns(table, band) for band in bands]


def _count_alike_before(band: Band, bands: Sequence[Band]) -> int:
    """Count the spectra under the very same headers that stand to the left of this one."""
    headed = (band.prefix, band.suffix, band.axis)
    alike = [other for other in bands if (other.prefix, other.suffix, other.axis) == headed]
    return sum(other.columns < band.columns for other in alike)


def _choose_listed(
    table: Table, data: Data, taken: Collection[int], covariates: list[int]
) -> PredictorColumns:
    """Find the listed predictors. Wavelengths among them are a spectrum, and 900 then finds "900 nm"."""
    bands = find_bands(table.headers, {*taken, *covariates}, table.decimal)
    spectrum = bands[0] if bands and not bands[0].counted else Band((), ())
    wavelengths = spectrum.strays | spectrum.wavelengths()
    by_wavelength = {wavelength: column for column, wavelength in wavelengths.items()}
    columns = tuple(_find_listed(table, name, by_wavelength) for name in listed_predictors(data))
    _refuse_two_roles(table, columns, taken)
    categorical = [table.find(name, "data.categorical") for name in data.categorical]
    in_spectrum = tuple(column for column in columns if column in wavelengths and column not in categorical)
    others = [column for column in columns if column not in in_spectrum and column not in covariates]

    if not in_spectrum or (others and len(in_spectrum) < _FEWEST_LISTED_WAVELENGTHS):
        if covariates:
            raise InputError(
                f"{table.name}: data.covariates stand beside a spectrum, and these predictors have names. "
                "List them all under data.predictors."
            )
        names = tuple(table.names[column] for column in columns)
        levels: dict[str, tuple[str, ...]] = {table.names[column]: () for column in categorical}
        return PredictorColumns(
            Predictors(names, "named", levels=levels), columns, frozenset(spectrum.columns)
        )

    names = tuple(table.names[column] for column in in_spectrum)
    axis = tuple(wavelengths[column] for column in in_spectrum)
    notes = []
    if others:
        beside = list_names([table.names[column] for column in others])
        notes.append(f"Taken as covariates, and not preprocessed with the wavelengths: {beside}.")
    predictors = Predictors(names, "wavelengths", axis, spectrum.unit)
    chosen = PredictorColumns(predictors, in_spectrum, frozenset(spectrum.columns), tuple(notes))
    return with_covariates(table, data, [chosen], [*others, *covariates]) if others or covariates else chosen


def _find_listed(table: Table, name: str, by_wavelength: dict[float, int]) -> int:
    """Find a predictor's column by its header, or else by its wavelength."""
    if not table.has(name) and rough_number(name) in by_wavelength:
        return by_wavelength[rough_number(name)]
    return table.find(name, "data.predictors")


def _refuse_two_roles(table: Table, columns: Sequence[int], taken: Collection[int]) -> None:
    for column, count in Counter(columns).items():
        if count > 1 or column in taken:
            raise two_roles(table, column, "data.predictors", twice=count > 1)
