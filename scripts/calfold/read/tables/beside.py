"""The arguments that stand beside X in Python, such as y and groups, with their rows in the order of X."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from calfold.base.errors import InputError
from calfold.base.names import is_id_name, list_names
from calfold.read.cells.grid import Cell, cell_text
from calfold.read.tables.data_frame import column_cells
from calfold.read.tables.pairing import NO_PARTNER, has_labels, pair_rows, refuse_other_orders

if TYPE_CHECKING:
    import pandas as pd

_MOST_LISTED = 100


@dataclass(frozen=True)
class Beside:
    """An argument such as y, with its rows in the order of X."""

    columns: dict[str, list[Cell]]
    is_named: bool  # the names of the columns are the caller's
    notes: tuple[str, ...]  # on labels that found no partner
    unmatched: tuple[tuple[str, "pd.Index"], ...]  # by name: indexes that X had no labels to match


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
    columns = {}
    notes = []
    unmatched = []
    for label, table, is_labelled in _as_frames(values, name):
        # An array's 0, 1, 2, … are no labels, whatever the index of X.
        pairing = pair_rows(X if is_labelled or has_labels(table.index) else None, rows, table, label)
        for header, column in table.items():
            key = cell_text(str(header))
            if key in columns:
                raise InputError(f'{name} has two columns named "{key}". Rename one.')
            cells = column_cells(column)
            columns[key] = ["" if row == NO_PARTNER else cells[row] for row in pairing.rows]
        if pairing.lacking:
            notes.append(_note_on_labels(f"Labels of X that {label} lacks", pairing.lacking))
        if pairing.spare:
            notes.append(_note_on_labels(f"Labels of {label} that match no row of X", pairing.spare))
        if pairing.by_position and is_labelled:
            unmatched.append((label, table.index))
    refuse_other_orders(unmatched)
    is_named = (
        isinstance(values, Mapping) or hasattr(values, "columns") or bool(getattr(values, "name", None))
    )
    return Beside(columns, is_named, tuple(notes), tuple(unmatched))


def one_column_beside(X: Any, rows: int, values: Any, name: str) -> Beside:
    """Return an argument such as `groups` in the order of X, and refuse several columns."""
    beside = columns_beside(X, rows, values, name)
    if len(beside.columns) > 1:
        raise InputError(f"{name} has several columns. Give one.")
    return beside


def _as_frames(values: Any, name: str) -> Iterator[tuple[str, "pd.DataFrame", bool]]:
    """Yield the values as frames, each with its name for messages and whether its index is the caller's.

    Each entry of a dictionary of columns has labels of its own. A dictionary of single values is a Series.
    """
    import pandas as pd

    if values is None or np.isscalar(values) or getattr(values, "ndim", 1) > 2:
        raise InputError(f"{name} must hold a value for each sample, as an array or a Series does.")
    if isinstance(values, Mapping) and all(map(np.isscalar, values.values())):
        values = pd.Series(values)
    if not isinstance(values, Mapping):
        yield name, _as_frame(values, name), isinstance(values, pd.Series | pd.DataFrame)
        return
    for key, column in values.items():
        for label, table, is_labelled in _as_frames(column, f'{name}["{key}"]'):
            yield label, table.set_axis([key] * table.shape[1], axis="columns"), is_labelled


def _as_frame(values: Any, name: str) -> "pd.DataFrame":
    """Return the values as named columns. Any column of sample IDs among them becomes the index."""
    import pandas as pd

    table = pd.DataFrame(values)
    id_columns = [header for header in table.columns if is_id_name(str(header))]
    if id_columns and table.shape[1] > 1:
        table = table.set_index(id_columns[0])
    if isinstance(table.columns, pd.RangeIndex):
        table.columns = [name] if table.shape[1] == 1 else [f"{name}{i + 1}" for i in table.columns]
    return table


def _note_on_labels(what: str, labels: Sequence[str]) -> str:
    return f"{what} ({len(labels)}): {list_names(labels, _MOST_LISTED)}."
