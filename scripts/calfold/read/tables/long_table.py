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
_AXIS_NAME = re.compile(r"wave|lambda|λ|shift|freq|\b(nm|cm|wl|wn)\b")


@dataclass(frozen=True, eq=False)
class _Column:
    name: str
    levels: list[Cell]  # the distinct cells, as first met
    codes: Ints  # (rows,): the index of each row's level

    @cached_property
    def numeric(self) -> bool:
        return 2 * sum(map(is_number, self.levels[:50])) > len(self.levels[:50])

    @cached_property
    def is_axis(self) -> bool:
        few = len(self.levels) <= min(len(self.codes) / 2, limits.MAX_COLUMNS)
        return few and all(parse_wavelength(cell_text(level)) for level in self.levels)


def widen(grid: Grid, header: Header, wanted: Sequence[str]) -> Grid | None:
    """The table with a row for each scan, or None if it is not long.

    In a long table, each `wanted` column has one value for a whole spectrum. A designed experiment's
    response changes with its factors, so it is never taken for one.
    """
    names = header.names or ()
    if not 3 <= len(names) <= _MOST_COLUMNS or find_bands(names):
        return None
    if not (read := _read_columns(grid, header.body[0].number, names)):
        return None
    columns, numbers, ragged = read
    asked = [column for column in columns if name_key(column.name) in map(name_key, wanted)]
    columns_by_role = permutations(sorted(columns, key=lambda column: not is_id_name(column.name)), 2)
    for sample, axis in sorted(columns_by_role, key=lambda pair: not _is_named_as_axis(pair[1])):
        if not _are_crossed(sample, axis) or axis in asked:
            continue
        filled = {column: _filled_down(column, sample) for column in columns}
        if any(_count(sample, filled[column]) > 1.5 * len(sample.levels) for column in asked):
            continue
        rest = [filled[column] for column in columns if column not in (sample, axis)]
        scans = 1.5 * len(numbers) / len(axis.levels)
        details = [column for column in rest if _count(sample, column) <= scans]
        varying = [column for column in rest if _count(sample, column) > scans]
        measured = (column for column in varying if column.numeric and not _counts_rows(column))
        signal = next((column for column in measured if _count(axis, column) > len(axis.levels)), None)
        if signal is None:
            continue
        if ragged:
            raise InputError(f"{grid.name}, row {ragged}: there are more cells than headers. Correct it.")
        unused = [column.name for column in varying if column is not signal]
        note = (
            f"{grid.name} has a row for each sample and wavelength. It was read as spectra of "
            f'"{signal.name}" against "{axis.name}", for each "{sample.name}".'
        ) + f" Left out: {list_names(unused)}." * bool(unused)
        return _spectra(grid, numbers, [sample, *details], axis, signal, (*header.notes, note))
    return None


def _read_columns(
    grid: Grid, start: int, names: Sequence[str]
) -> tuple[list[_Column], list[int], int] | None:
    """The columns, each row's number, and that of the first row with too many cells, or 0.

    None for a large table of another kind, which is not worth holding as text.
    """
    levels: list[dict[Cell, int]] = [{} for _ in names]
    codes: list[list[int]] = [[] for _ in names]
    numbers, ragged = [], 0
    for number, cells, _ in grid.rows(None):
        if number < start or sum(map(is_filled, cells)) < 2 or cells == list(names):
            continue
        ragged = ragged or number * any(map(is_filled, cells[len(names) :]))
        numbers.append(number)
        measured = len(numbers) == _ROWS_JUDGED and sum(len(known) > _ROWS_JUDGED / 2 for known in levels) > 4
        if measured or len(numbers) * len(names) > limits.MAX_TEXT_CELLS:
            return None
        for known, column, cell in zip(levels, codes, [*cells, *[""] * len(names)], strict=False):
            column.append(known.setdefault(cell.strip() if isinstance(cell, str) else cell, len(known)))
    columns = zip(names, levels, codes, strict=True)
    return [_Column(name, list(known), np.array(c, np.intp)) for name, known, c in columns], numbers, ragged


def _is_named_as_axis(column: _Column) -> bool:
    return bool(_AXIS_NAME.search(name_key(column.name).replace("_", " ")))


def _are_crossed(sample: _Column, axis: _Column) -> bool:
    """Nearly every sample has every wavelength. The less the names say, the longer the axis must be."""
    fewest = 5 if _is_named_as_axis(axis) else 10 if is_id_name(sample.name) else 20
    cells = len(sample.levels) * len(axis.levels)
    if len(sample.levels) < 2 or len(axis.levels) < fewest or 0.8 * cells > len(axis.codes):
        return False
    return axis.is_axis and not is_id_name(axis.name) and _count(sample, axis) >= 0.8 * cells


def _count(first: _Column, second: _Column) -> int:
    """Of distinct pairs."""
    return len(np.unique(first.codes * len(second.levels) + second.codes))


def _counts_rows(column: _Column) -> bool:
    values = [rough_number(level) for level in column.levels[:50]]
    return len(column.levels) == len(column.codes) and bool((np.diff(values) == 1).all())


def _filled_down(column: _Column, sample: _Column) -> _Column:
    """A value that is written once for a sample counts for all of its rows."""
    if "" not in column.levels:
        return column
    blank = column.levels.index("")
    given = column.codes != blank
    own = np.full(len(sample.levels), blank)
    own[sample.codes[given]] = column.codes[given]
    codes = own[sample.codes]
    return _Column(column.name, column.levels, codes) if (codes == column.codes)[given].all() else column


def _spectra(
    grid: Grid,
    numbers: Sequence[int],
    details: Sequence[_Column],
    axis: _Column,
    signal: _Column,
    notes: tuple[str, ...],
) -> Grid:
    """`details` are the columns that describe a scan. A wavelength that comes again starts another scan."""
    scans: dict[tuple[int, ...], list[list[Cell]]] = {}
    met: dict[tuple[int, ...], list[int]] = {}
    body: list[Row] = []
    keys = zip(*(column.codes.tolist() for column in details), strict=True)
    readings = zip(numbers, keys, axis.codes.tolist(), signal.codes.tolist(), strict=True)
    for number, key, point, value in readings:
        if key not in met:
            scans[key], met[key] = [], [0] * len(axis.levels)
        if met[key][point] == len(scans[key]):
            cells = [column.levels[code] for column, code in zip(details, key, strict=True)]
            body.append(Row(number, cells + [""] * len(axis.levels)))
            scans[key].append(body[-1].cells)
            check_limit(grid.name, len(body) * len(axis.levels), limits.MAX_TEXT_CELLS, "cells")
        scans[key][met[key][point]][len(details) + point] = signal.levels[value]
        met[key][point] += 1
    unit = unit_among(axis.name)
    points = [f"{cell_text(level)} {unit * is_number(level)}".strip() for level in axis.levels]
    ranks = np.array([rough_number(found.number) for point in points if (found := parse_wavelength(point))])
    falling = (np.diff(ranks) < 0).all()
    order = [*range(len(details)), *(len(details) + np.argsort(-ranks if falling else ranks)).tolist()]
    top = Row(numbers[0] - 1, [*(column.name for column in details), *points])

    def rows(run: Run | None) -> Iterator[Row]:
        return (Row(row.number, [row.cells[column] for column in order]) for row in (top, *body))

    return Grid(grid.name, rows, header_row=top.number, first_column_is_id=True, notes=grid.notes + notes)
