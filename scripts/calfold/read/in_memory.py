"""Turn arrays and DataFrames into a dataset, as a file would be."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from calfold.base.errors import InputError
from calfold.base.names import list_names
from calfold.config.data import Data
from calfold.read.assembly import assemble_dataset
from calfold.read.cells.grid import Cell, cell_text
from calfold.read.cells.keys import DATA
from calfold.read.cells.wavelengths import find_bands
from calfold.read.columns.ids import find_id, sample_ids
from calfold.read.columns.input_table import InputTable, find_columns, find_responses
from calfold.read.columns.predictors import choose_predictors, listed_predictors
from calfold.read.columns.rows import SampleRows
from calfold.read.dataset import Dataset, Predictors
from calfold.read.tables.data_frame import frame_batches, frame_table, has_numbered_columns, index_cells
from calfold.read.tables.table import Table


def as_frame(X: Any) -> pd.DataFrame:
    """Return an array or a DataFrame, (samples, predictors), as a DataFrame."""
    if not isinstance(X, pd.DataFrame) and np.ndim(X) != 2:
        raise InputError(f"X has shape {np.shape(X)}. Give one row per sample and one column per predictor.")
    return pd.DataFrame(X)


def predictors_of(frame: pd.DataFrame) -> Predictors:
    """Describe the predictors of a frame, and refuse one that has other columns too."""
    data = Data.model_construct(path=Path("arrays"), responses={})
    dataset = dataset_from_frame(frame, data, kept=(), references={}, labels={})
    if dataset.metadata:
        raise InputError(f"X must hold predictors alone, but has {list_names(list(dataset.metadata))} too.")
    return dataset.predictors


def dataset_from_frame(
    frame: pd.DataFrame,
    data: Data,
    kept: Sequence[str],
    references: dict[str, list[Cell]],
    labels: dict[str, list[Cell]],
) -> Dataset:
    """Return the dataset of a frame, and of the `references` and `labels` that were given beside it.

    `kept` names the study's columns of labels. The frame holds those that are not among `labels`.
    """
    table = frame_table(frame, has_numbered_columns(frame), DATA)
    factors = {table.find(name, "data.predictors") for name in listed_predictors(data)}
    own_responses = set(find_responses(table, references, has_references=False).values())
    grouping = find_columns(table, [name for name in kept if name not in labels], "column")
    taken = own_responses | (grouping - factors)
    id_column = None if table.headerless else find_id(table, data.id, taken | factors)
    if id_column is not None:
        taken.add(id_column)
    if not (table.headerless or data.predictors or find_bands(table.headers, taken, table.decimal)):
        data = _with_free_columns_as_factors(data, frame, table, taken)
    chosen = choose_predictors(table, data, taken)
    not_metadata = {*chosen.columns, *chosen.spectral, *own_responses} - grouping
    others = [column for column in table.columns if column not in not_metadata]

    [body] = frame_batches(frame, chosen.numeric, [*others, *chosen.categorical.values()])
    body.X = np.array(body.X, order="C")  # a copy, as the caller may go on to change the frame
    id_cells = index_cells(frame) if id_column is None else body.cells[id_column]
    ids = sample_ids(id_cells) if id_cells else ("",) * len(body)
    unused = [table.names[column] for column in others if column not in taken | factors]
    notes = (f"Not predictors: {list_names(unused)}.",) if unused else ()

    # y stands to the right of X, as it might in a file.
    responses = {}
    for column, name in enumerate(references, start=frame.shape[1]):
        responses[name] = column
        body.cells[column] = references[name]
    rows = SampleRows(replace(table, headers=(*table.headers, *references)), body, id_column, ids, notes)
    metadata = rows.texts(others)
    for name, cells in labels.items():
        metadata[name] = tuple(map(cell_text, cells))
    part = InputTable(rows, chosen, responses, metadata, slice(0, len(body)))
    return assemble_dataset(data, [part], kept)


def _with_free_columns_as_factors(
    data: Data, frame: pd.DataFrame, table: Table, taken: Collection[int]
) -> Data:
    """List every column without a role as a predictor, and as categorical unless its type is numeric."""
    free = {table.names[column]: column for column in table.columns if column not in taken}
    text = [name for name, column in free.items() if frame.dtypes.iloc[column].kind not in "fiub"]
    return data.model_copy(update={"predictors": tuple(free), "categorical": tuple(text)})
