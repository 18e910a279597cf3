"""Transforms of the response."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Bools, Floats
from calfold.base.tracing import namespace

# The way back is capped, so that a wild candidate loses on a huge error, not on an overflow.
_LARGEST_LOGARITHM = 200
UNBOUNDED = 1e80  # what a value comes back as, at least, if it is beyond what its transform can reach


@dataclass(frozen=True)
class Transform:
    """A response's way to the fitted scale, and back. Each rises with the response, so signs are kept."""

    power: float  # in Box and Cox's family
    forward: Callable[[Floats], Floats]  # NaN or infinite for a value that it cannot take
    inverse: Callable[[Floats], Floats]  # with no correction for bias, so it estimates the median
    words: str  # that name it, with {} for the response

    def takes(self, y: Floats) -> Bools:
        """Tell which values can be transformed."""
        with np.errstate(all="ignore"):
            return np.isfinite(self.forward(y))


def _unchanged(z: Floats) -> Floats:
    return namespace(z).asarray(z)


def _exp(z: Floats) -> Floats:
    xp = namespace(z)
    return xp.exp(xp.minimum(z, _LARGEST_LOGARITHM))


def _square(z: Floats) -> Floats:
    """Undo a square root, which cannot be negative."""
    xp = namespace(z)
    return xp.square(xp.maximum(z, 0))


def _square_root(z: Floats) -> Floats:
    """Undo a square, which cannot be negative."""
    xp = namespace(z)
    return xp.sqrt(xp.maximum(z, 0))


def _undo_reciprocal(z: Floats) -> Floats:
    return -1 / namespace(z).minimum(z, -0.1 / UNBOUNDED)


def _undo_reciprocal_root(z: Floats) -> Floats:
    xp = namespace(z)
    return 1 / xp.square(xp.minimum(z, -0.1 / UNBOUNDED**0.5))


def _not_negative(y: Floats) -> Floats:
    """Blank the values on whose side of zero a power would not keep the order."""
    return np.where(np.less(y, 0), np.nan, y)


# From the most usual to the least, which is the order in which they are advised.
TRANSFORMS = {
    "none": Transform(1, np.asarray, _unchanged, "{}"),
    "log": Transform(0, np.log, _exp, "ln {}"),
    "sqrt": Transform(0.5, np.sqrt, _square, "the square root of {}"),
    "reciprocal": Transform(-1, lambda y: -1 / _not_negative(y), _undo_reciprocal, "−1/{}"),
    "reciprocal-sqrt": Transform(-0.5, lambda y: -1 / np.sqrt(y), _undo_reciprocal_root, "−1/√{}"),
    "square": Transform(2, lambda y: np.square(_not_negative(y)), _square_root, "the square of {}"),
}
