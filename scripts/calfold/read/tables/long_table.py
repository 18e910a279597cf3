"""Turn a long ("tidy") table, with a row for each sample and wavelength, into one of spectra."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np

from calfold.base import limits
from calfold.base.arrays import Ints
from calfold.base.errors import InputError
from calfold.base.names import is_id_name, list_names, name_key
from calfold.read.cells.grid import Cell, Grid, Row, Run, cell_text, check_limit, is_filled
from calfold.read.cells.numbers import is_number, rough_number
from calfold.read.cells.wavelengths import find_bands, parse_wavelength, unit_among
from calfold.read.tables.header import Header

_MOST_COLUMNS = 40
_ROWS_JUDGED = 20_000
_LEVELS_JUDGED = 50
_AXIS_NAME = re.compile(r"wave|lambda|λ|shift|freq|\b(nm|cm|wl|wn)\b")


@dataclass(frozen=True, eq=False)
class _CodedColumn:
    """A column that holds each of its distinct cells once."""

    name: str
    levels: list[Cell]  # the distinct cells, as first met
    codes: Ints  # (rows,): the index of each row's level

    @cached_property
    def is_numeric(self) -> bool:
        first = self.levels[:_LEVELS_JUDGED]
        return 2 * sum(map(is_number, first)) > len(first)

    @cached_property
    def holds_wavelengths(self) -> bool:
        repeats = len(self.levels) <= min(len(self.codes) / 2, limits.MAX_COLUMNS)
        return repeats and all(parse_wavelength(cell_text(level)) for level in self.levels)


@dataclass(frozen=True)
class _CodedTable:
    """The whole body of a table that may be long."""

    columns: list[_CodedColumn]
    row_numbers: list[int]
    first_overlong: int  # the number of the first row with more cells than headers, or 0


@dataclass(frozen=True)
class _LongRoles:
    """What each column of a long table holds."""

    sample: _CodedColumn
    axis: _CodedColumn
    signal: _CodedColumn
    details: list[_CodedColumn]  # with one value for a whole scan, as a reference has
    unused: list[_CodedColumn]


def widen(grid: Grid, header: Header, wanted: Sequence[str]) -> Grid | None:
    """Return the table with a row for each scan, or None if it is not long.

    In a long table, each `wanted` column has one value for a whole spectrum. A designed experiment's
    response changes with its factors, so it is never taken for one.
    """
    names = header.names or ()
    if not 3 <= len(names) <= _MOST_COLUMNS or find_bands(names):
        return None
    coded = _read_coded(grid, header.body[0].number, names)
    if coded is None:
        return None
    roles = _find_roles(coded.columns, wanted)
    if roles is None:
        return None
    if coded.first_overlong:
        raise InputError(
            f"{grid.name}, row {coded.first_overlong}: there are more cells than headers. Correct it."
        )
    note = (
        f"{grid.name} has a row for each sample and wavelength. It was read as spectra of "
        f'"{roles.signal.name}" against "{roles.axis.name}", for each "{roles.sample.name}".'
    )
    if roles.unused:
        note += f" Left out: {list_names([column.name for column in roles.unused])}."
    return _as_spectra(grid, coded.row_numbers, roles, (*header.notes, note))


def _read_coded(grid: Grid, start: int, names: Sequence[str]) -> _CodedTable | None:
    """Read the rows from number `start` on. Return None for a large table of another kind.

    Such a table is not worth holding as text.
    """
    levels: list[dict[Cell, int]] = [{} for _ in names]
    codes: list[list[int]] = [[] for _ in names]
    row_numbers = []
    first_overlong = 0
    padding: list[Cell] = [""] * len(names)
    for number, cells, _ in grid.rows(None):
        if number < start or sum(map(is_filled, cells)) < 2 or cells == list(names):
            continue
        if not first_overlong and any(map(is_filled, cells[len(names) :])):
            first_overlong = number
        row_numbers.append(number)
        if len(row_numbers) * len(names) > limits.MAX_TEXT_CELLS:
            return None
        if len(row_numbers) == _ROWS_JUDGED:
            n_measured = sum(len(known) > _ROWS_JUDGED / 2 for known in levels)
            if n_measured > 4:
                return None
        for known, column_codes, cell in zip(levels, codes, [*cells, *padding], strict=False):
            level = cell.strip() if isinstance(cell, str) else cell
            column_codes.append(known.setdefault(level, len(known)))
    columns = [
        _CodedColumn(name, list(known), np.array(column_codes, np.intp))
        for name, known, column_codes in zip(names, levels, codes, strict=True)
    ]
    return _CodedTable(columns, row_numbers, first_overlong)


def _find_roles(columns: list[_CodedColumn], wanted: Sequence[str]) -> _LongRoles | None:
    """Try each pair of columns as the sample and the axis, first those that are named so."""
    wanted_keys = set(map(name_key, wanted))
    asked = [column for column in columns if name_key(column.name) in wanted_keys]
    ids_first = sorted(columns, key=lambda column: not is_id_name(column.name))
    pairs = sorted(permutations(ids_first, 2), key=lambda pair: not _is_named_as_axis(pair[1]))
    for sample, axis in pairs:
        if axis in asked or not _are_crossed(sample, axis):
            continue
        roles = _roles_beside(sample, axis, columns, asked)
        if roles is not None:
            return roles
    return None


def _roles_beside(
    sample: _CodedColumn, axis: _CodedColumn, columns: list[_CodedColumn], asked: list[_CodedColumn]
) -> _LongRoles | None:
    """Give the other columns their roles. Return None if an `asked` one varies, or none is a signal."""
    filled = {column: _filled_down(column, sample) for column in columns}
    if any(_count_pairs(sample, filled[column]) > 1.5 * len(sample.levels) for column in asked):
        return None
    most_scans = 1.5 * len(axis.codes) / len(axis.levels)
    details = []
    varying = []
    for column in columns:
        if column in (sample, axis):
            continue
        if _count_pairs(sample, filled[column]) <= most_scans:
            details.append(filled[column])
        else:
            varying.append(filled[column])
    for signal in varying:
        if signal.is_numeric and not _counts_rows(signal) and _count_pairs(axis, signal) > len(axis.levels):
            unused = [column for column in varying if column is not signal]
            return _LongRoles(sample, axis, signal, details, unused)
    return None


def _is_named_as_axis(column: _CodedColumn) -> bool:
    return bool(_AXIS_NAME.search(name_key(column.name).replace("_", " ")))


def _are_crossed(sample: _CodedColumn, axis: _CodedColumn) -> bool:
    """Tell whether nearly every sample has every wavelength."""
    if len(sample.levels) < 2 or len(axis.levels) < _fewest_wavelengths(sample, axis):
        return False
    pairs_needed = 0.8 * (len(sample.levels) * len(axis.levels))
    if len(axis.codes) < pairs_needed:
        return False
    return axis.holds_wavelengths and not is_id_name(axis.name) and _count_pairs(sample, axis) >= pairs_needed


def _fewest_wavelengths(sample: _CodedColumn, axis: _CodedColumn) -> int:
    """Return how long an axis must be. The less the names say, the longer."""
    if _is_named_as_axis(axis):
        return 5
    return 10 if is_id_name(sample.name) else 20


def _count_pairs(first: _CodedColumn, second: _CodedColumn) -> int:
    """Count the distinct pairs of cells that the rows have in two columns."""
    return len(np.unique(first.codes * len(second.levels) + second.codes))


def _counts_rows(column: _CodedColumn) -> bool:
    """Tell whether a column only numbers the rows."""
    values = [rough_number(level) for level in column.levels[:_LEVELS_JUDGED]]
    return len(column.levels) == len(column.codes) and bool((np.diff(values) == 1).all())


def _filled_down(column: _CodedColumn, sample: _CodedColumn) -> _CodedColumn:
    """Copy a value that is written once for a sample to all of its rows, unless some sample has two."""
    if "" not in column.levels:
        return column
    blank = column.levels.index("")
    given = column.codes != blank
    by_sample = np.full(len(sample.levels), blank)
    by_sample[sample.codes[given]] = column.codes[given]
    codes = by_sample[sample.codes]
    if (codes[given] != column.codes[given]).any():
        return column
    return _CodedColumn(column.name, column.levels, codes)


def _as_spectra(grid: Grid, row_numbers: Sequence[int], roles: _LongRoles, notes: tuple[str, ...]) -> Grid:
    """Return a grid with a row for each scan: the sample, its details, and the spectrum in order."""
    labels = [roles.sample, *roles.details]
    scans = _collect_scans(grid.name, row_numbers, labels, roles.axis, roles.signal)
    wavelengths = _wavelength_headers(roles.axis)
    header = Row(row_numbers[0] - 1, [*(column.name for column in labels), *wavelengths])
    order = list(range(len(labels))) + (len(labels) + _wavelength_order(wavelengths)).tolist()

    def rows(run: Run | None) -> Iterator[Row]:
        for row in (header, *scans):
            yield Row(row.number, [row.cells[column] for column in order])

    return Grid(grid.name, rows, header_row=header.number, first_column_is_id=True, notes=grid.notes + notes)


def _collect_scans(
    name: str,
    row_numbers: Sequence[int],
    labels: Sequence[_CodedColumn],
    axis: _CodedColumn,
    signal: _CodedColumn,
) -> list[Row]:
    """Gather the readings that share their `labels`. A wavelength that comes again starts another scan."""
    n_points = len(axis.levels)
    scans: list[Row] = []
    scans_of: dict[tuple[int, ...], list[Row]] = {}  # by the labels' codes
    times_met: dict[tuple[int, ...], list[int]] = {}  # by the same, for each wavelength
    keys = zip(*(column.codes.tolist() for column in labels), strict=True)
    readings = zip(row_numbers, keys, axis.codes.tolist(), signal.codes.tolist(), strict=True)
    for number, key, point, value in readings:
        if key not in scans_of:
            scans_of[key] = []
            times_met[key] = [0] * n_points
        repeat = times_met[key][point]
        if repeat == len(scans_of[key]):
            cells = [column.levels[code] for column, code in zip(labels, key, strict=True)]
            scan = Row(number, cells + [""] * n_points)
            scans.append(scan)
            scans_of[key].append(scan)
            check_limit(name, len(scans) * n_points, limits.MAX_TEXT_CELLS, "cells")
        scans_of[key][repeat].cells[len(labels) + point] = signal.levels[value]
        times_met[key][point] += 1
    return scans


def _wavelength_headers(axis: _CodedColumn) -> list[str]:
    """Write each wavelength as a header. A bare number gets any unit that the column's name gives."""
    unit = unit_among(axis.name)
    return [
        f"{cell_text(level)} {unit}".strip() if is_number(level) else cell_text(level)
        for level in axis.levels
    ]


def _wavelength_order(headers: Sequence[str]) -> Ints:
    """Return the order that makes the wavelengths rise, unless they fall throughout."""
    wavelengths = filter(None, map(parse_wavelength, headers))
    values = np.array([rough_number(wavelength.number) for wavelength in wavelengths])
    falling = (np.diff(values) < 0).all()
    return np.argsort(-values if falling else values)
