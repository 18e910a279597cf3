"""Parquet tables."""

from pathlib import Path

import numpy as np

from calfold import limits
from calfold.read.formats.frame import Frame, as_cells
from calfold.read.grid import check_limit

_PANDAS_INDEX = "__index_level_0__"


def read_parquet(path: Path) -> Frame:
    from arro3.core import DataType
    from arro3.io import read_parquet

    batches = read_parquet(path)
    names = batches.schema.names
    blocks, cells = [np.empty((0, len(names)))], 0
    for batch in batches:
        cells += batch.num_rows * len(names)
        check_limit(path.name, cells, limits.MAX_CELLS, "cells")
        columns = []
        for column in batch.columns:
            if DataType.is_floating(column.type) and not column.null_count:
                columns.append(as_cells(column.to_numpy()))
            else:
                found = column.to_pylist()
                exact = all(
                    cell is None or (type(cell) in (int, float) and not abs(cell) >= 2**53) for cell in found
                )
                columns.append(np.array(found, float) if exact else as_cells(np.fromiter(found, object)))
        blocks.append(np.column_stack(columns))
    values = np.concatenate(blocks)
    if names[-1] == _PANDAS_INDEX:
        return Frame(values[:, :-1], names[:-1], values[:, -1].tolist())
    return Frame(values, names)
