"""A pandas DataFrame as a table and its rows. Every row is a sample."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from calfold.base.errors import InputError
from calfold.read.cells.grid import Cell, Grid, Row, cell_text
from calfold.read.cells.keys import Keys
from calfold.read.cells.numbers import POINT
from calfold.read.tables.batch import Batch, Fault
from calfold.read.tables.table import Table

if TYPE_CHECKING:
    import pandas as pd


def has_numbered_columns(frame: "pd.DataFrame") -> bool:
    """As a DataFrame made from an array has."""
    return list(frame.columns) == list(range(frame.shape[1]))


def frame_table(frame: "pd.DataFrame", headerless: bool, keys: Keys) -> Table:
    if frame.empty:
        raise InputError("The DataFrame is empty. Give it a row for each sample.")
    head = [Row(number, _cells(row)) for number, row in enumerate(frame.head(8).to_numpy(object), start=1)]
    headers = tuple("" if headerless else cell_text(name) for name in _cells(frame.columns))
    return Table(Grid("the DataFrame", lambda run: iter(head)), keys, headers, head, POINT)


def frame_batches(frame: "pd.DataFrame", numeric: Sequence[int], other: Sequence[int]) -> Iterator[Batch]:
    import pandas as pd

    chosen = frame.iloc[:, list(numeric)]
    if len(chosen.select_dtypes(exclude="number").columns):
        chosen = chosen.apply(pd.to_numeric, errors="coerce")
    X = chosen.to_numpy(float, na_value=np.nan)
    bad = ~np.isfinite(X)
    faults = {
        row: Fault(numeric[bad[row].argmax()], "this is not a finite number.")
        for row in np.flatnonzero(bad.any(axis=1)).tolist()
    }
    yield Batch(list(range(1, len(X) + 1)), X, {c: _column_cells(frame.iloc[:, c]) for c in other}, faults)


def columns_beside(X: Any, rows: int, values: Any, name: str) -> dict[str, list[Cell]]:
    """An argument with one or more values for each row of X. Columns without names take its `name`."""
    import pandas as pd

    table = pd.DataFrame([values] if np.isscalar(values) else values)
    if len(table) != rows:
        raise InputError(f"{name} has {len(table)} rows, but there are {rows} samples. Give one for each.")
    # Rows go by position, so labelled rows in another order are a mistake.
    labelled = isinstance(X, pd.DataFrame) and isinstance(values, pd.Series | pd.DataFrame)
    if labelled and not table.index.equals(X.index) and table.index.isin(X.index).all():
        raise InputError(f"{name} and X have different indexes. Align them, as with {name}.loc[X.index].")
    if isinstance(table.columns, pd.RangeIndex):
        table.columns = [name] if table.shape[1] == 1 else [f"{name}{i + 1}" for i in table.columns]
    return {str(header): _column_cells(column) for header, column in table.items()}


def column_beside(X: Any, rows: int, values: Any, name: str) -> list[Cell]:
    cells, *more = columns_beside(X, rows, values, name).values()
    if more:
        raise InputError(f"{name} has several columns. Give one.")
    return cells


def index_cells(frame: "pd.DataFrame") -> list[Cell]:
    """Empty for an index of whole numbers, which is what is left of another table's row numbers."""
    return [] if frame.index.dtype.kind in "iu" else _column_cells(frame.index.to_flat_index())


def _column_cells(column: "pd.Series | pd.Index") -> list[Cell]:
    return ["" if gap else cell for cell, gap in zip(_cells(column), column.isna(), strict=True)]


def _cells(values: Iterable[object]) -> list[Cell]:
    return [value if isinstance(value, float) else str(value) for value in values]
