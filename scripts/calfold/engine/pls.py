"""Partial least squares for one response at a time."""

from collections.abc import Sequence

import numpy as np

from calfold.arrays import Floats, Ints
from calfold.engine.path import Path
from calfold.engine.refit import refit
from calfold.engine.standardise import singular_triplets, standardise


def cross_validate(X: Floats, Y: Floats, folds: Sequence[Ints], max_components: int, scale: bool) -> Floats:
    """Out-of-fold predictions (n, m, A); NaN past a fold's rank and in rows that no fold holds."""
    return refit(X, Y, folds, max_components, lambda X, y: fit(X, y, max_components, scale))


def fit(X: Floats, y: Floats, max_components: int, scale: bool) -> Path:
    """Models of 1 to `max_components` components, or as many as the rank of X allows."""
    data = standardise(X, scale)
    E, f = data.Z.copy(), standardise(y[:, None], False).Z[:, 0]
    A = min(max_components, len(singular_triplets(data)[1]))
    W, P, R = np.zeros((3, A, X.shape[1]))
    q = np.zeros(A)
    floor = data.noise * np.linalg.norm(f) / 16
    for a in range(A):
        w = f @ E
        if np.linalg.norm(w) <= floor:
            break
        W[a] = w / np.linalg.norm(w)
        t = E @ W[a]
        R[a] = W[a] - (P[:a] @ W[a]) @ R[:a]
        P[a], q[a] = t @ E / (t @ t), t @ f / (t @ t)
        E -= np.outer(t, P[a])
        f = f - q[a] * t
    B = np.cumsum(q[:, None] * R, axis=0) / data.scale
    return Path(data.centre, data.scale, float(y.mean()), B, R.T, P.T, W.T)
