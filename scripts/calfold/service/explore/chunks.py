"""Work through a large table of scans in parts, or with some of its rows, to spare memory."""

from collections.abc import Callable

import numpy as np

from calfold.base.arrays import Floats, Ints

CHUNK_ROWS = 500


def in_chunks(measure: Callable[[Floats], Floats], X: Floats, rows: Ints) -> Floats:
    """Return measure(X[rows]), without making a copy of all those rows."""
    starts = range(0, len(rows), CHUNK_ROWS)
    return np.concatenate([measure(X[rows[start : start + CHUNK_ROWS]]) for start in starts])


def evenly_spaced(rows: Ints, most: int) -> Ints:
    """Return up to `most` of the rows, spread evenly from the first to the last."""
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), most)).astype(np.intp)]
