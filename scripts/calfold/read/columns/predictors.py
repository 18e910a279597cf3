"""Which columns are a study's predictors."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.base.names import list_names
from calfold.config.data import Data, WavelengthChoice
from calfold.read.cells.interpolation import Interpolation
from calfold.read.cells.numbers import rough_number
from calfold.read.cells.wavelengths import Band, find_bands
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


@dataclass(frozen=True)
class PredictorColumns:
    """The predictors, and the columns of one table that they are read from."""

    predictors: Predictors
    columns: tuple[int, ...]  # in the order of the predictors, or of the interpolation's input
    spectral: frozenset[int]  # every wavelength column, used or not
    notes: tuple[str, ...] = ()
    interpolation: Interpolation | None = None

    def values(self, X: Floats) -> Floats:
        """Return the numeric predictors, given the values in the `numeric` columns."""
        return self.interpolation(X) if self.interpolation else X

    @property
    def categorical(self) -> dict[str, int]:
        """Return the column of each categorical predictor, in the order of the predictors."""
        names = self.predictors.names
        return {name: self.columns[at] for at, name in enumerate(names) if name in self.predictors.levels}

    @property
    def numeric(self) -> list[int]:
        """Return the columns that are read as numbers."""
        categorical = self.categorical.values()
        return [column for column in self.columns if column not in categorical]


def listed_predictors(data: Data) -> tuple[str, ...]:
    """Return the names under data.predictors, or none where it is not a list."""
    return data.predictors if isinstance(data.predictors, tuple) else ()


def choose_predictors(table: Table, data: Data, taken: Collection[int]) -> PredictorColumns:
    """Find the predictors that a study lists, or else its spectrum. `taken` columns have other roles."""
    if isinstance(data.predictors, tuple):
        return _choose_listed(table, data, taken)
    bands = _find_spectra(table, taken)
    whole, used = select_spectrum(table, bands, data.predictors or WavelengthChoice())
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
    notes = notes_on_neighbours(table, whole, used, spectral, taken) + notes_on_spectra(table, bands, used)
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


def _choose_listed(table: Table, data: Data, taken: Collection[int]) -> PredictorColumns:
    """Find the listed predictors. They are a spectrum if all are wavelengths, and 900 then finds "900 nm"."""
    bands = find_bands(table.headers, taken, table.decimal)
    spectrum = bands[0] if bands and not bands[0].counted else Band((), ())
    wavelengths = spectrum.strays | spectrum.wavelengths()
    by_wavelength = {wavelength: column for column, wavelength in wavelengths.items()}
    columns = tuple(_find_listed(table, name, by_wavelength) for name in listed_predictors(data))
    _refuse_two_roles(table, columns, taken)

    names = tuple(table.names[column] for column in columns)
    if all(column in wavelengths for column in columns) and not data.categorical:
        axis = tuple(wavelengths[column] for column in columns)
        predictors = Predictors(names, "wavelengths", axis, spectrum.unit)
    else:
        categorical = [table.names[table.find(name, "data.categorical")] for name in data.categorical]
        predictors = Predictors(names, "named", levels=dict.fromkeys(categorical, ()))
    return PredictorColumns(predictors, columns, frozenset(spectrum.columns))


def _find_listed(table: Table, name: str, by_wavelength: dict[float, int]) -> int:
    """Find a predictor's column by its header, or else by its wavelength."""
    if not table.has(name) and rough_number(name) in by_wavelength:
        return by_wavelength[rough_number(name)]
    return table.find(name, "data.predictors")


def _refuse_two_roles(table: Table, columns: Sequence[int], taken: Collection[int]) -> None:
    for column, count in Counter(columns).items():
        if count > 1 or column in taken:
            role = "twice" if count > 1 else "and is also a response, the ID, or a split or fold column"
            raise InputError(
                f'{table.name}: "{table.names[column]}" is under data.predictors {role}. Remove it.'
            )
