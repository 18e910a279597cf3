"""Stream a table's body as numbers and text, a few megabytes at a time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import cast

import numpy as np

from calfold.base import limits
from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.base.names import shorten
from calfold.read.cells.grid import Cell, Row, Run, cell_text, check_limit, is_filled
from calfold.read.cells.numbers import parse_cells, parse_runs, why_not_a_number
from calfold.read.tables.batch import Batch, Fault
from calfold.read.tables.header import usual_width
from calfold.read.tables.summary_rows import without_summaries
from calfold.read.tables.table import Table

_BATCH_CELLS, _BATCH_ROWS = 250_000, 5_000


def read_batches(table: Table, numeric: Sequence[int], other: Sequence[int]) -> Iterator[Batch]:
    """X holds the `numeric` columns, in that order; the `other` columns keep their cells. No summary rows."""
    return without_summaries(table, numeric, _all_batches(table, numeric, other))


def _all_batches(table: Table, numeric: Sequence[int], other: Sequence[int]) -> Iterator[Batch]:
    ascending = sorted(numeric)
    order = None if ascending == list(numeric) else np.searchsorted(ascending, numeric)
    run = _find_run(table, ascending, other)
    size = min(max(1, _BATCH_CELLS // len(table.names)), _BATCH_ROWS)
    body, empty = _body(table, run), [column for column, name in enumerate(table.names) if not name]
    while rows := list(islice(body, size)):
        batch = _convert(table, rows, ascending, [*other, *empty], run)
        batch.X = batch.X if order is None else batch.X[:, order]
        notes = {column: _note_on_filled(table, batch.numbers, batch.cells.pop(column)) for column in empty}
        batch.notes = tuple(filter(None, notes.values()))
        empty = [column for column in empty if not notes[column]]
        yield batch


def _note_on_filled(table: Table, numbers: Sequence[int], cells: Sequence[Cell]) -> str:
    """For a column that looked empty in the first rows, if it is not."""
    for number, cell in zip(numbers, cells, strict=True):
        if is_filled(cell):
            place, text = table.place(number), shorten(cell_text(cell))
            return f'{place}: "{text}" stands in a column without a header, which was left out.'
    return ""


def join_batches(table: Table, batches: Iterable[Batch], width: int) -> Batch:
    """All rows in one batch, whose X has `width` columns."""
    whole = Batch()
    X = np.empty((_expected_rows(table), width))  # pages that stay untouched cost nothing
    for batch in batches:
        start, stop = len(whole), len(whole) + len(batch)
        check_limit(table.name, stop, limits.MAX_ROWS, "samples")
        check_limit(table.name, stop * len(table.names), limits.MAX_CELLS, "cells")
        check_limit(table.name, stop * len(batch.cells), limits.MAX_TEXT_CELLS, "cells beside X")
        whole.faults |= {start + index: fault for index, fault in batch.faults.items()}
        whole.numbers += batch.numbers
        whole.notes += batch.notes
        for column, cells in batch.cells.items():
            whole.cells.setdefault(column, []).extend(cells)
        if stop > len(X):
            X, filled = np.empty((2 * stop, width)), X[:start]
            X[:start] = filled
        X[start:stop] = batch.X
    if not whole:
        raise InputError(f"{table.name} has no samples. Export it again.")
    whole.X = X[: len(whole)]
    return whole


def _expected_rows(table: Table) -> int:
    characters = sum(len(str(cell)) + 1 for cell in table.head[-1].cells)
    return min(int(1.2 * table.grid.size / characters), limits.MAX_CELLS // len(table.names))


def _are_adjacent(ascending: Sequence[int]) -> bool:
    return bool(ascending) and ascending[-1] - ascending[0] + 1 == len(ascending)


def _find_run(table: Table, ascending: Sequence[int], other: Sequence[int]) -> Run | None:
    if not ((table.grid.large or table.grid.packs_arrays) and _are_adjacent(ascending)):
        return None
    fits = usual_width(table.head) == len(table.names) and not set(other) & set(ascending)
    return Run(ascending[0], ascending[-1] + 1, len(table.names)) if fits else None


def _body(table: Table, run: Run | None) -> Iterator[Row]:
    """The rows of samples, without remarks and repeats of the header."""
    first, previous = table.columns[0], 0
    for row in table.grid.rows(run):
        if row.number < table.head[0].number:
            continue
        opening = cell_text(row.cells[first]) if first < len(row.cells) else ""
        set_apart = 0 < previous < row.number - 1
        if opening == table.headers[first] or opening[:1] == "#" or set_apart:
            row = _unpack(row, run, table)
            if tuple(row.texts) == table.headers or _is_remark(table, row, opening, set_apart):
                continue
        previous = row.number
        yield row


def _is_remark(table: Table, row: Row, opening: str, set_apart: bool) -> bool:
    """A comment line, or a sentence that stands alone after an empty row."""
    if opening.startswith("# ") or (opening == "#" and table.grid.separator == " "):
        return len(row.cells) < len(table.names)
    is_sentence = len(opening.split()) >= 3 or ": " in opening
    return set_apart and is_sentence and len(table.columns) > 2 and sum(map(is_filled, row.cells)) == 1


def _unpack(row: Row, run: Run | None, table: Table) -> Row:
    if not (row.packed and run):
        return row
    cell = row.cells[run.start]
    inner = cell.split(table.grid.separator) if isinstance(cell, str) else np.asarray(cell).tolist()
    return Row(row.number, [*row.cells[: run.start], *inner, *row.cells[run.start + 1 :]])


def _convert(
    table: Table, rows: list[Row], numeric: list[int], other: Sequence[int], run: Run | None
) -> Batch:
    batch = Batch([row.number for row in rows])
    rows = _square(table, rows, batch.faults)
    X = _parse_at_once(table, rows, numeric) if table.grid.large and numeric else None
    if table.grid.packs_arrays and all(row.packed for row in rows):
        X = np.array([row.cells[numeric[0]] for row in rows])
    if X is None:
        rows = _square(table, [_unpack(row, run, table) for row in rows], batch.faults)
        X = np.array([parse_cells(_pick(row.cells, numeric), table.decimal) for row in rows])
        for bad in np.flatnonzero(np.isnan(X).any(axis=1)).tolist():
            column = numeric[int(np.isnan(X[bad]).argmax())]
            batch.faults.setdefault(bad, Fault(column, why_not_a_number(rows[bad].cells[column], table.keys)))
    for column in other:
        packed_column = column - (len(numeric) - 1) * (run is not None and column >= run.stop)
        batch.cells[column] = [row.cells[packed_column if row.packed else column] for row in rows]
    batch.X = X
    return batch


def _pick(cells: list[Cell], ascending: Sequence[int]) -> list[Cell]:
    if _are_adjacent(ascending):
        return cells[ascending[0] : ascending[-1] + 1]
    return [cells[column] for column in ascending]


def _square(table: Table, rows: list[Row], faults: dict[int, Fault]) -> list[Row]:
    """Give each split row the table's width, and record those that should have had it."""
    width = len(table.names)
    for index, row in enumerate(rows):
        if not row.packed and len(row.cells) != width:
            if problem := _why_ragged(table, row.cells):
                faults[index] = Fault(None, problem)
            rows[index] = Row(row.number, [*row.cells, *[""] * width][:width])
    return rows


def _parse_at_once(table: Table, rows: list[Row], numeric: list[int]) -> Floats | None:
    separator = (table.grid.separator or "").strip(" ") or "\n"
    picked = (cast(list[str], _pick(row.cells, numeric[:1] if row.packed else numeric)) for row in rows)
    runs = list(map(separator.join, picked))
    return parse_runs(runs, separator, len(numeric), table.decimal)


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
    return f"the table has {width} columns, but this {table.grid.row_word} has {len(cells)}. {cause}."
