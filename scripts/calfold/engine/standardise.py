"""Centring and autoscaling, and the level below which the result is rounding error."""

from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.engine.layout import even_slices

EPS = float(np.finfo(np.float64).eps)
# Taking a fold out by subtraction loses digits when the fold holds nearly all of a sum of squares.
DOMINANCE = 1e5


@dataclass(frozen=True)
class Centred:
    Z: Floats  # (n, p): the rows less their mean, with constant columns exactly zero
    mean: Floats  # (p,)
    remainder: Floats  # (p,): the part of the mean that is lost to rounding beside a large offset
    squares: Floats  # (p,): Σz²
    weights: Floats  # (p,): 1 / sd when autoscaling, else 1; 0 for a constant column
    norm: float  # Frobenius norm of Z · weights
    noise: float  # a singular value of Z · weights below this is rounding error

    @property
    def centre(self) -> Floats:
        return self.mean + self.remainder

    @property
    def scale(self) -> Floats:
        return 1 / np.where(self.weights > 0, self.weights, 1)

    def apply(self, X: Floats) -> Floats:
        """Other rows, centred and weighted as these are."""
        return (X - self.mean - self.remainder) * self.weights


def standardise(X: Floats, scale: bool = False, rows: Ints | None = None) -> Centred:
    """Centre a copy of X, or of some `rows` of it. With `scale`, also find the weights that autoscale it."""
    X = np.ascontiguousarray(X, dtype=np.float64)
    rows = np.arange(len(X)) if rows is None else rows
    n, p = len(rows), X.shape[1]
    share = np.zeros(len(X))
    share[rows] = 1 / n
    mean, remainder, squares, Z = share @ X, np.zeros(p), np.zeros(p), np.empty((n, p))
    for tile in even_slices(n, 2**16 // max(p, 1)):  # one trip through memory
        z = X.take(rows[tile], 0, Z[tile], "clip")  # "raise" would copy
        z -= mean
        squares += np.einsum("ij,ij->j", z, z)
    offsets = n * mean**2
    if (offsets > 1e5 * squares).any():
        remainder = Z.mean(axis=0)
        Z -= remainder
        squares = np.einsum("ij,ij->j", Z, Z)
    else:
        offsets *= 1 + n / 64  # the rounding error of a long sum stays in Z, and counts as noise
    weights, norm, noise = weigh(squares, offsets, n, scale)
    if not weights.all():
        Z[:, weights == 0] = squares[weights == 0] = 0
    return Centred(Z, mean, remainder, squares, weights, norm, noise)


def rough_centre(X: Floats) -> Floats:
    """The median of a few rows: it takes off offsets, and no outlier can move it."""
    return np.median(X[:: -(-len(X) // 15)], axis=0)


def weigh(squares: Floats, offsets: Floats, n: int, scale: bool) -> tuple[Floats, float, float]:
    """The weights, norm and noise of n rows, from each column's Σz² and n · mean²."""
    varies = squares > (4 * EPS) ** 2 * offsets
    weights = varies.astype(np.float64)
    if scale:
        weights[varies] = np.sqrt((n - 1) / squares[varies])
    norm, offset = float(squares @ weights**2) ** 0.5, float(offsets @ weights**2) ** 0.5
    return weights, norm, EPS * (16 * norm + 4 * offset)
