"""A pandas DataFrame as a table and its rows. Every row is a sample."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from calfold.base.errors import InputError
from calfold.base.names import is_id_name, list_names
from calfold.read.cells.grid import Cell, Grid, Row, cell_text
from calfold.read.cells.keys import Keys
from calfold.read.cells.numbers import POINT
from calfold.read.tables.batch import Batch, Fault
from calfold.read.tables.pairing import NO_PARTNER, may_be_row_numbers, pair_rows, refuse_other_orders
from calfold.read.tables.table import Table

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Beside:
    """An argument such as y, with its rows in the order of X."""

    columns: dict[str, list[Cell]]
    notes: tuple[str, ...]  # on labels that found no partner
    unmatched: tuple[tuple[str, "pd.Index"], ...]  # by name: indexes that X had no labels to match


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


def in_order_of(X: Any, values: Any, name: str) -> Any:
    """Return an argument such as y or groups with its rows in the order of X, or refuse.

    Labelled rows are matched by label, and every row of X must find one. Anything else is returned as it is.
    """
    import pandas as pd

    if not isinstance(X, pd.DataFrame) or not isinstance(values, pd.Series | pd.DataFrame):
        return values
    pairing = pair_rows(X, len(X), pd.DataFrame(values), name)
    if pairing.lacking:
        raise InputError(
            f"{name} lacks these labels of X: {list_names(pairing.lacking)}. Add them, or drop those rows."
        )
    return values.iloc[pairing.rows]


def columns_beside(X: Any, rows: int, values: Any, name: str) -> Beside:
    """Return, as named columns in the order of X, an argument such as y with values for each of its rows.

    Columns without names take the argument's `name`: y, or y1, y2, … A row without a partner gets a gap.
    """
    import pandas as pd

    columns = {}
    notes = []
    by_position = []
    is_dictionary = isinstance(values, Mapping)  # each of its entries has labels of its own
    for key, given in values.items() if is_dictionary else [(name, values)]:
        label = f'{name}["{key}"]' if is_dictionary else name
        is_series = isinstance(given, pd.Series)
        table = _as_frame(given.rename(key) if is_dictionary and is_series else given, str(key))
        pairing = pair_rows(X, rows, table, label)
        for header, column in table.items():
            cells = _column_cells(column)
            columns[str(header)] = ["" if row == NO_PARTNER else cells[row] for row in pairing.rows]
        if pairing.lacking:
            notes.append(_note_on_labels(f"Labels of X that {label} lacks", pairing.lacking))
        if pairing.spare:
            notes.append(_note_on_labels(f"Labels of {label} that match no row of X", pairing.spare))
        if pairing.by_position and isinstance(given, pd.Series | pd.DataFrame):
            by_position.append((label, table.index))
    refuse_other_orders(by_position)
    return Beside(columns, tuple(notes), tuple(by_position))


def column_beside(X: Any, rows: int, values: Any, name: str) -> list[Cell]:
    """Return the cells of an argument that must be one column, in the order of X."""
    cells, *more = columns_beside(X, rows, values, name).columns.values()
    if more:
        raise InputError(f"{name} has several columns. Give one.")
    return cells


def _as_frame(values: Any, name: str) -> "pd.DataFrame":
    """Return the values as named columns. Any column of sample IDs among them becomes the index."""
    import pandas as pd

    table = pd.DataFrame([values] if np.isscalar(values) else values)
    id_columns = [header for header in table.columns if is_id_name(str(header))]
    if id_columns and table.shape[1] > 1:
        table = table.set_index(id_columns[0])
    if isinstance(table.columns, pd.RangeIndex):
        table.columns = [name] if table.shape[1] == 1 else [f"{name}{i + 1}" for i in table.columns]
    return table


def _note_on_labels(what: str, labels: Sequence[str]) -> str:
    return f"{what} ({len(labels)}): {list_names(labels, 100)}."


def index_cells(frame: "pd.DataFrame") -> list[Cell]:
    """Return the labels of the frame's rows, or none where they are whole numbers without a name.

    Those are what is left of another table's row numbers, and name no sample.
    """
    if may_be_row_numbers(frame.index):
        return []
    return _column_cells(frame.index.to_flat_index())


def _column_cells(column: "pd.Series | pd.Index") -> list[Cell]:
    """Return a column's cells, with "" for a missing value."""
    return ["" if gap else cell for cell, gap in zip(_as_cells(column), column.isna(), strict=True)]


def _as_cells(values: Iterable[object]) -> list[Cell]:
    return [value if isinstance(value, float) else str(value) for value in values]
