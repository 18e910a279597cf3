"""Principal component regression."""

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
    U, s, Vt = singular_triplets(data)
    U, s, Vt = U[:, :max_components], s[:max_components], Vt[:max_components]
    B = np.cumsum(((y - y.mean()) @ U / s)[:, None] * Vt, axis=0) / data.scale
    return Path(data.centre, data.scale, float(y.mean()), B, rotations=Vt.T, loadings=Vt.T)
