"""A Gram matrix made tridiagonal: as good as its principal axes, at a quarter of the cost."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dormqr, dsytrd
from threadpoolctl import ThreadpoolController

from calfold.base.arrays import Floats

# SciPy's wheels bring a second BLAS. Its threads would fight NumPy's, and take twice as long as one.
BLAS = ThreadpoolController().select(user_api="blas")


@dataclass(frozen=True)
class Tridiagonal:
    """QᵀGQ, with Q as Householder reflectors."""

    middle: Floats  # (p,)
    side: Floats  # (p + 1,), with a zero at each end
    reflectors: Floats
    factors: Floats

    def rotate(self, rows: Floats) -> Floats:
        """rows (h, p) @ Q, which may overwrite them."""
        work = 64 * (len(rows) + 65)  # lets LAPACK apply the reflectors in blocks
        return np.asarray(dormqr("L", "T", self.reflectors, self.factors, rows.T, work, True)[0]).T

    def product(self, d: Floats) -> Floats:
        # To shift all the problems as one vector is twice as fast, but a NaN must not cross between them.
        u, share = np.multiply(d, self.middle, order="C"), d * self.side[1:]
        share[..., -1] = 0
        u.reshape(-1)[1:] += share.reshape(-1)[:-1]
        np.multiply(d, self.side[:-1], out=share)[..., 0] = 0
        u.reshape(-1)[:-1] += share.reshape(-1)[1:]
        return u


def tridiagonalise(G: Floats) -> Tridiagonal:
    """From the lower triangle of G, which may be overwritten."""
    G, middle, side, factors, _ = dsytrd(G, lower=True, lwork=16 * len(G), overwrite_a=True)
    # After a first reflector that does nothing, they have the layout of a QR factorisation.
    return Tridiagonal(middle, np.r_[0, side, 0], np.roll(G, 1, axis=1), np.r_[0, factors])
