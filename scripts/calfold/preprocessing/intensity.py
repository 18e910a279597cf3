"""Change the intensity scale of each spectrum."""

import numpy as np

from calfold.arrays import Floats
from calfold.preprocessing.axis import Axis
from calfold.preprocessing.faults import refuse_rows


def absorbance(X: Floats, axis: Axis, percent: bool) -> Floats:
    refuse_rows(X.min(axis=1) <= 0, "a reflectance or transmittance of zero or less has no absorbance")
    return (2 if percent else 0) - np.log10(X)


def normalize(X: Floats, axis: Axis, norm: str) -> Floats:
    if norm == "area":
        areas = [np.trapezoid(np.abs(X[:, part]), axis.positions[part]) for part in axis.unbroken()]
        size = np.sum(areas, axis=0)
    else:
        size = np.linalg.norm(X, ord=np.inf if norm == "max" else 2, axis=1)
    refuse_rows(size == 0, f"the spectrum's {norm} is zero, so it cannot be normalized")
    return X / size[:, None]
