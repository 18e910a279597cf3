"""A Gram matrix made tridiagonal: as good as its principal axes, at a quarter of the cost."""

from dataclasses import dataclass

import numpy as np

from calfold.arrays import Floats
from calfold.engine.triangles import dormqr, dsytrd, one_thread


@dataclass(frozen=True)
class Tridiagonal:
    """QᵀGQ, with Q as Householder reflectors."""

    middle: Floats  # (p,)
    side: Floats  # (p − 1,)
    reflectors: Floats
    factors: Floats

    def rotate(self, rows: Floats) -> Floats:
        """rows (h, p) @ Q, in place."""
        if len(self.side):
            work = 64 * (len(rows) + 65)  # lets LAPACK apply the reflectors in blocks
            with one_thread():
                rows[:, 1:] = dormqr("L", "T", self.reflectors, self.factors, rows[:, 1:].T, work)[0].T
        return rows

    def product(self, d: Floats) -> Floats:
        u = d * self.middle
        u[..., 1:] += d[..., :-1] * self.side
        u[..., :-1] += d[..., 1:] * self.side
        return u


def tridiagonalise(G: Floats) -> Tridiagonal:
    """From the lower triangle of G, which may be overwritten."""
    with one_thread():
        G, middle, side, factors, _ = dsytrd(G, lower=True, lwork=16 * len(G), overwrite_a=True)
    return Tridiagonal(middle, side, np.asfortranarray(G[1:, :-1]), factors)
