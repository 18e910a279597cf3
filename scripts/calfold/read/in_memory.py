"""Turn arrays and DataFrames into a dataset, as a file would be."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from calfold.base.errors import InputError
from calfold.base.names import list_names
from calfold.config.data import Data
from calfold.read.cells.grid import Cell, cell_text
from calfold.read.cells.keys import DATA
from calfold.read.cells.wavelengths import find_bands
from calfold.read.columns.ids import find_id, sample_ids
from calfold.read.columns.predictors import choose_predictors
from calfold.read.columns.rows import SampleRows
from calfold.read.dataset import Dataset, Predictors
from calfold.read.study_data import InputTable, find_responses, join_parts
from calfold.read.tables.data_frame import (
    frame_batches,
    frame_table,
    has_numbered_columns,
    index_cells,
)


def predictors_of(frame: pd.DataFrame) -> Predictors:
    """Of a frame in which every column is a predictor."""
    dataset = dataset_from_frame(frame, Data.model_construct(path=Path("arrays"), responses={}), (), {}, {})
    if dataset.metadata:
        raise InputError(f"X must hold predictors alone, but has {list_names(list(dataset.metadata))} too.")
    return dataset.predictors


def as_frame(X: Any) -> pd.DataFrame:
    if not isinstance(X, pd.DataFrame) and np.ndim(X) != 2:
        raise InputError(f"X has shape {np.shape(X)}. Give one row per sample and one column per predictor.")
    return pd.DataFrame(X)


def dataset_from_frame(
    frame: pd.DataFrame,
    data: Data,
    kept: Sequence[str],
    references: dict[str, list[Cell]],
    labels: dict[str, list[Cell]],
) -> Dataset:
    """`kept` names the study's columns of labels. X holds those that are not among `labels`."""
    table = frame_table(frame, has_numbered_columns(frame), DATA)
    named = data.predictors if isinstance(data.predictors, tuple) else ()
    factors = {table.find(name, "data.predictors") for name in named}
    in_X = set(find_responses(table, references, False).values())
    grouping = {table.find(name, "column") for name in kept if table.has(name) and name not in labels}
    taken = in_X | (grouping - factors)
    id_column = None if table.headerless else find_id(table, data.id, taken | factors)
    taken |= set() if id_column is None else {id_column}
    if not (table.headerless or data.predictors or find_bands(table.headers, taken, table.decimal)):
        free = {table.names[column]: column for column in table.columns if column not in taken}
        text = [name for name, column in free.items() if frame.dtypes.iloc[column].kind not in "fiub"]
        data = data.model_copy(update={"predictors": tuple(free), "categorical": tuple(text)})
    choice = choose_predictors(table, data, taken)
    others = sorted(set(table.columns).difference(choice.columns, choice.spectral, in_X) | grouping)
    [body] = frame_batches(frame, choice.numeric, [*others, *choice.categorical.values()])
    body.X = np.array(body.X, order="C")  # the caller may go on to change the frame
    ids = sample_ids(index_cells(frame) if id_column is None else body.cells[id_column]) or ("",) * len(body)
    unused = [table.names[column] for column in others if column not in taken | factors]
    notes = (f"Not predictors: {list_names(unused)}.",) if unused else ()

    # y stands to the right of X, as it might in a file.
    responses = {name: column for column, name in enumerate(references, start=frame.shape[1])}
    body.cells |= {column: references[name] for name, column in responses.items()}
    rows = SampleRows(replace(table, headers=(*table.headers, *references)), body, id_column, ids, notes)
    metadata = rows.texts(others) | {name: tuple(map(cell_text, cells)) for name, cells in labels.items()}
    return join_parts(data, [InputTable(rows, choice, responses, metadata, slice(0, len(body)))], kept)
