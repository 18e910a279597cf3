"""Parquet tables."""

from pathlib import Path

import numpy as np

from calfold.base import limits
from calfold.read.cells.grid import check_limit
from calfold.read.formats.frame import Frame, as_cells

_PANDAS_INDEX = "__index_level_0__"


def read_parquet(path: Path) -> Frame:
    """Read a Parquet file as a frame. An unnamed index that pandas stored becomes the IDs."""
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        check_limit(path.name, file.metadata.num_rows * file.metadata.num_columns, limits.MAX_CELLS, "cells")
        table = file.read()
    columns = []
    for column in table.columns:
        if pyarrow.types.is_floating(column.type):
            values = column.to_numpy()
        elif pyarrow.types.is_integer(column.type):
            values = np.ma.array(column.fill_null(0).to_numpy(), mask=column.is_null().to_numpy())
        else:
            values = np.fromiter(column.to_pylist(), object)
        columns.append(as_cells(values))
    values = np.column_stack(columns)
    names = table.column_names
    if names[-1] == _PANDAS_INDEX:
        return Frame(values[:, :-1], headers=names[:-1], ids=values[:, -1].tolist())
    return Frame(values, headers=names)
