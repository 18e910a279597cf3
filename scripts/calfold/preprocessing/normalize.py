"""Change the intensity scale of each spectrum."""

from typing import Literal

import numpy as np

from calfold.base.arrays import Floats
from calfold.config.section import Candidates, Section
from calfold.preprocessing.axis import Axis
from calfold.preprocessing.faults import refuse_rows
from calfold.preprocessing.step import StepRecord


class Normalize(Section):
    """Division of each spectrum by its size."""

    norm: Candidates[Literal["length", "area", "max"]] = ("length",)
    """Euclidean length, area under the absolute spectrum, or largest absolute value."""


def normalize(X: Floats, axis: Axis, norm: str) -> Floats:
    """Divide each spectrum by its length, its largest absolute value, or its area without the gaps."""
    if norm == "area":
        areas = [np.trapezoid(np.abs(X[:, part]), axis.positions[part]) for part in axis.unbroken()]
        size = np.sum(areas, axis=0)
    else:
        size = np.linalg.norm(X, ord=np.inf if norm == "max" else 2, axis=1)
    refuse_rows(size == 0, f"the spectrum's {norm} is zero, so it cannot be normalized")
    return X / size[:, None]


NORMALIZE = StepRecord(
    "normalize", "Give each spectrum the same size.", "normalisation to unit {norm}", normalize, Normalize
)
