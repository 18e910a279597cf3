"""The prediction interval of a single new sample. It is not RMSEP, which summarises many."""

import math

import numpy as np

from calfold.arrays import Floats, Ints
from calfold.metrics.inference import ALPHA, t_quantile
from calfold.models.catalogue import Model
from calfold.models.linear import LeastSquares
from calfold.predict.calibration import Interval
from calfold.preprocessing.chain import SELECTING
from calfold.validate.double import DoubleCV


def conformal_half_width(errors: Floats, units: Ints) -> float | None:
    """The ⌈0.95 (u + 1)⌉-th smallest |e| of u units. Rows share their unit's weight (Lee et al. 2023)."""
    sizes, order = np.bincount(units), np.argsort(np.abs(errors))
    rank = np.searchsorted(np.cumsum(1 / sizes[units[order]]), (1 - ALPHA) * (len(sizes) + 1) - 1e-7)
    return float(abs(errors[order[rank]])) if rank < len(order) else None


def prediction_interval(model: Model, double: DoubleCV | None, deviation: float, p: float | None) -> Interval:
    conformal = None
    if double is not None:
        forward = model.transform.forward
        conformal = conformal_half_width(forward(model.y) - forward(double.predictions), model.units)
    if isinstance(model.regressor, LeastSquares) and p is not None and math.isfinite(deviation):
        # The t interval takes the rows as independent and the variables as given beforehand.
        selects = any(step.name in SELECTING for chain in model.chains for step in chain)
        if conformal is None or not (selects or model.units.max() + 1 < len(model.y)):
            return Interval("t", t_quantile(len(model.y) - p) * deviation)
    if conformal is not None:
        return Interval("conformal", conformal)
    if double is None:
        return Interval("undefined", None, "it is made from double cross-validation, which did not run.")
    return Interval("undefined", None, f"95% needs at least 19 units, and there are {model.units.max() + 1}.")
