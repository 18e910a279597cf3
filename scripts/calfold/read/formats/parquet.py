"""Parquet tables."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calfold.base import limits
from calfold.read.cells.grid import check_limit
from calfold.read.formats.frame import Frame, as_cells

_UNNAMED_INDEX = "__index_level_"

_Column = tuple[str, NDArray[Any]]  # its name and its values


def read_parquet(path: Path) -> Frame:
    """Read a Parquet file as a frame. An index that pandas stored comes first, as in its text files."""
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        check_limit(path.name, file.metadata.num_rows * file.metadata.num_columns, limits.MAX_CELLS, "cells")
        table = file.read()
    columns = [
        (name, _values(column)) for name, column in zip(table.column_names, table.columns, strict=True)
    ]
    levels = (table.schema.pandas_metadata or {}).get("index_columns", [])
    index = [column for level in levels for column in _index_level(level, columns, table.num_rows)]
    columns = [(name, values) for name, values in columns if name not in levels]
    if len(index) == 1 and columns:
        [(id_header, ids)] = index
        return replace(_as_frame(columns), ids=ids.tolist(), id_header=id_header)
    return _as_frame(index + columns)


def _as_frame(columns: list[_Column]) -> Frame:
    return Frame(np.column_stack([values for _, values in columns]), headers=[name for name, _ in columns])


def _index_level(level: str | dict[str, Any], columns: list[_Column], n_rows: int) -> list[_Column]:
    """Return the column of one level of pandas' index, or none where it is only the row numbers from 0.

    Evenly spaced whole numbers have no column: the file's metadata give their range.
    """
    if isinstance(level, str):
        header = "" if level.startswith(_UNNAMED_INDEX) else level
        return [(header, values) for name, values in columns if name == level]
    labels = range(level["start"], level["stop"], level["step"])
    name = "" if level["name"] is None else str(level["name"])
    is_stale = len(labels) != n_rows  # the rows were filtered since, by another program
    if is_stale or (labels == range(n_rows) and not name) or name in dict(columns):
        return []
    return [(name, as_cells(np.array(labels)))]


def _values(column: Any) -> NDArray[Any]:
    """Return an Arrow column as floats or as text."""
    import pyarrow

    if pyarrow.types.is_floating(column.type):
        return as_cells(column.to_numpy())
    if pyarrow.types.is_integer(column.type):
        return as_cells(np.ma.array(column.fill_null(0).to_numpy(), mask=column.is_null().to_numpy()))
    return as_cells(np.fromiter(column.to_pylist(), object))
