"""Centring and autoscaling, and the level below which the result is rounding error."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.engine.layout import even_slices

EPS = float(np.finfo(np.float64).eps)
# Taking a fold out by subtraction loses digits when the fold holds nearly all of a sum of squares.
DOMINANCE = 1e5
_TILE = 2**16  # numbers that are gathered, centred and squared while in cache
_MEDIAN_ROWS = 15


@dataclass(frozen=True)
class Centred:
    """Centred rows, and the weights that would autoscale them."""

    Z: Floats  # (n, p): the rows less their mean, with constant columns exactly zero
    mean: Floats  # (p,)
    remainder: Floats  # (p,): the part of the mean that is lost to rounding beside a large offset
    squares: Floats  # (p,): Σz²
    weights: Floats  # (p,): 1 / sd when autoscaling, else 1; 0 for a constant column
    norm: float  # Frobenius norm of Z · weights
    noise: float  # a singular value of Z · weights below this is rounding error

    @property
    def centre(self) -> Floats:
        """Return the column means (p,)."""
        return self.mean + self.remainder

    @property
    def scale(self) -> Floats:
        """Return each column's divisor (p,): its sd when autoscaling, but 1 for a constant column."""
        return 1 / np.where(self.weights > 0, self.weights, 1)

    def apply(self, X: Floats) -> Floats:
        """Centre and weight other rows as these are."""
        return (X - self.mean - self.remainder) * self.weights


def standardise(X: Floats, scale: bool = False, rows: Ints | None = None) -> Centred:
    """Centre a copy of X, or of some `rows` of it. With `scale`, also find the weights that autoscale it."""
    X = np.ascontiguousarray(X, dtype=np.float64)
    if rows is None:
        rows = np.arange(len(X))
    n = len(rows)
    p = X.shape[1]
    share = np.zeros(len(X))
    share[rows] = 1 / n
    mean = share @ X

    squares = np.zeros(p)
    Z = np.empty((n, p))
    for tile in even_slices(n, _TILE // max(p, 1)):
        z = X.take(rows[tile], axis=0, out=Z[tile], mode="clip")  # "raise" would copy
        z -= mean
        squares += np.einsum("ij,ij->j", z, z)

    offsets = n * mean**2
    if (offsets > 1e5 * squares).any():  # the mean's own rounding error matters, so centre again
        remainder = Z.mean(axis=0)
        Z -= remainder
        squares = np.einsum("ij,ij->j", Z, Z)
    else:
        remainder = np.zeros(p)
        offsets *= 1 + n / 64  # the rounding error of a long sum stays in Z, and counts as noise

    weights, norm, noise = weigh(squares, offsets, n, scale)
    if not weights.all():
        constant = weights == 0
        Z[:, constant] = 0
        squares[constant] = 0
    return Centred(Z, mean, remainder, squares, weights, norm, noise)


def rough_centre(X: Floats) -> Floats:
    """Return the median of a few rows, which takes off offsets and which no outlier can move."""
    step = ceil(len(X) / _MEDIAN_ROWS)
    return np.median(X[::step], axis=0)


def weigh(squares: Floats, offsets: Floats, n: int, scale: bool) -> tuple[Floats, float, float]:
    """Return the weights, norm and noise that `Centred` holds, from each column's Σz² and n · mean²."""
    varies = squares > (4 * EPS) ** 2 * offsets
    weights = varies.astype(np.float64)
    if scale:
        weights[varies] = np.sqrt((n - 1) / squares[varies])
    norm = float(squares @ weights**2) ** 0.5
    offset = float(offsets @ weights**2) ** 0.5
    noise = EPS * (16 * norm + 4 * offset)
    return weights, norm, noise
