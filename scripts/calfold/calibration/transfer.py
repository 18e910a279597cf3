"""The stored correction that makes a second instrument's spectra look like the first's."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.tracing import columns_of, namespace
from calfold.read.dataset import Predictors

SCALES = 7  # the widest spans 64 steps to each side


@dataclass(frozen=True)
class Transfer:
    """An interpolation onto the first instrument's axis, then a correction at each wavelength."""

    predictors: Predictors  # those that it takes
    below: tuple[int, ...] = ()  # with `above` and `weight`, a linear interpolation onto the other axis
    above: tuple[int, ...] = ()
    weight: tuple[float, ...] = ()
    offset: Floats | None = None  # (p,)
    coefficients: Floats | None = None  # (terms, p)

    def __call__(self, X: Floats) -> Floats:
        if self.weight:
            below = columns_of(X, self.below)
            X = below + (columns_of(X, self.above) - below) * np.array(self.weight)
        if self.coefficients is None or self.offset is None:
            return X
        corrected = X + self.offset
        for term, coefficients in zip(transfer_terms(X), self.coefficients, strict=False):
            corrected = corrected + term * coefficients
        return corrected


def neighbours(X: Floats, step: int) -> tuple[Floats, Floats]:
    """Return the values `step` before and after, along the second axis. The end values are repeated."""
    p = X.shape[1]
    padded = namespace(X).concat([columns_of(X, [0] * step), X, columns_of(X, [p - 1] * step)], axis=1)
    return padded[:, :p], padded[:, 2 * step :]


def transfer_terms(X: Floats) -> Iterator[Floats]:
    """Yield the spectrum, then its slope and curvature at ever wider scales: a gain, a shift and a blur."""
    yield X
    for scale in range(SCALES):
        before, after = neighbours(X, 2**scale)
        bend = (before + after) / 4 - X / 2
        yield (after - before) / 2
        yield bend
        X = X + bend
