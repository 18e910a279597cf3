from types import SimpleNamespace

import numpy as np
import pytest

from calfold.config.source import Source
from calfold.read.cells.keys import DATA
from calfold.read.tables.opening import open_table


@pytest.fixture
def scans():
    def scans(path, axis=(), **keys):
        """Read a folder or an instrument file as its IDs, axis, unit, values and notes."""
        table = open_table(Source(path=path, **keys), (), DATA, True, axis)
        start = table.headers.index("file") + 1
        _, *rows = (row.cells for row in table.grid.rows(None))
        return SimpleNamespace(
            ids=[row[0] for row in rows],
            axis=np.array([float(header.split()[0]) for header in table.headers[start:]]),
            unit=table.headers[-1].partition(" ")[2],
            X=np.array([row[start:] for row in rows]),
            notes=" ".join(table.notes),
        )

    return scans
