"""Find a model's predictors among the columns of another table."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from calfold.base.errors import InputError
from calfold.read.cells.interpolation import Interpolation, find_interpolation
from calfold.read.cells.wavelengths import Band, describe_axis, find_bands, match_axis, parse_wavelength
from calfold.read.columns.chosen import PredictorColumns
from calfold.read.columns.covariates import side_by_side
from calfold.read.columns.end_columns import without_end_columns
from calfold.read.columns.spectra import list_spans, refuse_repeats, spectral_columns
from calfold.read.columns.turned import suggest_layout
from calfold.read.dataset import Predictors
from calfold.read.tables.table import Table


class _Likeness(NamedTuple):
    """How like the model's spectrum a band is. The earlier fields count first."""

    covers: bool  # at least half of the model's wavelengths lie in its range
    is_headed_alike: bool
    n_shared: int  # wavelengths


def match_predictors(
    table: Table, predictors: Predictors, taken: Collection[int], interpolate: bool = False
) -> PredictorColumns:
    """Find the predictors' columns by name or wavelength. Only headerless predictors go by position."""
    if predictors.blocks:
        covariates = [table.find(name, "covariate") for name in predictors.covariates]
        taken = {*taken, *covariates}
        spectra = [match_predictors(table, each, taken, interpolate) for each in predictors.spectra]
        return side_by_side(table, predictors, spectra, covariates)
    if predictors.kind == "headerless":
        return _match_positions(table, predictors, taken)
    bands = find_bands(table.headers, taken, table.decimal)
    if predictors.kind == "wavelengths":
        return _match_wavelengths(table, predictors, bands, interpolate)
    columns = tuple(table.find(name, "predictor") for name in predictors.names)
    spectral = frozenset(column for band in bands if not band.counted for column in band.columns)
    return PredictorColumns(predictors, columns, spectral)


def _match_wavelengths(
    table: Table, predictors: Predictors, bands: list[Band], interpolate: bool
) -> PredictorColumns:
    assert predictors.axis
    needed = describe_axis(predictors.axis, predictors.unit)
    if not bands:
        if len(predictors.names) == 1 and table.has(predictors.names[0]):  # one column forms no band
            return PredictorColumns(predictors, (table.find(predictors.names[0], "predictor"),), frozenset())
        raise InputError(
            f"{table.name}: no columns are headed by wavelengths, and the calibration needs {needed}. "
            f"Export the spectra with their header.{suggest_layout(table)}"
        )
    band = _same_spectrum(table, predictors, bands)
    refuse_repeats(table, band)
    if band.unit and predictors.unit and band.unit != predictors.unit:
        raise InputError(
            f"{table.name} has {describe_axis(band.axis, band.unit)}, but the calibration needs {needed}. "
            "Export the spectra on the same axis."
        )
    spectral = spectral_columns(bands) | set(band.columns)
    axes = [predictors.axis[detector] for detector in predictors.detectors()]
    columns = _match_exactly(axes, band)
    if columns:
        return PredictorColumns(predictors, columns, spectral)
    columns, interpolation = _interpolate(table, axes, band, interpolate)
    return PredictorColumns(predictors, columns, spectral, (interpolation.note(table.name),), interpolation)


def _same_spectrum(table: Table, predictors: Predictors, bands: list[Band]) -> Band:
    """Choose, of several spectra in a row, the one that is headed as the model's was or lies where it did."""
    scores = [_likeness(band, predictors) for band in bands]
    top = max(scores)
    best = [band for band, score in zip(bands, scores, strict=True) if score == top]
    if len(best) == 1 or not top.covers:
        return best[0]
    if top.is_headed_alike and predictors.occurrence < len(best):
        return sorted(best, key=lambda band: band.columns)[predictors.occurrence]
    raise InputError(
        f"{table.name} has more than one spectrum in a row: {list_spans(table, best)}. "
        f'Head the one to predict from as in the calibration, which began with "{predictors.names[0]}".'
    )


def _likeness(band: Band, predictors: Predictors) -> _Likeness:
    axis = np.array(predictors.axis)
    in_range = (min(band.axis) <= axis) & (axis <= max(band.axis))
    header = parse_wavelength(predictors.names[0])
    is_headed_alike = header is not None and (band.prefix, band.suffix) == (header.prefix, header.suffix)
    shared = match_axis(axis.tolist(), band.axis) >= 0
    return _Likeness(bool(in_range.mean() >= 0.5), is_headed_alike, int(shared.sum()))


def _match_exactly(axes: Sequence[Sequence[float]], band: Band) -> tuple[int, ...]:
    """Return a column of its own for each wavelength of the model's detectors, or none at all."""
    columns: list[int] = []
    for axis in axes:
        found = _match_detector(axis, band)
        if not found:
            return ()
        columns += found
    return tuple(columns) if len(set(columns)) == len(columns) else ()


def _match_detector(axis: Sequence[float], band: Band) -> list[int]:
    """Seek these wavelengths in one of the file's detectors, then among all its headers."""
    whole = band.wavelengths()
    detectors = [band.wavelengths(detector) for detector in band.detectors()]
    for offered in (*detectors, whole, whole | band.strays):
        found = match_axis(axis, list(offered.values()))
        if found.min() >= 0:
            columns = list(offered)
            return [columns[at] for at in found]
    return []


def _interpolate(
    table: Table, axes: Sequence[Sequence[float]], band: Band, asked: bool
) -> tuple[tuple[int, ...], Interpolation]:
    """Return the columns to read, and the way from them to the model's axis.

    No value is made from two detectors.
    """
    parts = []
    for axis in axes:
        offered = _nearest_detector(axis, band)
        part = find_interpolation(list(offered.values()), axis, asked, table.name, table.keys)
        in_table = np.array(list(offered))
        parts.append(replace(part, below=in_table[part.below], above=in_table[part.above]))
    below = np.concatenate([part.below for part in parts])
    above = np.concatenate([part.above for part in parts])
    columns = np.union1d(below, above)
    interpolation = Interpolation(
        below=np.searchsorted(columns, below),
        above=np.searchsorted(columns, above),
        weight=np.concatenate([part.weight for part in parts]),
        covered=np.concatenate([part.covered for part in parts]),
        shift=np.concatenate([part.shift for part in parts]),
        slight=all(part.slight for part in parts),
    )
    return tuple(columns.tolist()), interpolation


def _nearest_detector(axis: Sequence[float], band: Band) -> dict[int, float]:
    """Return the wavelengths, by column, of the detector whose ends lie nearest to those of the axis."""

    def distance(wavelengths: dict[int, float]) -> float:
        return abs(min(wavelengths.values()) - min(axis)) + abs(max(wavelengths.values()) - max(axis))

    return min(map(band.wavelengths, band.detectors()), key=distance)


def _match_positions(table: Table, predictors: Predictors, taken: Collection[int]) -> PredictorColumns:
    assert predictors.axis
    if not table.headerless:
        raise InputError(
            f"{table.name} has a header, but the calibration had none, so their columns cannot be matched. "
            f"Remove the header or, if that row is a sample, set {table.keys.header_row} to none."
        )
    free = [column for column in table.columns if column not in taken]
    width = predictors.width or len(predictors.names)
    if len(free) != width:
        spectrum = tuple(without_end_columns(table, free))
        if len(spectrum) == len(predictors.names) < width:  # the calibration's other columns are not needed
            return PredictorColumns(predictors, spectrum, frozenset(spectrum))
        raise InputError(
            f"{table.name} has {len(free)} columns of values, but the calibration had {width}. "
            "Export the spectra as for the calibration."
        )
    columns = free
    if len(predictors.names) != width:  # a range of the columns, whose axis counts from 1
        columns = [free[int(position) - 1] for position in predictors.axis]
    return PredictorColumns(predictors, tuple(columns), frozenset(free))
