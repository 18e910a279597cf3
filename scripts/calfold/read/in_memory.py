"""Make one table of an array or a DataFrame and the y and groups beside it, as a file would hold them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from calfold.base.errors import InputError
from calfold.base.names import distinct_names, list_names, name_key
from calfold.config.data import Data, WavelengthChoice
from calfold.read.cells.grid import Cell, cell_text
from calfold.read.cells.keys import DATA
from calfold.read.cells.wavelengths import find_bands
from calfold.read.columns.roles import StatedColumns, assign_roles
from calfold.read.dataset import Predictors
from calfold.read.tables.beside import columns_beside, one_column_beside
from calfold.read.tables.data_frame import FrameTable, column_cells, frame_table, has_numbered_columns
from calfold.read.tables.pairing import refuse_other_orders


@dataclass(frozen=True)
class GivenTable:
    """X, y and groups as one table, with the headers that y and groups have in it."""

    table: FrameTable
    responses: list[str]
    group: str | None
    fold: str | None


def as_frame(X: Any) -> pd.DataFrame:
    """Return an array or a DataFrame, (samples, predictors), as a DataFrame."""
    if not isinstance(X, pd.DataFrame) and np.ndim(X) != 2:
        raise InputError(f"X has shape {np.shape(X)}. Give one row per sample and one column per predictor.")
    return pd.DataFrame(X)


def table_of(X: Any, y: Any, groups: Any, folds: Any = None) -> GivenTable:
    """Set y, and any groups and folds, beside X row by row. A column that X holds already keeps its place."""
    frame = as_frame(X)
    is_array = has_numbered_columns(frame)
    headers = [] if is_array else list(map(str, frame.columns))
    references = columns_beside(X, len(frame), y, "y")
    notes = list(references.notes)
    beside = {}
    for name, cells in references.columns.items():
        header = _own_header(frame, headers, name, cells)
        if header is None and name in headers:
            if references.is_named:
                notes.append(f'The column "{name}" of X differs from y, and was not used.')
            else:
                [header] = distinct_names([name], headers, "response ")
        beside[header or name] = cells
    responses = list(beside)

    def add_labels(given: Any, argument: str, header: str) -> str | None:
        if given is None:
            return None
        labels = one_column_beside(X, len(frame), given, argument)
        refuse_other_orders([*references.unmatched, *labels.unmatched])
        [(name, cells)] = labels.columns.items()
        [unused] = distinct_names([header], [*headers, *responses], "given ")
        column = _own_header(frame, headers, name, cells) or unused
        beside.setdefault(column, cells)
        return column

    group = add_labels(groups, "groups", "group")
    fold = add_labels(folds, "folds", "fold")
    return GivenTable(frame_table(frame, is_array, DATA, beside, tuple(notes)), responses, group, fold)


def every_column(frame: pd.DataFrame) -> tuple[str, ...] | WavelengthChoice | None:
    """Return the data.predictors under which each column predicts. Wavelengths need none."""
    table = frame_table(frame, has_numbered_columns(frame), DATA)
    if table.headerless:
        return WavelengthChoice.model_validate({"from": 1})
    if find_bands(table.headers, table.index_columns):
        return None
    return table.names[len(table.index_columns) :]


def predictors_of(frame: pd.DataFrame) -> Predictors:
    """Describe the predictors of a frame, and refuse one that has other columns too."""
    table = frame_table(frame, has_numbered_columns(frame), DATA)
    data = Data.model_construct(responses={}, predictors=every_column(frame))
    chosen = assign_roles(table, StatedColumns(), data).chosen
    used = {*chosen.columns, *table.index_columns}
    if others := [table.names[column] for column in table.columns if column not in used]:
        raise InputError(f"X must hold predictors alone, but has {list_names(others)} too.")
    return chosen.predictors


def _own_header(frame: pd.DataFrame, headers: Sequence[str], name: str, cells: Sequence[Cell]) -> str | None:
    """Return the header under which the frame holds these very cells, if it is that name in any case."""
    for at, header in enumerate(headers):
        if name_key(header) == name_key(name):
            own = column_cells(frame.iloc[:, at])
            if list(map(cell_text, own)) == list(map(cell_text, cells)):
                return header
    return None
