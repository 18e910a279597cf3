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
    """Tell whether the columns are 0, 1, 2, …, as in a DataFrame made from an array."""
    return list(frame.columns) == list(range(frame.shape[1]))


def frame_table(frame: "pd.DataFrame", headerless: bool, keys: Keys) -> Table:
    """Return a table with the frame's headers and first rows. `frame_batches` gives all of its rows."""
    if frame.empty:
        raise InputError("The DataFrame is empty. Give it a row for each sample.")
    first_rows = frame.head(8).to_numpy(object)
    head = [Row(number, _as_cells(row)) for number, row in enumerate(first_rows, start=1)]
    headers = tuple("" if headerless else cell_text(name) for name in _as_cells(frame.columns))
    return Table(Grid("the DataFrame", lambda run: iter(head)), keys, headers, head, POINT)


def frame_batches(frame: "pd.DataFrame", numeric: Sequence[int], other: Sequence[int]) -> Iterator[Batch]:
    """Yield the frame as one batch: the `numeric` columns as X, and the `other` columns as cells."""
    import pandas as pd

    chosen = frame.iloc[:, list(numeric)]
    if len(chosen.select_dtypes(exclude="number").columns):
        chosen = chosen.apply(pd.to_numeric, errors="coerce")
    X = chosen.to_numpy(float, na_value=np.nan)
    not_finite = ~np.isfinite(X)
    faults = {}
    for row in np.flatnonzero(not_finite.any(axis=1)).tolist():
        faults[row] = Fault(numeric[not_finite[row].argmax()], "this is not a finite number.")
    cells = {column: _column_cells(frame.iloc[:, column]) for column in other}
    yield Batch(list(range(1, len(X) + 1)), X, cells, faults)


def columns_beside(X: Any, rows: int, values: Any, name: str) -> dict[str, list[Cell]]:
    """Return, as named columns, an argument such as y that has one or more values for each row of X.

    Columns without names take the argument's `name`: y, or y1, y2, …
    """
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
    """Return the cells of an argument such as `groups` that must have one value for each row of X."""
    cells, *more = columns_beside(X, rows, values, name).values()
    if more:
        raise InputError(f"{name} has several columns. Give one.")
    return cells


def index_cells(frame: "pd.DataFrame") -> list[Cell]:
    """Return the labels of the frame's rows, or none where they are whole numbers.

    Those are what is left of another table's row numbers, and name no sample.
    """
    if frame.index.dtype.kind in "iu":
        return []
    return _column_cells(frame.index.to_flat_index())


def _column_cells(column: "pd.Series | pd.Index") -> list[Cell]:
    """Return a column's cells, with "" for a missing value."""
    return ["" if gap else cell for cell, gap in zip(_as_cells(column), column.isna(), strict=True)]


def _as_cells(values: Iterable[object]) -> list[Cell]:
    return [value if isinstance(value, float) else str(value) for value in values]
