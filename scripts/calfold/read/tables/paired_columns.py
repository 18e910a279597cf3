"""Read a table in which each scan is a pair of columns, its wavelengths and its values, as Cary exports."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from calfold.base import limits
from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.base.names import label_pattern, list_names, name_key
from calfold.config.source import Source
from calfold.read.cells.grid import Cell, Grid, Row, Run, cell_text, check_limit, is_filled, take_head
from calfold.read.cells.interpolation import find_interpolation, locate
from calfold.read.cells.keys import Keys
from calfold.read.cells.numbers import Decimal, find_decimal, is_number, parse_cells, why_not_a_number
from calfold.read.cells.spacing import is_ordered
from calfold.read.cells.wavelengths import unit_among
from calfold.read.formats.spectrum import standard_quantity
from calfold.read.tables.widths import wide_rows

_FEWEST_POINTS = 5
_BASELINE = re.compile(r"baseline( ?(100|0) ?% ?[tr])?\d*")
_AXIS_HEADING = re.compile(r"\s*wave(length|number)s?\s*(\(.*\))?\s*", re.IGNORECASE)
_ENOUGH_RANGE = 0.75  # of the usual scan's. A shorter one was cut off, and must not shorten all the others


@dataclass(frozen=True)
class _Pairs:
    """Where the pairs of columns stand."""

    columns: list[int]  # of the wavelengths; the values are in the next
    labels: list[Row]  # the rows of text above the numbers
    start: int  # the number of the first row of numbers
    decimal: Decimal


@dataclass(frozen=True)
class _Scan:
    """One pair of columns."""

    name: str
    quantity: str
    axis: Floats
    values: Floats


def unpair(
    grid: Grid, source: Source, presumed: Decimal, wanted: Sequence[str], keys: Keys, axis: Sequence[float]
) -> Grid | None:
    """Return a grid with a row for each scan, or None unless the columns come in such pairs.

    Without a model's `axis`, the scans are cut to the range that they share.
    """
    head = take_head(grid.rows(None))
    pairs = _find_pairs(head, presumed, wanted)
    if pairs is None:
        _refuse_broken_pairs(grid, head)
        return None
    scans, notes = _read_scans(grid, pairs, keys)
    wavelengths = _usual_axis(scans)
    X = np.array([_values_at(wavelengths, scan, grid, source, keys) for scan in scans])
    kept = np.arange(len(wavelengths)) if len(axis) else _shared_range(X)
    if len(kept) < len(wavelengths):
        left_out = [f"{wavelength:.8g}" for wavelength in np.delete(wavelengths, kept)]
        notes.append(f"Wavelengths that not every scan reaches were left out: {list_names(left_out, 5)}.")
    if moved := [scan.name for scan in scans if not np.isin(scan.axis, wavelengths).all()]:
        notes.append(f"These scans were put onto the others' wavelengths: {list_names(moved, 5)}.")
    unit = unit_among(" ".join(_cell(row, pairs.columns[0]) for row in pairs.labels[-1:]))

    def rows(run: Run | None) -> Iterator[Row]:
        yield Row(0, ["scan", *(f"{wavelength:.10g} {unit}" for wavelength in wavelengths[kept])])
        for number, (scan, values) in enumerate(zip(scans, X[:, kept].tolist(), strict=True), start=1):
            yield Row(number, [scan.name, *("" if math.isnan(value) else value for value in values)])

    return Grid(grid.name, rows, header_row=0, first_column_is_id=True, row_word="scan", notes=tuple(notes))


def _find_pairs(head: list[Row], presumed: Decimal, wanted: Sequence[str]) -> _Pairs | None:
    """Find pairs whose first columns are ordered, and are either equal or headed alike."""
    first = next((row for row in wide_rows(head) if _starts_with_pair(row)), None)
    if first is None:
        return None
    at = head.index(first)
    labels = head[:at][-2:]
    body = head[at : at + _FEWEST_POINTS]
    filled = [column for column, cell in enumerate(first.cells) if is_filled(cell)]
    columns = filled[::2]
    if len(columns) < 2 or len(body) < _FEWEST_POINTS or filled[1::2] != [column + 1 for column in columns]:
        return None
    if {name_key(text) for row in labels for text in row.texts} & set(map(name_key, wanted)):
        return None

    decimal = find_decimal((cell for row in head[at:] for cell in row.cells), presumed)
    numbers = np.array([parse_cells(_cells(row, filled), decimal) for row in body])
    axes = numbers[:, ::2].T
    if not all(is_ordered(axis[~np.isnan(axis)]) for axis in axes):
        return None
    are_equal = (axes == axes[0]).all() and not (numbers[:, 1] == axes[0]).any()
    if are_equal or (labels and _are_headed_alike(labels[-1], columns)):
        return _Pairs(columns, labels, first.number, decimal)
    return None


def _refuse_broken_pairs(grid: Grid, head: Sequence[Row]) -> None:
    """Refuse a table that is headed as such pairs are, though its numbers do not come in them."""
    for row in head[:3]:
        headings = [isinstance(cell, str) and bool(_AXIS_HEADING.fullmatch(cell)) for cell in row.cells]
        if sum(headings) > 2 and not any(left and right for left, right in pairwise(headings)):
            raise InputError(
                f"{grid.name}, row {row.number} heads several columns of wavelengths, but the numbers "
                "below do not come in pairs of a wavelength and a value. Keep only such pairs of columns."
            )


def _starts_with_pair(row: Row) -> bool:
    filled = [cell for cell in row.cells[:8] if is_filled(cell)]
    return len(filled) >= 4 and all(map(is_number, filled))


def _are_headed_alike(row: Row, columns: Sequence[int]) -> bool:
    """Tell whether the columns have one heading, but for a number, which the first one's neighbour lacks."""
    patterns = {label_pattern(_cell(row, column)) for column in columns}
    return len(patterns) == 1 and patterns.isdisjoint(["", "#", label_pattern(_cell(row, columns[0] + 1))])


def _cell(row: Row, column: int) -> str:
    return cell_text(_cells(row, [column])[0])


def _cells(row: Row, columns: Sequence[int]) -> list[Cell]:
    """Return the row's cells in these columns, with "" for any past its end."""
    return [row.cells[column] if column < len(row.cells) else "" for column in columns]


def _read_scans(grid: Grid, pairs: _Pairs, keys: Keys) -> tuple[list[_Scan], list[str]]:
    """Read every pair but the baselines, with notes on what was passed over."""
    notes = [f"{grid.name}: each pair of columns was read as one scan."]
    rows, end = _read_points(grid, pairs, keys)
    if end:
        notes.append(f"{grid.name}: the rows from {end} on hold no scans, and were passed over.")
    scans = []
    for index, name in enumerate(_names(pairs)):
        points = rows[:, index][~np.isnan(rows[:, index, 0])]
        heading = " ".join(_cell(row, pairs.columns[index] + 1) for row in pairs.labels[-1:])
        if _BASELINE.fullmatch(name_key(name)):
            notes.append(f'{grid.name}: "{name}" was passed over, as it is no sample.')
        elif len(points) < 2 or not is_ordered(points[:, 0]):
            raise InputError(
                f"{grid.name}, column {pairs.columns[index] + 1} (scan {name}): the wavelengths do not run "
                "in order. Correct them, or delete that pair of columns."
            )
        else:
            scans.append(_Scan(name, standard_quantity(heading), points[:, 0], points[:, 1]))
    if not scans:
        raise InputError(f"{grid.name} holds only baselines. Export it again with the samples.")
    quantities = {scan.quantity: f"{scan.name} holds {scan.quantity}" for scan in scans if scan.quantity}
    if len(quantities) > 1:
        raise InputError(
            f"{grid.name}: {', but '.join(quantities.values())}. Export all spectra alike; none is converted."
        )
    return scans, notes


def _read_points(grid: Grid, pairs: _Pairs, keys: Keys) -> tuple[Floats, int | None]:
    """Return the numbers as (rows, pairs, 2), and the row at which the instrument's log starts, if any."""
    columns = [column + side for column in pairs.columns for side in (0, 1)]
    points = []
    end = None
    for row in grid.rows(None):
        if row.number < pairs.start:
            continue
        cells = _cells(row, columns)
        numbers = parse_cells(cells, pairs.decimal).reshape(-1, 2)
        unread = np.isnan(numbers)
        if unread.any(axis=1).all():
            end = row.number
            break
        for index in np.flatnonzero(unread).tolist():
            partner = index - 1 if index % 2 else index + 1
            if is_filled(cells[index]) or is_filled(cells[partner]):
                problem = why_not_a_number(cells[index], keys)
                raise InputError(
                    f"{grid.name}, row {row.number}, column {columns[index] + 1}: {problem} Correct it."
                )
        points.append(numbers)
        check_limit(grid.name, len(points) * len(columns), limits.MAX_CELLS, "cells")
    return np.array(points), end


def _names(pairs: _Pairs) -> list[str]:
    """Name the scans by the labels that differ most from pair to pair, or else number them."""
    candidates = [
        [_cell(row, column + side) for column in pairs.columns] for row in pairs.labels for side in (1, 0)
    ]
    names = max(candidates, key=lambda labels: len(set(labels) - {""}), default=[])
    if len(set(names)) < 2:
        return [str(number) for number, _ in enumerate(pairs.columns, start=1)]
    return names


def _usual_axis(scans: Sequence[_Scan]) -> Floats:
    """Return the commonest axis, and the longest of several such."""
    counts = Counter(scan.axis.tobytes() for scan in scans)
    return max(scans, key=lambda scan: (counts[scan.axis.tobytes()], len(scan.axis))).axis


def _values_at(wavelengths: Floats, scan: _Scan, grid: Grid, source: Source, keys: Keys) -> Floats:
    """Return a scan's values at these wavelengths, with NaN where it does not reach."""
    if np.array_equal(scan.axis, wavelengths):
        return scan.values
    located = locate(scan.axis, wavelengths)
    reached = located.covered | (located.shift < 0.01)
    values = np.full(len(wavelengths), np.nan)
    if reached.sum() > 1:
        name = f"{grid.name}, scan {scan.name}"
        interpolate = find_interpolation(scan.axis, wavelengths[reached], source.interpolate, name, keys)
        values[reached] = interpolate(scan.values)
    return values


def _shared_range(X: Floats) -> Ints:
    """Return the columns that all scans reach, but for a few that were cut off."""
    reached = ~np.isnan(X)
    share = reached.mean(axis=1)
    whole = share >= min(_ENOUGH_RANGE, np.quantile(share, 0.25))
    shared = np.flatnonzero(reached[whole].all(axis=0))
    return shared if len(shared) >= _FEWEST_POINTS else np.arange(X.shape[1])
