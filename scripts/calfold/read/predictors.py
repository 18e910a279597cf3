"""Which columns are the predictors: chosen for a study, or matched to those of a model."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from calfold.config.data import Data, WavelengthChoice
from calfold.errors import InputError
from calfold.read.dataset import Predictors
from calfold.read.grid import take_head
from calfold.read.header import wide_rows
from calfold.read.ids import suggest_layout
from calfold.read.names import list_names, name_key
from calfold.read.numbers import is_missing, rough_number
from calfold.read.table import Table
from calfold.read.wavelengths import (
    Band,
    describe_axis,
    find_bands,
    is_ordered,
    match_axis,
    standard_prefix,
    standard_unit,
)

_MANY = 10


@dataclass(frozen=True)
class Choice:
    predictors: Predictors
    columns: tuple[int, ...]  # in the order of the predictors
    spectral: frozenset[int]  # every wavelength column, used or not
    notes: tuple[str, ...] = ()


def choose_predictors(table: Table, data: Data, taken: Collection[int]) -> Choice:
    bands = find_bands(table.headers, taken, table.decimal)
    spectral = _spectral(bands)
    if isinstance(data.predictors, tuple):
        return _named(table, data, taken, bands)
    limits = data.predictors or WavelengthChoice()
    if table.headerless:
        columns = tuple(column for column in table.columns if column not in taken)
        bands = [Band(columns, tuple(map(float, range(1, len(columns) + 1))), "", "")] if columns else []
        spectral = frozenset(columns)
    if not bands:
        others = [table.names[column] for column in table.columns if column not in taken]
        raise InputError(
            f"{table.name}: no columns are headed by wavelengths. List the predictors under data.predictors; "
            f"the columns are {list_names(others, 12) or 'all in use'}.{suggest_layout(table)}"
        )
    band = _within(table, bands, limits)
    _refuse_turned(table, data, band)
    _refuse_repeats(table, band)
    names = tuple(table.names[column] for column in band.columns)
    if table.headerless:
        return Choice(Predictors(names, "headerless", band.axis, width=len(spectral)), band.columns, spectral)
    predictors = Predictors(names, "wavelengths", band.axis, band.unit)
    return Choice(predictors, band.columns, spectral, _notes_on_neighbours(table, band, {*taken, *spectral}))


def _spectral(bands: list[Band]) -> frozenset[int]:
    real = [band for band in bands if band is bands[0] or (len(band.columns) >= _MANY and not band.counted)]
    return frozenset(column for band in real for column in band.columns)


def _within(table: Table, bands: list[Band], limits: WavelengthChoice) -> Band:
    low = -float("inf") if limits.start is None else limits.start
    high = float("inf") if limits.to is None else limits.to
    low, high = sorted((low, high))
    cut = []
    for band in bands:
        kept = [(c, x) for c, x in zip(band.columns, band.axis, strict=True) if low <= x <= high]
        if kept and (limits.prefix is None or standard_prefix(limits.prefix) == band.prefix):
            cut.append(Band(tuple(c for c, _ in kept), tuple(x for _, x in kept), band.prefix, band.unit))
    families = " and ".join(
        f"{table.names[band.columns[0]]} to {table.names[band.columns[-1]]}" for band in bands[:4]
    )
    if not cut:
        raise InputError(f"{table.name}: data.predictors selects no column. The file has {families}.")
    first, *others = cut
    if any(len(b.columns) >= min(_MANY, len(first.columns)) and b.counted == first.counted for b in others):
        raise InputError(
            f"{table.name} has more than one spectrum in a row: {families}. "
            "Choose one under data.predictors, with prefix or with from and to."
        )
    return first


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


def _refuse_repeats(table: Table, band: Band) -> None:
    [(wavelength, count)] = Counter(band.axis).most_common(1)
    if count > 1:
        raise InputError(
            f"{table.name}: the wavelength {wavelength:.10g} heads {count} {table.grid.column_word}s. "
            f"Delete one, or export the headers with more decimals. If the table has no header, "
            f"set {table.keys.header_row} to none."
        )


def _notes_on_neighbours(table: Table, band: Band, known: Collection[int]) -> tuple[str, ...]:
    """A mistyped wavelength must not drop out unseen."""
    after = band.columns[-1] + 1
    if after < len(table.names) and not table.headers[after] and table.holds_numbers(after):
        raise InputError(
            f"{table.name}: the numbers after {table.names[after - 1]} have no header, so the headers may "
            "have slipped by one cell. Line them up, or name that column."
        )
    odd = [
        table.names[column]
        for column in table.columns
        if column not in known and (band.columns[0] < column < after or _is_damaged(table, column))
    ]
    return (f"Not taken as wavelengths: {list_names(odd)}.",) if odd else ()


def _is_damaged(table: Table, column: int) -> bool:
    header = table.headers[column]
    return table.holds_numbers(column) and (is_missing(header) or bool(re.search(r"\d{3}|^#.", header)))


def _named(table: Table, data: Data, taken: Collection[int], bands: list[Band]) -> Choice:
    assert isinstance(data.predictors, tuple)
    real = bands[0] if bands and not bands[0].counted else Band((), (), "", "")
    by_wavelength = dict(zip(real.axis, real.columns, strict=True))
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
    wavelengths = dict(zip(real.columns, real.axis, strict=True))
    spectral = frozenset(real.columns)
    if spectral.issuperset(columns) and not data.categorical:
        axis = tuple(wavelengths[column] for column in columns)
        return Choice(Predictors(names, "wavelengths", axis, real.unit), columns, spectral)
    levels: dict[str, tuple[str, ...]] = {
        table.names[table.find(name, "data.categorical")]: () for name in data.categorical
    }
    return Choice(Predictors(names, "named", levels=levels), columns, spectral)


def match_predictors(table: Table, predictors: Predictors, taken: Collection[int]) -> Choice:
    """The columns of another table that hold the same predictors. Only headerless ones go by position."""
    if predictors.kind == "headerless":
        return _match_positions(table, predictors, taken)
    bands = find_bands(table.headers, taken, table.decimal)
    if predictors.kind == "named":
        columns = tuple(table.find(name, "predictor") for name in predictors.names)
        return Choice(predictors, columns, frozenset(c for b in bands if not b.counted for c in b.columns))
    assert predictors.axis
    needed = describe_axis(predictors.axis, predictors.unit)
    if not bands and len(predictors.names) == 1 and table.has(predictors.names[0]):
        return Choice(predictors, (table.find(predictors.names[0], "predictor"),), frozenset())
    if not bands:
        raise InputError(
            f"{table.name}: no columns are headed by wavelengths, and the calibration needs {needed}. "
            f"Export the spectra with their header.{suggest_layout(table)}"
        )
    matches = [(band, match_axis(predictors.axis, band.axis)) for band in bands]
    band, found = max(
        matches,
        key=lambda m: ((m[1] >= 0).sum(), table.names[m[0].columns[m[1][0]]] == predictors.names[0]),
    )
    _refuse_repeats(table, band)
    absent = [f"{x:.10g}" for x, index in zip(predictors.axis, found, strict=True) if index < 0]
    if absent or len({band.unit, predictors.unit} - {""}) > 1:
        raise InputError(
            f"{table.name} has {describe_axis(band.axis, band.unit)}, but the calibration needs {needed}."
            + f" It lacks {list_names(absent, 5)}." * bool(absent)
            + " Export the spectra on the same axis; none is interpolated."
        )
    return Choice(
        predictors, tuple(band.columns[index] for index in found), _spectral(bands) | {*band.columns}
    )


def _match_positions(table: Table, predictors: Predictors, taken: Collection[int]) -> Choice:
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
        return Choice(predictors, tuple(columns), frozenset(columns))
    return Choice(predictors, tuple(columns[int(x) - 1] for x in predictors.axis), frozenset(columns))
