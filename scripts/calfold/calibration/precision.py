"""How well a linear fit knows its coefficients."""

import math
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.methods.projection import Projection


@dataclass(frozen=True)
class Precision:
    """The covariance of the coefficients, with the intercept first."""

    root: Floats  # L, with L Lᵀ the covariance
    df: Ints  # of each coefficient
    variance: float  # of one run about the fit; NaN if unknown
    method: str = "t"  # how its intervals are named


def pooled_precision(projection: Projection, n: int, deviation: float) -> Precision:
    """Return the precision of least squares on n rows, from its residual standard deviation."""
    slopes = projection.rotations / projection.scale[:, None] / math.sqrt(n - 1)
    # L, with L Lᵀ = (XᵀX)⁻¹ for X with its column of ones.
    root = np.block([[n**-0.5, -projection.centre @ slopes], [np.zeros((len(slopes), 1)), slopes]])
    return Precision(deviation * root, np.full(len(root), n - len(root)), deviation**2)
