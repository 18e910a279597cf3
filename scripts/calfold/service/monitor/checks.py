"""Read and predict check samples. A check is all the scans of one sample on one day."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from calfold.base.specimens import number_by_first_row
from calfold.base.wording import count
from calfold.read.cells.dates import First, read_dates
from calfold.read.options import ReadOptions
from calfold.read.scans import Scans
from calfold.service.inputs import read_with_references
from calfold.service.model import StoredModel
from calfold.service.usable_rows import find_usable_rows

# How the scans of one check become one row. Any flag sorts after an empty one.
_COMBINED = {
    "date": "first",
    "sample": "first",
    "reference": "mean",
    "prediction": "mean",
    "T2": "mean",
    "Q": "mean",
    "flag": "max",
    "in_new_season": "max",
}


def read_checks(
    model: StoredModel,
    data: Any,
    options: ReadOptions,
    date: str,
    first: First | None,
    reference: Any,
    missing: Sequence[str],
) -> tuple[pd.DataFrame, list[str]]:
    """Return a row for each check, with its error and in time order, and notes on how they were read."""
    scans, references = read_with_references(data, model, options, reference, missing, [date])
    dates = _read_dates(scans, date, first)
    lacking = {"a reference": np.isnan(references), "a date": np.asarray(dates.isna())}
    usable = find_usable_rows(scans, model.calibration, lacking)
    columns = {
        "date": dates,
        "sample": scans.samples,
        "reference": references,
        "prediction": usable.assessed.prediction,
        "T2": usable.assessed.t2,
        "Q": usable.assessed.q,
        "flag": usable.assessed.flag,
        "in_new_season": usable.assessed.in_new_season,
    }
    by_scan = pd.DataFrame(columns).iloc[usable.rows]
    keys = [scans.keys[row] for row in usable.rows]
    check_of_scan = number_by_first_row(zip(keys, by_scan["date"].dt.date, strict=True))
    checks = by_scan.groupby(check_of_scan).agg(_COMBINED)
    checks.insert(4, "error", checks["reference"] - checks["prediction"])

    notes = list(usable.notes)
    if len(checks) < len(by_scan):
        notes.append(f"Scans with one ID on one day were averaged, giving {count(len(checks), 'check')}.")
    if len(set(keys)) < len(checks) / 2:
        notes.append(
            "The same samples return on several days. Each keeps its own error, which can make a run on one "
            "side of zero. Fresh samples test the calibration better."
        )
    if by_scan["date"].max() > pd.Timestamp.now() + pd.Timedelta(days=2):
        notes.append(f"The last date, {checks['date'].max():%Y-%m-%d}, is in the future. Check the dates.")
    return checks.sort_values("date", kind="stable", ignore_index=True), notes


def _read_dates(scans: Scans, column: str, first: First | None) -> pd.DatetimeIndex:
    """Read a column of dates. A row that is already at fault gets none, so that it cannot stop the rest."""
    cells = ["" if row in scans.faults else cell for row, cell in enumerate(scans.text(column))]
    return pd.DatetimeIndex(read_dates(cells, lambda row: scans.place(column, row), first))
