"""Stream a table's body as numbers and text, a few megabytes at a time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from calfold.base import limits
from calfold.base.errors import InputError
from calfold.base.names import shorten
from calfold.read.cells.grid import Cell, Row, Run, cell_text, check_limit, is_filled
from calfold.read.tables.batch import Batch
from calfold.read.tables.data_frame import FrameTable, frame_batches
from calfold.read.tables.parsing import find_run, parse_rows, unpack
from calfold.read.tables.table import Table

_BATCH_CELLS = 250_000
_BATCH_ROWS = 5_000


def read_batches(table: Table, numeric: Sequence[int], other: Sequence[int]) -> Iterator[Batch]:
    """Yield the table's rows in batches, summary rows included.

    X holds the `numeric` columns, in that order. The `other` columns keep their cells.
    """
    if isinstance(table, FrameTable):
        return frame_batches(table, numeric, other)
    return _file_batches(table, numeric, other)


def join_batches(table: Table, batches: Iterable[Batch], width: int) -> Batch:
    """Return all rows as one batch, whose X has `width` columns."""
    whole = Batch()
    X = np.empty((_expected_rows(table), width))  # pages that stay untouched cost nothing
    for batch in batches:
        start = len(whole)
        stop = start + len(batch)
        check_limit(table.name, stop, limits.MAX_ROWS, "samples")
        check_limit(table.name, stop * len(table.names), limits.MAX_CELLS, "cells")
        check_limit(table.name, stop * len(batch.cells), limits.MAX_TEXT_CELLS, "cells beside X")
        whole.faults |= {start + index: fault for index, fault in batch.faults.items()}
        whole.row_numbers += batch.row_numbers
        whole.notes += batch.notes
        for column, cells in batch.cells.items():
            whole.cells.setdefault(column, []).extend(cells)
        if stop > len(X):
            larger = np.empty((2 * stop, width))
            larger[:start] = X[:start]
            X = larger
        X[start:stop] = batch.X
    if not whole:
        raise InputError(f"{table.name} has no samples. Export it again.")
    whole.X = X[: len(whole)]
    return whole


def _expected_rows(table: Table) -> int:
    """Estimate a text file's count of rows, generously, from its size and the length of one row."""
    characters = sum(len(str(cell)) + 1 for cell in table.head[-1].cells)
    return min(int(1.2 * table.grid.size / characters), limits.MAX_CELLS // len(table.names))


def _file_batches(table: Table, numeric: Sequence[int], other: Sequence[int]) -> Iterator[Batch]:
    """Yield the body of a file's table in batches."""
    ascending = sorted(numeric)
    order = None if ascending == list(numeric) else np.searchsorted(ascending, numeric)
    run = find_run(table, ascending, other)
    size = min(max(1, _BATCH_CELLS // len(table.names)), _BATCH_ROWS)
    empty = [column for column, name in enumerate(table.names) if not name]  # so far
    body = _body_rows(table, run)
    while rows := list(islice(body, size)):
        batch = parse_rows(table, rows, ascending, [*other, *empty], run)
        if order is not None:
            batch.X = batch.X[:, order]
        still_empty = []
        for column in empty:
            note = _note_on_late_cell(table, batch.row_numbers, batch.cells.pop(column))
            if note:
                batch.notes += (note,)
            else:
                still_empty.append(column)
        empty = still_empty
        yield batch


def _note_on_late_cell(table: Table, row_numbers: Sequence[int], cells: Sequence[Cell]) -> str:
    """Name the first filled cell of a column that looked empty in the first rows, or return ""."""
    for number, cell in zip(row_numbers, cells, strict=True):
        if is_filled(cell):
            text = shorten(cell_text(cell))
            return f'{table.place(number)}: "{text}" stands in a column without a header, which was left out.'
    return ""


def _body_rows(table: Table, run: Run | None) -> Iterator[Row]:
    """Yield the rows under the header, without remarks and repeats of the header."""
    first_column = table.columns[0]
    previous_number = 0
    for row in table.grid.rows(run):
        if row.number < table.head[0].number:
            continue
        opening = cell_text(row.cells[first_column]) if first_column < len(row.cells) else ""
        after_empty_row = 0 < previous_number < row.number - 1
        if opening == table.headers[first_column] or opening.startswith("#") or after_empty_row:
            row = unpack(row, run, table)
            repeats_header = not table.headerless and tuple(row.texts) == table.headers
            if repeats_header or _is_remark(table, row, opening, after_empty_row):
                continue
        previous_number = row.number
        yield row


def _is_remark(table: Table, row: Row, opening: str, after_empty_row: bool) -> bool:
    """Tell whether a row is a comment line, or a sentence that stands alone after an empty row."""
    if opening.startswith("# ") or (opening == "#" and table.grid.separator == " "):
        return len(row.cells) < len(table.names)
    is_sentence = len(opening.split()) >= 3 or ": " in opening
    return after_empty_row and is_sentence and len(table.columns) > 2 and sum(map(is_filled, row.cells)) == 1
