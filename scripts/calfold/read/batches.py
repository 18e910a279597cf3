"""Stream a table's body as numbers and text, a few megabytes at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from calfold import limits
from calfold.arrays import Floats
from calfold.read.grid import Cell, Row, Run, cell_text, check_limit, is_filled
from calfold.read.header import usual_width
from calfold.read.numbers import parse_number, parse_runs, why_not_a_number
from calfold.read.table import Table

_BATCH_CELLS = 200_000  # keeps the parser's buffers in the processor's cache


@dataclass(frozen=True)
class Fault:
    column: int | None  # None where the whole row is at fault
    problem: str


@dataclass
class Batch:
    numbers: list[int] = field(default_factory=list)  # each row's number in the file
    X: Floats = field(default_factory=lambda: np.empty((0, 0)))  # NaN in rows with a fault
    cells: dict[int, list[Cell]] = field(default_factory=dict)  # by column
    faults: dict[int, Fault] = field(default_factory=dict)  # by index in the batch: the row's first


def read_batches(table: Table, numeric: Sequence[int], other: Sequence[int]) -> Iterator[Batch]:
    """X holds the `numeric` columns, in that order; the `other` columns keep their cells."""
    ascending = sorted(numeric)
    order = None if ascending == list(numeric) else np.searchsorted(ascending, numeric)
    run = _find_run(table, ascending, other)
    size = max(1, _BATCH_CELLS // len(table.names))
    rows: list[Row] = []
    for row in _body(table, run):
        rows.append(row)
        if len(rows) == size:
            yield _convert(table, rows, ascending, other, run, order)
            rows = []
    if rows:
        yield _convert(table, rows, ascending, other, run, order)


def read_whole(table: Table, numeric: Sequence[int], other: Sequence[int]) -> Batch:
    whole = Batch(cells={column: [] for column in other})
    blocks = [np.empty((0, len(numeric)))]
    for batch in read_batches(table, numeric, other):
        whole.faults |= {len(whole.numbers) + index: fault for index, fault in batch.faults.items()}
        whole.numbers += batch.numbers
        for column, cells in batch.cells.items():
            whole.cells[column] += cells
        blocks.append(batch.X)
        check_limit(table.name, len(whole.numbers), limits.MAX_ROWS, "samples")
        check_limit(table.name, len(whole.numbers) * len(table.names), limits.MAX_CELLS, "cells")
        check_limit(table.name, len(whole.numbers) * len(other), limits.MAX_TEXT_CELLS, "cells beside X")
    whole.X = np.concatenate(blocks)
    return whole


def _find_run(table: Table, ascending: Sequence[int], other: Sequence[int]) -> Run | None:
    if not (table.grid.large and ascending) or ascending[-1] - ascending[0] + 1 != len(ascending):
        return None
    run = Run(ascending[0], ascending[-1] + 1, usual_width(table.head))
    fits = run.width == len(table.names) or not any(map(is_filled, table.head[0].cells[len(table.names) :]))
    return run if fits and run.width >= len(table.names) and not set(other) & set(ascending) else None


def _body(table: Table, run: Run | None) -> Iterator[Row]:
    """The rows of samples, without comment lines and repeats of the header."""
    first = table.columns[0]
    for row in table.grid.rows(run):
        if row.number < table.head[0].number:
            continue
        opening = cell_text(row.cells[first]) if first < len(row.cells) else ""
        if opening.startswith("# ") and len(row.cells) < len(table.names) and not row.packed:
            continue
        if row.packed and run and (opening == table.headers[first] or run.width > len(table.names)):
            row = _unpack(row, run, table)
        if opening == table.headers[first] and tuple(map(cell_text, row.cells)) == table.headers:
            continue
        yield row


def _unpack(row: Row, run: Run, table: Table) -> Row:
    inner = str(row.cells[run.start]).split(table.grid.separator)
    return Row(row.number, [*row.cells[: run.start], *inner, *row.cells[run.start + 1 :]])


def _convert(
    table: Table,
    rows: list[Row],
    numeric: Sequence[int],
    other: Sequence[int],
    run: Run | None,
    order: Sequence[int] | np.ndarray | None,
) -> Batch:
    batch = Batch([row.number for row in rows])
    width = len(table.names)
    for index, row in enumerate(rows):
        if not row.packed and len(row.cells) != width:
            if problem := _why_ragged(table, row.cells):
                batch.faults[index] = Fault(None, problem)
            rows[index] = Row(row.number, [*row.cells, *[""] * (width - len(row.cells))])
    for column in other:
        packed_column = column - (len(numeric) - 1) * (run is not None and column >= run.stop)
        batch.cells[column] = [row.cells[packed_column if row.packed else column] for row in rows]
    X = None
    if table.grid.large and numeric:
        separator = (table.grid.separator or "").strip(" ") or "\n"
        runs = [
            str(row.cells[numeric[0]]) if row.packed else separator.join([row.cells[c] for c in numeric])  # type: ignore[misc]
            for row in rows
        ]
        X = parse_runs(runs, separator, len(numeric), table.decimal)
    if X is None:
        X = np.empty((len(rows), len(numeric)))
        for index, row in enumerate(rows):
            cells = _unpack(row, run, table).cells if row.packed and run else row.cells
            X[index] = [parse_number(cells[column], table.decimal) for column in numeric]
            rows[index] = Row(row.number, cells)
        for bad in np.flatnonzero(np.isnan(X).any(axis=1)).tolist():
            column = numeric[int(np.isnan(X[bad]).argmax())]
            batch.faults.setdefault(bad, Fault(column, why_not_a_number(rows[bad].cells[column], table.keys)))
    batch.X = X if order is None else X[:, order]
    return batch


def _why_ragged(table: Table, cells: Sequence[Cell]) -> str:
    """A lost or added separator shifts every later cell, so only blanks and remarks may differ."""
    width, aligned = len(table.names), table.grid.separator == " "
    if len(cells) > width:
        harmless = not any(map(is_filled, cells[table.columns[-1] + 1 :]))
    else:
        lost = range(len(cells), width)
        harmless = not aligned and not any(table.holds_numbers(column) for column in reversed(lost))
    if harmless:
        return ""
    cause = (
        "Write NA for a gap, and quote text with blanks" if aligned else "Look for a lost or stray separator"
    )
    return f"there are {len(cells)} cells, but the table has {width} columns. {cause}."
