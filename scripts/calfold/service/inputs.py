"""Open the samples that a model in service is given: a path, a DataFrame or an array."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from calfold.base.arrays import Floats
from calfold.read.new_samples import OpenedSamples, open_samples
from calfold.read.options import ReadOptions
from calfold.read.scans import Scans, read_scans
from calfold.read.tables.beside import one_column_beside
from calfold.service.model import StoredModel

if TYPE_CHECKING:
    import pandas as pd


def as_path_or_frame(data: Any, model: StoredModel | None) -> "Path | pd.DataFrame":
    """Return the data as the readers take them. An array gets the model's headers, if there is a model."""
    if isinstance(data, str | Path):
        return Path(data)
    import pandas as pd

    if isinstance(data, pd.DataFrame):
        return data
    if model is None:
        return pd.DataFrame(np.atleast_2d(data))
    return model.with_headers(data)


def open_data(
    data: Any,
    model: StoredModel | None,
    options: ReadOptions,
    other_columns: Sequence[str] = (),
    own_axis: bool = False,
) -> OpenedSamples:
    """Open the data, expecting the model's predictors and the `other_columns`, such as a date.

    With `own_axis`, the spectra may have other wavelengths than the model's.
    """
    expected = model.calibration.takes if model else None
    return open_samples(as_path_or_frame(data, model), expected, options, other_columns, own_axis)


def read_with_references(
    data: Any,
    model: StoredModel,
    options: ReadOptions,
    reference: Any,
    missing: Sequence[str],
    other_columns: Sequence[str] = (),
) -> tuple[Scans, Floats]:
    """Read scans and their references, with NaN for a missing one.

    `reference` is a column's name, None for the column of the model's response, or the values themselves.
    """
    if reference is None:
        reference = model.info.response
    marks = [str(mark) for mark in np.ravel(missing)]
    if isinstance(reference, str):
        opened = open_data(data, model, options, [reference, *other_columns])
        opened.table.find(reference, "the column of references (--reference)")  # refuses if there is none
        scans = read_scans(opened, model.calibration.takes)
        return scans, scans.values(reference, marks)
    scans = read_scans(open_data(data, model, options, other_columns), model.calibration.takes)
    given = one_column_beside(_labelled_rows(data, scans), len(scans.X), reference, "reference")
    [cells] = given.columns.values()
    return replace(scans, notes=scans.notes + given.notes), scans.values("reference", marks, cells)


def _labelled_rows(data: Any, scans: Scans) -> Any:
    """Return what a Series of references is matched against: the data themselves, or a file's IDs."""
    import pandas as pd

    if isinstance(data, str | Path) and scans.has_id.any():
        return pd.DataFrame(index=list(scans.samples))
    return data
