"""How each calibration row bears on the fit. A flag removes no row: that is for the review."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from calfold.base.arrays import Floats
from calfold.calibration.assessment import Domain, name_flags
from calfold.calibration.in_sample import InSample
from calfold.engine.least_squares import MAX_VARIANCE_INFLATION
from calfold.validate.model import Model


@dataclass(frozen=True)
class Diagnostics:
    """The columns of diagnostics.csv for the calibration rows. NaN is what a method does not know."""

    T2: Floats
    Q: Floats
    leverage: Floats
    studentized_residual: Floats
    deleted_studentized_residual: Floats
    cooks_distance: Floats
    flag: NDArray[np.object_]


def diagnose(model: Model, in_sample: InSample, domain: Domain) -> Diagnostics:
    """Measure each row's distances, leverage and influence, and flag the rows that stand out."""
    n = len(model.y)
    unknown = np.full(n, np.nan)
    p = in_sample.structure.p
    h = unknown if in_sample.structure.leverage is None else in_sample.structure.leverage
    room = np.where(h < 1 - 1 / MAX_VARIANCE_INFLATION, 1 - h, np.nan)  # a leverage of 1 leaves no residual
    r = (model.z - in_sample.z_hat) / ((in_sample.deviation or np.nan) * np.sqrt(room))
    deleted = unknown
    cooks = unknown
    if model.method.least_squares and p is not None:
        df = n - p
        rest = np.where((df > 1) & (df > r**2), df - r**2, np.nan)
        deleted = r * np.sqrt((df - 1) / rest)
        cooks = r**2 * h / (p * room)
    t2, q = domain.projection.distances(in_sample.X)
    flags = {
        "T2": t2 > domain.t2_calibration[-1],
        "Q": q > domain.q_calibration[-1],
        "residual": np.abs(r) > 3,
        "influence": cooks > 1,
    }
    leverage = unknown if p is None else h
    return Diagnostics(t2, q, leverage, r, deleted, cooks, name_flags(flags))
