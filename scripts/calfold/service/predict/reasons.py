"""Assess each row that allows it, and say in words why any other failed or is outside."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from calfold.base.arrays import Floats
from calfold.calibration.assessment import Calibration
from calfold.preprocessing.faults import RowError

FAILED = "failed"
REASONS = {
    "T2": "its make-up is extreme for this calibration (T² is {T2:.3g} times its limit)",
    "Q": "it has features that the calibration lacks (Q is {Q:.3g} times its limit)",
    "prediction": "the prediction is far beyond the calibration's references",
    "range": "it lies outside the design's region",
    "spike": "the spectrum has a spike or is noisy",
    "shift": "the spectrum is shifted along its axis",
    "signal": "the raw signal has another size than in the calibration: check its unit, gain and background",
}
_NUMBERS = {"prediction": "prediction", "lower": "lower", "upper": "upper", "T2": "t2", "Q": "q"}
COLUMNS = (*_NUMBERS, "outside", "flag", "reason")


def assess_rows(calibration: Calibration, X: Floats, faults: Mapping[int, str]) -> dict[str, Any]:
    """The COLUMNS. A row that failed has NaN for each number, and counts as outside."""
    failed = dict(faults)
    with np.errstate(all="ignore"):
        while True:
            rows = np.delete(np.arange(len(X)), list(failed))
            try:
                found = calibration.assess(X[rows] if failed else X)
                break
            except RowError as error:
                failed |= dict.fromkeys(rows[[error.row, *error.others]].tolist(), f"{error}.")
        t2, q = found.t2 / calibration.domain.t2_new[-1], found.q / calibration.domain.q[-1]
    columns: dict[str, Any] = {name: np.full(len(X), np.nan) for name in _NUMBERS}
    flag, reason = np.full((2, len(X)), "", dtype=object)
    flag[rows] = found.flag
    for name, field in _NUMBERS.items():
        columns[name][rows] = getattr(found, field)
    for index in np.flatnonzero(found.outside | ~np.isfinite(found.prediction)).tolist():
        row, flags = int(rows[index]), found.flag[index].split(", ")
        flags = ["signal"] if "signal" in flags else flags  # the others follow from it
        if calibration.predictors.kind != "named" and X.shape[1] > 2 and not np.ptp(X[row]):
            failed[row] = "the spectrum is flat."
        elif not np.isfinite(found.prediction[index]):
            failed[row] = "its values are too large to compute with."
        else:
            reason[row] = "; ".join(REASONS[each] for each in flags).format(T2=t2[index], Q=q[index]) + "."
    for values in columns.values():
        values[list(failed)] = np.nan
    flag[list(failed)], reason[list(failed)] = FAILED, list(failed.values())
    return columns | {"outside": flag != "", "flag": flag, "reason": reason}
