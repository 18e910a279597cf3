"""PLS as a reduction of dimension, for the methods that work on its scores in every fold."""

import numpy as np

from calfold.base.arrays import Floats

_NOTHING_LEFT = 1e-11  # of ‖Z‖‖y‖; a smaller covariance would give a direction of rounding error


def pls_rotations(Z: Floats, y: Floats, count: int) -> Floats:
    """Return the rotations (p, A) that turn the centred Z (n, p) into its PLS scores, without a copy of Z.

    A is less than `count` once nothing is left to fit. Where nothing ever is, one rotation is zero.
    """
    n, p = Z.shape
    count = max(min(count, n, p), 1)
    W = np.zeros((count, p))  # weights
    R = np.zeros((count, p))  # rotations
    T = np.zeros((count, n))  # scores
    tt = np.ones(count)
    f = y - y.mean()  # what is left of the response
    least = _NOTHING_LEFT * np.sqrt(np.vdot(Z, Z) * (f @ f))
    for a in range(count):
        w = f @ Z
        w -= W[:a] @ w @ W[:a]
        length = np.sqrt(w @ w)
        if length <= least:
            return R[: max(a, 1)].T.copy()
        W[a] = w / length
        t = Z @ W[a]
        overlap = T[:a] @ t / tt[:a]
        T[a] = t - overlap @ T[:a]
        R[a] = W[a] - overlap @ R[:a]
        tt[a] = T[a] @ T[a]
        q = T[a] @ f / tt[a]
        f = f - T[a] * q
    return R.T.copy()
