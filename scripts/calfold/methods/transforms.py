"""Transforms of the response."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.tracing import namespace


@dataclass(frozen=True)
class Transform:
    """A response's way to the fitted scale, and back."""

    forward: Callable[[Floats], Floats]
    inverse: Callable[[Floats], Floats]  # with no correction for bias, so it estimates the median


def _unchanged(z: Floats) -> Floats:
    return namespace(z).asarray(z)


def _exp(z: Floats) -> Floats:
    """Undo a logarithm. It is capped, so that a wild candidate loses on a huge error, not on an overflow."""
    xp = namespace(z)
    return xp.exp(xp.minimum(z, 200))


def _square(z: Floats) -> Floats:
    """Undo a square root, which cannot be negative."""
    xp = namespace(z)
    return xp.square(xp.maximum(z, 0))


TRANSFORMS = {
    "none": Transform(np.asarray, _unchanged),
    "log": Transform(np.log, _exp),
    "sqrt": Transform(np.sqrt, _square),
}
