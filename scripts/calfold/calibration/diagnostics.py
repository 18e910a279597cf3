"""How each calibration row bears on the fit. Rows are flagged, never removed."""

from typing import Any

import numpy as np

from calfold.base.arrays import Floats
from calfold.calibration.assessment import Domain, name_flags
from calfold.engine.least_squares import MAX_VARIANCE_INFLATION
from calfold.methods.method import Structure


def diagnose(
    X: Floats, residuals: Floats, deviation: float, structure: Structure, domain: Domain, least_squares: bool
) -> dict[str, Any]:
    t2, q = domain.projection.distances(X)
    columns = {"T2": t2, "Q": q}
    flags = {"T2": t2 > domain.t2_calibration[-1], "Q": q > domain.q_calibration[-1]}
    if (h := structure.leverage) is not None and structure.p is not None:
        room = np.where(h < 1 - 1 / MAX_VARIANCE_INFLATION, 1 - h, np.nan)
        r = residuals / ((deviation or np.nan) * np.sqrt(room))
        columns |= {"leverage": h, "studentized_residual": r}
        flags["residual"] = np.abs(r) > 3
        if least_squares:
            df = len(X) - structure.p
            rest = np.where((df > 1) & (df > r**2), df - r**2, np.nan)
            columns["deleted_studentized_residual"] = r * np.sqrt((df - 1) / rest)
            columns["cooks_distance"] = r**2 * h / (structure.p * room)
            flags["influence"] = columns["cooks_distance"] > 1
    return columns | {"flag": name_flags(flags)}
