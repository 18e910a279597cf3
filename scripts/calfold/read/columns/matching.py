"""Find a model's predictors among the columns of another table."""

from collections.abc import Collection, Sequence

import numpy as np

from calfold.base.errors import InputError
from calfold.read.cells.interpolation import Interpolation, find_interpolation
from calfold.read.cells.wavelengths import Band, describe_axis, find_bands, match_axis, parse_wavelength
from calfold.read.columns.ids import suggest_layout
from calfold.read.columns.predictors import PredictorColumns, refuse_repeats, spectral_columns
from calfold.read.dataset import Predictors
from calfold.read.tables.table import Table


def match_predictors(
    table: Table, predictors: Predictors, taken: Collection[int], interpolate: bool = False
) -> PredictorColumns:
    """By name or wavelength. Only headerless predictors go by position."""
    if predictors.kind == "headerless":
        return _match_positions(table, predictors, taken)
    bands = find_bands(table.headers, taken, table.decimal)
    if predictors.kind == "named":
        columns = tuple(table.find(name, "predictor") for name in predictors.names)
        return PredictorColumns(
            predictors, columns, frozenset(c for b in bands if not b.counted for c in b.columns)
        )
    assert predictors.axis
    needed = describe_axis(predictors.axis, predictors.unit)
    if not bands and len(predictors.names) == 1 and table.has(predictors.names[0]):
        return PredictorColumns(predictors, (table.find(predictors.names[0], "predictor"),), frozenset())
    if not bands:
        raise InputError(
            f"{table.name}: no columns are headed by wavelengths, and the calibration needs {needed}. "
            f"Export the spectra with their header.{suggest_layout(table)}"
        )
    band = _same_spectrum(table, predictors, bands)
    refuse_repeats(table, band)
    if len({band.unit, predictors.unit} - {""}) > 1:
        raise InputError(
            f"{table.name} has {describe_axis(band.axis, band.unit)}, but the calibration needs {needed}. "
            "Export the spectra on the same axis."
        )
    spectral = spectral_columns(bands) | {*band.columns}
    wanted = [predictors.axis[detector] for detector in predictors.detectors()]
    if exact := _match_exactly(wanted, band):
        return PredictorColumns(predictors, exact, spectral)
    columns, interpolation = _interpolate(table, wanted, band, interpolate)
    return PredictorColumns(predictors, columns, spectral, (interpolation.note(table.name),), interpolation)


def _same_spectrum(table: Table, predictors: Predictors, bands: list[Band]) -> Band:
    """Of several spectra in a row, the one that is headed as the model's was, or else lies where it did."""
    assert predictors.axis
    axis, header = np.array(predictors.axis), parse_wavelength(predictors.names[0])
    label = header and (header.prefix, header.suffix)

    def likeness(band: Band) -> tuple[bool, bool, int]:
        covers = np.mean((min(band.axis) <= axis) & (axis <= max(band.axis))) >= 0.5
        found = match_axis(axis.tolist(), band.axis) >= 0
        return bool(covers), (band.prefix, band.suffix) == label, int(found.sum())

    scores = list(map(likeness, bands))
    best = [band for band, score in zip(bands, scores, strict=True) if score == max(scores)]
    covers, is_headed_alike, _ = max(scores)
    if len(best) == 1 or not covers:
        return best[0]
    if is_headed_alike and predictors.occurrence < len(best):
        return sorted(best, key=lambda band: band.columns)[predictors.occurrence]
    spans = " and ".join(band.span(table.names) for band in best[:4])
    raise InputError(
        f"{table.name} has more than one spectrum in a row: {spans}. "
        f'Head the one to predict from as in the calibration, which began with "{predictors.names[0]}".'
    )


def _match_exactly(wanted: Sequence[Sequence[float]], band: Band) -> tuple[int, ...]:
    """Each of the model's detectors is sought in one of the file's, then among all its headers."""
    whole = band.wavelengths()
    columns: list[int] = []
    for axis in wanted:
        for source in (*map(band.wavelengths, band.detectors()), whole, whole | band.strays):
            if (found := match_axis(axis, list(source.values()))).min() >= 0:
                columns += np.array(list(source))[found].tolist()
                break
        else:
            return ()
    return tuple(columns) if len(set(columns)) == len(columns) else ()


def _interpolate(
    table: Table, wanted: Sequence[Sequence[float]], band: Band, asked: bool
) -> tuple[tuple[int, ...], Interpolation]:
    """The columns to read, and the way from them to the model's axis. None is made from two detectors."""
    parts, detectors = [], list(map(band.wavelengths, band.detectors()))
    for axis in wanted:
        low, high = min(axis), max(axis)
        source = min(detectors, key=lambda d: abs(min(d.values()) - low) + abs(max(d.values()) - high))
        part = find_interpolation(list(source.values()), axis, asked, table.name, table.keys)
        own = np.array(list(source))
        parts.append((own[part.below], own[part.above], part.weight, part.covered, part.shift, part.slight))
    below, above, weight, covered, shift, slight = map(np.hstack, zip(*parts, strict=True))
    columns = np.union1d(below, above)
    below, above = np.searchsorted(columns, [below, above])
    return tuple(columns.tolist()), Interpolation(below, above, weight, covered, shift, bool(slight.all()))


def _match_positions(table: Table, predictors: Predictors, taken: Collection[int]) -> PredictorColumns:
    assert predictors.axis
    columns = [column for column in table.columns if column not in taken]
    if not table.headerless:
        raise InputError(
            f"{table.name} has a header, but the calibration had none, so their columns cannot be matched. "
            f"Remove the header or, if that row is a sample, set {table.keys.header_row} to none."
        )
    width = predictors.width or len(predictors.names)
    if len(columns) != width:
        raise InputError(
            f"{table.name} has {len(columns)} columns of values, but the calibration had {width}. "
            "Export the spectra as for the calibration."
        )
    if width == len(predictors.names):
        return PredictorColumns(predictors, tuple(columns), frozenset(columns))
    return PredictorColumns(
        predictors, tuple(columns[int(x) - 1] for x in predictors.axis), frozenset(columns)
    )
