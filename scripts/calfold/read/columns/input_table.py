"""Read one table of a study, and give each of its columns a role."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from calfold.base.errors import InputError
from calfold.config.data import Data
from calfold.read.cells.keys import DATA, PREDICTION_FILE
from calfold.read.columns.ids import find_id
from calfold.read.columns.matching import match_predictors
from calfold.read.columns.predictors import PredictorColumns, choose_predictors, listed_predictors
from calfold.read.columns.rows import SampleRows, read_rows
from calfold.read.columns.turned import suggest_layout
from calfold.read.tables.opening import open_table
from calfold.read.tables.table import Table


@dataclass(frozen=True)
class InputTable:
    """One part of a dataset: the data file, the prediction file, or a DataFrame."""

    rows: SampleRows
    chosen: PredictorColumns
    responses: dict[str, int]  # the column of each that this table holds
    metadata: dict[str, tuple[str, ...]]  # by header: the other columns, as text
    span: slice  # its rows in the dataset

    def in_use(self, used: Sequence[bool]) -> list[int]:
        """Return the indices, within this table, of those rows of the dataset that are `used`."""
        return np.flatnonzero(used[self.span]).tolist()


def read_input_table(data: Data, reserved: Sequence[str], main: InputTable | None = None) -> InputTable:
    """Read the data file or, given that as `main`, the prediction file.

    `reserved` names the split, fold and block columns, which never predict.
    """
    table = _open(data, reserved, main)
    responses = _require_responses(table, data)
    taken = set(responses.values()) | find_columns(table, reserved, "column")
    grouping = find_columns(table, filter(None, (data.group, data.by)), "column")
    factors = find_columns(table, listed_predictors(data), "data.predictors")

    stated_id = data.id
    if main is not None and not (data.id and table.has(data.id)):  # a prediction file need not have it
        stated_id = None
    id_column = find_id(table, stated_id, taken | factors)
    if id_column in responses.values():
        raise InputError(f'{table.name}: "{data.id}" is both the ID and a response. Correct data.id.')
    if id_column is not None:
        taken.add(id_column)
    taken |= grouping - factors  # a factor may group the rows too

    if main is None:
        chosen = choose_predictors(table, data, taken)
    else:
        chosen = match_predictors(table, main.chosen.predictors, taken, data.interpolate)
    not_metadata = {*chosen.columns, *chosen.spectral, *responses.values()} - grouping
    others = [column for column in table.columns if column not in not_metadata]
    as_text = [*others, *responses.values(), *chosen.categorical.values()]
    rows = read_rows(table, id_column, chosen.numeric, as_text)
    start = 0 if main is None else len(main.rows)
    return InputTable(rows, chosen, responses, rows.texts(others), slice(start, start + len(rows)))


def find_columns(table: Table, names: Iterable[str], what: str) -> set[int]:
    """Return the columns of those names that the table has. `what` says who asks, for a message."""
    return {table.find(name, what) for name in names if table.has(name)}


def find_responses(table: Table, names: Iterable[str], has_references: bool) -> dict[str, int]:
    """Return the column of each response that the table holds.

    Where there is a table of references, a name such as "column 3" counts in that one.
    """
    found = {name: table.find(name, "data.responses") for name in names if table.has(name)}
    if has_references:
        return {name: column for name, column in found.items() if table.headers[column]}
    return found


def _open(data: Data, reserved: Sequence[str], main: InputTable | None) -> Table:
    listed = listed_predictors(data)
    wanted = [*data.responses, *listed, *filter(None, (data.id, data.group, data.by)), *reserved]
    if main is None:
        return open_table(data, wanted, DATA, spectra=not listed)
    axis = main.chosen.predictors.axis or ()
    return open_table(data, wanted, PREDICTION_FILE, spectra=not listed, axis=axis)


def _require_responses(table: Table, data: Data) -> dict[str, int]:
    """Find the responses' columns. Refuse one that is absent, unless there is a table of references."""
    responses = find_responses(table, data.responses, data.references is not None)
    absent = [name for name in data.responses if name not in responses]
    if absent and data.references is None:
        try:
            table.find(absent[0], "data.responses")
        except InputError as error:
            elsewhere = " If it is in another file or sheet, name that under data.references."
            raise InputError(f"{error}{elsewhere}{suggest_layout(table)}") from None
    if len(set(responses.values())) < len(responses):
        raise InputError(f"{table.name}: two names under data.responses mean one column. Remove one.")
    return responses
