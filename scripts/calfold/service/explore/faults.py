"""Find the scans that cannot be explored at all, and what a model makes of the others."""

from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints
from calfold.base.errors import InputError
from calfold.base.wording import count
from calfold.calibration.assessment import Calibration
from calfold.read.scans import Scans
from calfold.service.explore.chunks import CHUNK_ROWS, in_chunks
from calfold.service.predict.assess import FLAT, assess_rows

_LARGEST_RANGE = 1e100  # its square must still be a number


@dataclass(frozen=True)
class CheckedScans:
    """Which scans of a table are usable."""

    rows: Ints  # the usable ones
    faults: dict[int, str]  # why each other row is not
    prediction: Floats | None  # of every row, where there is a model
    outside: Bools | None


def check_scans(scans: Scans, calibration: Calibration | None) -> CheckedScans:
    """Set aside the scans that are unreadable, flat or huge, or that the model cannot predict.

    Refuse the table unless three remain that are not all alike.
    """
    faults = dict(scans.faults)
    n = len(scans.X)
    prediction = np.empty(n)
    outside = np.empty(n, dtype=bool)
    for start in range(0, n, CHUNK_ROWS):
        chunk = slice(start, start + CHUNK_ROWS)
        X = scans.X[chunk]
        for row, reason in _flat_or_huge(X).items():
            faults.setdefault(start + row, reason)
        if calibration is None:
            continue
        known = {row: faults[start + row] for row in range(len(X)) if start + row in faults}
        assessed = assess_rows(calibration, X, known)
        for row in np.flatnonzero(assessed.failed).tolist():
            faults[start + row] = assessed.reason[row]
        prediction[chunk] = assessed.prediction
        outside[chunk] = assessed.outside

    rows = np.delete(np.arange(n), list(faults))
    if len(rows) < 3 or _are_all_alike(scans.X, rows):
        first_fault = next(iter(faults.values()), "")
        raise InputError(
            f"{scans.table.name} has {count(len(rows), 'usable scan')}, and it takes three that are not all "
            f"alike. {first_fault}".strip()
        )
    if calibration is None:
        return CheckedScans(rows, faults, None, None)
    return CheckedScans(rows, faults, prediction, outside)


def _flat_or_huge(X: Floats) -> dict[int, str]:
    """Return, by row, the reason of each spectrum that is flat or too large to compute with."""
    with np.errstate(all="ignore"):
        ranges = np.ptp(X, axis=1)
    reasons = {}
    for row, size in enumerate(ranges.tolist()):
        if size == 0 and X.shape[1] > 2:
            reasons[row] = FLAT
        elif size > _LARGEST_RANGE:
            reasons[row] = "its values are too large."
    return reasons


def _are_all_alike(X: Floats, rows: Ints) -> bool:
    first = X[rows[0]]
    differs = in_chunks(lambda spectra: (spectra != first).any(axis=1), X, rows)
    return not differs.any()
