"""Standards in DataFrames whose rows are labelled by whole numbers alone."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from calfold.base.errors import InputError
from calfold.read.scans import Scans
from calfold.read.tables.data_frame import FrameTable
from calfold.read.tables.pairing import has_labels

if TYPE_CHECKING:
    import pandas as pd


def with_numbers_as_ids(scans: Scans, other: Scans) -> Scans:
    """Take a DataFrame's index of whole numbers as its IDs, if it has none and the other table has labels.

    Elsewhere such numbers may be left over from another table. Here they alone tell which rows are a pair.
    """
    index = _number_labels(scans)
    if index is None:
        return scans
    if other.has_id.any() or _number_labels(other) is not None:
        return replace(scans, samples=tuple(map(str, index)), has_id=np.ones(len(index), dtype=bool))
    if isinstance(other.table, FrameTable) and sorted(index) == list(range(len(other.X))):
        raise InputError(
            "The two DataFrames of standards have different indexes, and one is only the row numbers "
            "0, 1, 2, … Give both the same labels or, to pair them by position, reset both indexes."
        )
    return scans


def _number_labels(scans: Scans) -> "pd.Index | None":
    """Return the index of a DataFrame that has no IDs, unless that only counts its rows."""
    if isinstance(scans.table, FrameTable) and not scans.has_id.any() and has_labels(scans.table.frame.index):
        return scans.table.frame.index
    return None
