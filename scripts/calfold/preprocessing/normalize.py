"""Change the intensity scale of each spectrum."""

from typing import Literal

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.tracing import namespace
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
    xp = namespace(X)
    if norm == "area":
        size = abs(X) @ _trapezoid_weights(axis)
    elif norm == "max":
        size = xp.max(abs(X), axis=1)
    else:
        size = xp.sqrt(xp.vecdot(X, X))
    refuse_rows(size == 0, f"the spectrum's {norm} is zero, so it cannot be normalized")
    return X / size[:, None]


def _trapezoid_weights(axis: Axis) -> Floats:
    """Return each point's weight in the area: half the step to each neighbour that no gap parts it from."""
    steps = np.diff(axis.positions)
    steps[np.diff(axis.stretches) > 0] = 0
    return (np.append(steps, 0) + np.append(0, steps)) / 2


NORMALIZE = StepRecord(
    "normalize", "Give each spectrum the same size.", "normalisation to unit {norm}", normalize, Normalize
)
