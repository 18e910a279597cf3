"""PLS as a reduction of dimension, for the methods that work on its scores in every fold."""

import numpy as np

from calfold.base.arrays import Floats

_NOTHING_LEFT = 1e-11  # of ‖Z‖‖y‖; a smaller covariance would give a direction of rounding error


def pls_rotations(Z: Floats, y: Floats, count: int) -> Floats:
    """(p, A), from the centred Z to its scores, without a copy of Z.

    A is less than `count` once nothing is left to fit. Where nothing ever is, one rotation is zero.
    """
    count, f = max(min(count, *Z.shape), 1), y - y.mean()
    (W, R), T = np.zeros((2, count, Z.shape[1])), np.zeros((count, len(Z)))
    least, squares = _NOTHING_LEFT * np.sqrt(np.vdot(Z, Z) * (f @ f)), np.ones(count)
    for a in range(count):
        w = f @ Z
        w -= W[:a] @ w @ W[:a]
        if (length := np.sqrt(w @ w)) <= least:
            return R[: max(a, 1)].T.copy()
        W[a] = w / length
        t = Z @ W[a]
        overlap = T[:a] @ t / squares[:a]
        T[a], R[a] = t - overlap @ T[:a], W[a] - overlap @ R[:a]
        squares[a] = T[a] @ T[a]
        f = f - T[a] * (T[a] @ f / squares[a])
    return R.T.copy()
