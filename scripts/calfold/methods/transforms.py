"""Transforms of the response."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats


@dataclass(frozen=True)
class Transform:
    """A response's way to the fitted scale, and back."""

    forward: Callable[[Floats], Floats]
    inverse: Callable[[Floats], Floats]  # with no correction for bias, so it estimates the median


TRANSFORMS = {
    "none": Transform(np.asarray, np.asarray),
    # Capped, so that a wild candidate loses on a huge error and not on an overflow.
    "log": Transform(np.log, lambda z: np.exp(np.minimum(z, 200))),
    "sqrt": Transform(np.sqrt, lambda z: np.square(np.maximum(z, 0))),
}
