"""Turn rows of cells into a batch, and record each row's first fault.

Splitting a line into a thousand strings is slow. Where the predictors stand side by side, a large file
therefore gives "packed" rows, in which that whole `Run` of columns is one cell.
"""

from collections.abc import Sequence
from typing import cast

import numpy as np

from calfold.base.arrays import Floats
from calfold.read.cells.grid import Cell, Row, Run, is_filled
from calfold.read.cells.numbers import parse_cells, parse_plain_cells, parse_runs, why_not_a_number
from calfold.read.cells.per_cent import columns_with_per_cent, find_mixed
from calfold.read.tables.batch import Batch, Fault, are_adjacent
from calfold.read.tables.table import Table
from calfold.read.tables.widths import usual_width


def find_run(table: Table, ascending: Sequence[int], other: Sequence[int]) -> Run | None:
    """Return the numeric columns as a run to leave packed, where that is possible and saves time."""
    saves_time = table.grid.large or table.grid.packs_arrays
    if not saves_time or not are_adjacent(ascending):
        return None
    if usual_width(table.head) != len(table.names) or set(other) & set(ascending):
        return None
    return Run(ascending[0], ascending[-1] + 1, len(table.names))


def unpack(row: Row, run: Run | None, table: Table) -> Row:
    """Return the row with one cell for each column."""
    if not row.packed or run is None:
        return row
    cell = row.cells[run.start]
    inner = cell.split(table.grid.separator) if isinstance(cell, str) else np.asarray(cell).tolist()
    return Row(row.number, [*row.cells[: run.start], *inner, *row.cells[run.start + 1 :]])


def parse_rows(
    table: Table, rows: list[Row], numeric: list[int], other: Sequence[int], run: Run | None
) -> Batch:
    """Return the rows as a batch: the `numeric` columns, which ascend, as X, and the `other` as cells."""
    faults: dict[int, Fault] = {}
    rows = _at_full_width(table, rows, faults)
    X = None if table.per_cent.intersection(numeric) else _parse_at_once(table, rows, numeric)
    if X is None:
        rows = _at_full_width(table, [unpack(row, run, table) for row in rows], faults)
        X = _parse_row_by_row(table, rows, numeric, faults)
    cells = {column: _cells_of(rows, column, run) for column in other}
    return Batch([row.number for row in rows], X, cells, faults)


def _parse_at_once(table: Table, rows: list[Row], numeric: list[int]) -> Floats | None:
    """Parse all rows in one call. Return None where that does not pay, or a cell needs a closer look."""
    if table.grid.packs_arrays and all(row.packed for row in rows):
        return np.array([row.cells[numeric[0]] for row in rows])
    if not table.grid.large or not numeric:
        return None
    separator = (table.grid.separator or "").strip(" ") or "\n"
    lines = []
    for row in rows:
        cells = _pick(row.cells, numeric[:1] if row.packed else numeric)
        lines.append(separator.join(cast(list[str], cells)))
    return parse_runs(lines, separator, len(numeric), table.decimal)


def _parse_row_by_row(table: Table, rows: list[Row], numeric: list[int], faults: dict[int, Fault]) -> Floats:
    """Parse unpacked rows, and add to `faults` the first cell of each that is not a sound number."""
    X = np.empty((len(rows), len(numeric)))
    per_cent = set(table.per_cent)
    for index, row in enumerate(rows):
        cells = _pick(row.cells, numeric)
        values = parse_plain_cells(cells, table.decimal)
        if values is None:
            values = parse_cells(cells, table.decimal)
            per_cent |= columns_with_per_cent([row])
        X[index] = values
    for column in sorted(per_cent.intersection(numeric)):
        mixed = find_mixed([row.cells[column] for row in rows], table.first_cells(column))
        for index, problem in mixed.items():
            faults.setdefault(index, Fault(column, problem))
    for index in np.flatnonzero(np.isnan(X).any(axis=1)).tolist():
        column = numeric[int(np.isnan(X[index]).argmax())]
        problem = why_not_a_number(rows[index].cells[column], table.keys)
        faults.setdefault(index, Fault(column, problem))
    return X


def _pick(cells: list[Cell], ascending: Sequence[int]) -> list[Cell]:
    if are_adjacent(ascending):
        return cells[ascending[0] : ascending[-1] + 1]
    return [cells[column] for column in ascending]


def _cells_of(rows: Sequence[Row], column: int, run: Run | None) -> list[Cell]:
    """Return the cells of a column outside the run. In a packed row, those after it stand further left."""
    packed_column = column
    if run is not None and column >= run.stop:
        packed_column -= run.stop - run.start - 1
    return [row.cells[packed_column if row.packed else column] for row in rows]


def _at_full_width(table: Table, rows: list[Row], faults: dict[int, Fault]) -> list[Row]:
    """Pad or cut each unpacked row to the table's width, and add to `faults` those that may be shifted."""
    width = len(table.names)
    rows = list(rows)
    for index, row in enumerate(rows):
        if row.packed or len(row.cells) == width:
            continue
        if not _is_harmlessly_ragged(table, row.cells):
            faults[index] = Fault(None, _describe_ragged(table, row.cells))
        padding = [""] * (width - len(row.cells))
        rows[index] = Row(row.number, [*row.cells[:width], *padding])
    return rows


def _is_harmlessly_ragged(table: Table, cells: Sequence[Cell]) -> bool:
    """Tell whether a row has only blanks to spare, or lacks only remarks at its end.

    Any other difference may be a lost or added separator, which shifts every later cell.
    """
    width = len(table.names)
    if len(cells) > width:
        return not any(map(is_filled, cells[table.columns[-1] + 1 :]))
    if table.grid.separator == " ":  # an empty cell leaves no trace, so the gap may be anywhere
        return False
    return not any(table.holds_numbers(column) for column in reversed(range(len(cells), width)))


def _describe_ragged(table: Table, cells: Sequence[Cell]) -> str:
    if table.grid.separator == " ":
        remedy = "Write NA for a gap, and quote text with blanks."
    else:
        remedy = "Look for a lost or stray separator."
    return (
        f"the table has {len(table.names)} columns, but this {table.grid.row_word} has {len(cells)}. {remedy}"
    )
