"""Read and predict check samples. A check is all the scans of one sample on one day."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from calfold.base.errors import InputError
from calfold.base.specimens import number_by_first_row
from calfold.base.wording import count
from calfold.read.cells.dates import First, read_dates
from calfold.read.options import ReadOptions
from calfold.read.scans import Scans
from calfold.service.inputs import read_with_references
from calfold.service.model import StoredModel
from calfold.service.monitor.latest import (
    FAULTY_SCAN,
    FITTED,
    NO_DATE,
    NO_REFERENCE,
    OTHER_SIGNAL,
    doubt_about_latest,
)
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


@dataclass(frozen=True)
class Checks:
    """The checks that can be charted."""

    table: pd.DataFrame  # a row for each, with its error, in time order
    doubt: str  # why they do not speak for the latest checks; empty if they do
    notes: list[str]  # on how they were read


def read_checks(
    model: StoredModel,
    data: Any,
    options: ReadOptions,
    date: str,
    first: First | None,
    reference: Any,
    missing: Sequence[str],
) -> Checks:
    """Read and predict the checks, and find out whether the latest are among them."""
    scans, references = read_with_references(data, model, options, reference, missing, [date])
    dates = _read_dates(scans, date, first)
    lacking = {"a reference": np.isnan(references), "a date": np.asarray(dates.isna())}
    fitted = model.was_fitted_on(scans.X)
    # Just after a recalibration there may be no others. They can then raise an alarm, but give no comfort.
    usable = find_usable_rows(scans, model.calibration, lacking, None if fitted.all() else fitted)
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
    rows = pd.DataFrame(columns)
    rows["check"] = number_by_first_row(zip(scans.keys, map(str, dates.date), strict=True))
    troubles = {
        FAULTY_SCAN: usable.assessed.failed,
        # A dead detector gives noise, whose prediction may agree by chance. Such a scan is still charted.
        OTHER_SIGNAL: np.array(["signal" in flag.split(", ") for flag in usable.assessed.flag]),
        NO_DATE: lacking["a date"],
        NO_REFERENCE: lacking["a reference"],
        FITTED: fitted,
    }
    rows["trouble"] = np.select(list(troubles.values()), list(troubles), default="")
    # A line with neither a scan nor a date, such as a signature, is no check.
    remarks = [row for row in scans.faults if pd.isna(dates[row])]
    doubt = doubt_about_latest(rows.drop(index=remarks))

    by_scan = rows.iloc[usable.rows]
    checks = by_scan.groupby("check").agg(_COMBINED)
    checks.insert(4, "error", checks["reference"] - checks["prediction"])

    notes = list(usable.notes)
    if len(checks) < len(by_scan):
        notes.append(f"Scans with one ID on one day were averaged, giving {count(len(checks), 'check')}.")
    if len({scans.keys[row] for row in usable.rows}) < len(checks) / 2:
        notes.append(
            "The same samples return on several days. Each keeps its own error, which can make a run on one "
            "side of zero. Fresh samples test the calibration better."
        )
    return Checks(checks.sort_values("date", kind="stable", ignore_index=True), doubt, notes)


def _read_dates(scans: Scans, column: str, first: First | None) -> pd.DatetimeIndex:
    """Read a column of dates. Rows that are already at fault get none, if they would stop the rest."""
    cells = list(scans.text(column))
    place = partial(scans.place, column)
    try:
        return pd.DatetimeIndex(read_dates(cells, place, first))
    except InputError:
        for row in scans.faults:
            cells[row] = ""
        return pd.DatetimeIndex(read_dates(cells, place, first))
