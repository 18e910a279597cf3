"""A pandas DataFrame as a table and its rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.base.names import distinct_names, is_id_name
from calfold.read.cells.grid import Cell, Grid, Row, Run, cell_text, take_head
from calfold.read.cells.keys import Keys
from calfold.read.cells.numbers import POINT, find_decimal, parse_cells, why_not_a_number
from calfold.read.cells.per_cent import find_mixed
from calfold.read.tables.batch import Batch, Fault
from calfold.read.tables.pairing import may_be_row_numbers
from calfold.read.tables.table import Table

if TYPE_CHECKING:
    import pandas as pd


_CELLS_AT_ONCE = 10_000


@dataclass(frozen=True, kw_only=True)
class FrameTable(Table):
    """A DataFrame as its file would be read: any labels of its rows come first, as columns."""

    frame: "pd.DataFrame"  # with those columns
    index_columns: range
    is_array: bool  # its own columns are only numbered, though y or the labels have headers

    @property
    def headerless(self) -> bool:
        """Tell whether the frame's own columns have no headers."""
        return self.is_array

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Return the headers, with "column 3" for the third of the frame's own columns if it has none."""
        numbered = enumerate(self.headers, start=1 - len(self.index_columns))
        return tuple(header or f"column {number}" for number, header in numbered)

    def declared_levels(self) -> list[str]:
        """Return the names of the columns whose type is pandas' `category`."""
        return [
            name for name, dtype in zip(self.names, self.frame.dtypes, strict=True) if dtype == "category"
        ]


def has_numbered_columns(frame: "pd.DataFrame") -> bool:
    """Tell whether the columns are 0, 1, 2, …, as in a DataFrame made from an array."""
    return list(frame.columns) == list(range(frame.shape[1]))


def frame_table(
    frame: "pd.DataFrame",
    headerless: bool,
    keys: Keys,
    beside: Mapping[str, list[Cell]] | None = None,
    notes: tuple[str, ...] = (),
) -> FrameTable:
    """Return a frame as a table. A column `beside` it replaces its own of that name, or else comes last."""
    if frame.empty:
        raise InputError("The DataFrame is empty. Give it a row for each sample.")
    headers = [""] * frame.shape[1] if headerless else list(map(cell_text, _as_cells(frame.columns)))
    labels = _index_columns(frame, [*headers, *(beside or ())])
    if labels or beside:
        frame, headers = _with_columns(frame, headers, labels, beside or {})
    grid = Grid(
        "the array" if headerless else "the DataFrame",
        partial(_rows, frame),
        first_column_is_id=bool(labels) and not any(map(is_id_name, headers)),
    )
    head = take_head(grid.rows(None))
    return FrameTable(
        grid,
        keys,
        tuple(headers),
        head,
        POINT,
        notes,
        frame=frame,
        index_columns=range(len(labels)),
        is_array=headerless,
    )


def frame_batches(table: FrameTable, numeric: Sequence[int], other: Sequence[int]) -> Iterator[Batch]:
    """Yield the frame as one batch: the `numeric` columns as X, and the `other` columns as cells."""
    frame = table.frame
    chosen = frame.iloc[:, list(numeric)]
    is_text = [dtype.kind not in "fiub" for dtype in chosen.dtypes]
    texts = {at: column_cells(chosen.iloc[:, at]) for at in np.flatnonzero(is_text).tolist()}
    X = _numbers(chosen, texts)
    not_finite = ~np.isfinite(X)
    faults = {}
    for row in np.flatnonzero(not_finite.any(axis=1)).tolist():
        column = numeric[not_finite[row].argmax()]
        [cell] = column_cells(frame.iloc[row : row + 1, column])
        faults[row] = Fault(column, why_not_a_number(cell, table.keys))
    for at, text in texts.items():
        for row, problem in find_mixed(text).items():
            faults.setdefault(row, Fault(numeric[at], problem))
    cells = {column: column_cells(frame.iloc[:, column]) for column in other}
    yield Batch(list(range(1, len(X) + 1)), X, cells, faults)


def _index_columns(frame: "pd.DataFrame", headers: Sequence[str]) -> dict[str, list[Cell]]:
    """Return the labels of the rows, and then each of their levels, by a header that is not in use.

    Whole numbers without a name are what is left of another table's row numbers, and name no sample.
    """
    index = frame.index
    if may_be_row_numbers(index):
        return {}
    parts = [index.to_flat_index()]
    if index.nlevels > 1:
        parts += map(index.get_level_values, range(index.nlevels))
    names = distinct_names(["index" if part.name is None else str(part.name) for part in parts], headers)
    return dict(zip(names, map(column_cells, parts), strict=True))


def _with_columns(
    frame: "pd.DataFrame",
    headers: list[str],
    before: Mapping[str, list[Cell]],
    beside: Mapping[str, list[Cell]],
) -> tuple["pd.DataFrame", list[str]]:
    """Return a frame with further columns, and all its headers. The caller's frame stays as it is."""
    import pandas as pd

    own = frame.reset_index(drop=True)
    after = {}
    for name, cells in beside.items():
        if name in headers:
            own.isetitem(headers.index(name), np.array(cells, dtype=object))
        else:
            after[name] = cells
    parts = [pd.DataFrame(before, dtype=object), own, pd.DataFrame(after, dtype=object)]
    whole = pd.concat([part for part in parts if not part.empty], axis="columns", ignore_index=True)
    return whole, [*before, *headers, *after]


def _rows(frame: "pd.DataFrame", run: Run | None) -> Iterator[Row]:
    """Yield each row as cells, with "" for a missing value."""
    step = max(8, _CELLS_AT_ONCE // frame.shape[1])
    for start in range(0, len(frame), step):
        part = frame.iloc[start : start + step]
        values = np.where(part.isna(), "", part.to_numpy(object))
        for number, row in enumerate(values.tolist(), start=start + 1):
            yield Row(number, _as_cells(row))


def _numbers(frame: "pd.DataFrame", texts: Mapping[int, list[Cell]]) -> Floats:
    """Return a frame's values, with NaN for any that is no number. `texts` are read as a file's cells."""
    if not texts:
        return frame.to_numpy(float, na_value=np.nan)
    X = np.empty(frame.shape)
    stored_as_numbers = [at for at in range(frame.shape[1]) if at not in texts]
    X[:, stored_as_numbers] = frame.iloc[:, stored_as_numbers].to_numpy(float, na_value=np.nan)
    for at, cells in texts.items():
        X[:, at] = parse_cells(cells, find_decimal(cells, POINT))
    return X


def column_cells(column: "pd.Series | pd.Index") -> list[Cell]:
    """Return a column's cells, with "" for a missing value."""
    return ["" if gap else cell for cell, gap in zip(_as_cells(column), column.isna(), strict=True)]


def _as_cells(values: Iterable[object]) -> list[Cell]:
    return [value if isinstance(value, float) else str(value) for value in values]
