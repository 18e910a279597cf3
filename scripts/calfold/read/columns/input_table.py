"""Read one table of a study."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calfold.base.errors import InputError
from calfold.config.data import Data
from calfold.read.cells.keys import DATA, PREDICTION_FILE
from calfold.read.columns.chosen import PredictorColumns
from calfold.read.columns.predictors import listed_predictors
from calfold.read.columns.roles import StatedColumns, assign_roles, find_responses
from calfold.read.columns.rows import SampleRows, read_rows
from calfold.read.columns.turned import suggest_layout
from calfold.read.tables.opening import open_table
from calfold.read.tables.table import Table


@dataclass(frozen=True)
class InputTable:
    """One part of a dataset: the data, or the prediction file."""

    rows: SampleRows
    chosen: PredictorColumns
    responses: dict[str, int]  # the column of each that this table holds
    metadata: dict[str, tuple[str, ...]]  # by header: the other columns, as text
    span: slice  # its rows in the dataset

    def in_use(self, used: Sequence[bool]) -> list[int]:
        """Return the indices, within this table, of those rows of the dataset that are `used`."""
        return np.flatnonzero(used[self.span]).tolist()


def read_input_table(
    data: Data, reserved: Sequence[str], main: InputTable | None = None, table: Table | None = None
) -> InputTable:
    """Read the data or, given those as `main`, the prediction file. `table` stands in for the file.

    `reserved` names the split, fold and block columns, which never predict.
    """
    table = table or _open(data, reserved, main)
    _require_responses(table, data)
    may_lack_id = main is not None and not (data.id and table.has(data.id))
    stated = StatedColumns(
        id=None if may_lack_id else data.id,
        responses=list(data.responses),
        has_references=data.references is not None,
        reserved=reserved,
        groups=list(filter(None, (data.group, data.by))),
    )
    roles = assign_roles(table, stated, main.chosen.predictors if main else data, data.interpolate)
    chosen = roles.chosen
    as_text = [*roles.others, *roles.responses.values(), *chosen.categorical.values()]
    rows = read_rows(table, roles.id_column, chosen.numeric, as_text)
    start = 0 if main is None else len(main.rows)
    span = slice(start, start + len(rows))
    return InputTable(rows, chosen, roles.responses, rows.texts(roles.others), span)


def _open(data: Data, reserved: Sequence[str], main: InputTable | None) -> Table:
    listed = listed_predictors(data)
    wanted = [
        *data.responses,
        *listed,
        *data.covariates,
        *filter(None, (data.id, data.group, data.by)),
        *reserved,
    ]
    if main is None:
        return open_table(data, wanted, DATA, spectra=not listed)
    axis = main.chosen.predictors.first_block.axis or ()
    return open_table(data, wanted, PREDICTION_FILE, spectra=not listed, axis=axis)


def _require_responses(table: Table, data: Data) -> None:
    """Refuse a response that is absent, unless there is a table of references."""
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
