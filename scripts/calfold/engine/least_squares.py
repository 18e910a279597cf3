"""Ordinary least squares with an intercept."""

from collections.abc import Sequence

import numpy as np

from calfold.arrays import Floats, Ints
from calfold.engine.path import Path
from calfold.engine.standardise import singular_triplets, standardise
from calfold.errors import InputError


def cross_validate(X: Floats, Y: Floats, folds: Sequence[Ints]) -> Floats:
    """Out-of-fold predictions (n, m, 1); NaN where the training rows lack full rank."""
    n, p = X.shape
    predictions = np.full((*Y.shape, 1), np.nan)
    U, s, _ = singular_triplets(standardise(X, True))
    if len(s) < p:
        return predictions
    Q = np.column_stack([np.full(n, n**-0.5), U])
    residuals = Y - Q @ (Q.T @ Y)
    for held in folds:
        V, h, _ = np.linalg.svd(Q[held], full_matrices=False)
        if 1 - h[0] ** 2 > 1e-11:
            e = residuals[held]
            predictions[held, :, 0] = Y[held] - e - (V * (h**2 / (1 - h**2))) @ (V.T @ e)
    return predictions


def fit(X: Floats, y: Floats) -> Path:
    data = standardise(X, True)
    U, s, Vt = singular_triplets(data)
    if len(s) < X.shape[1]:
        raise InputError(
            f"Least squares needs {X.shape[1]} independent predictors, but only {len(s)} are. "
            "Remove the aliased predictors, or use pls."
        )
    b = ((y - y.mean()) @ U / s) @ Vt / data.scale
    return Path(data.centre, np.ones_like(b), float(y.mean()), b[None])


def aliased_columns(X: Floats) -> list[int]:
    """The columns that depend on the intercept and the columns before them."""
    data = standardise(X, True)
    n, p = X.shape
    Q = np.empty((min(n, p), n))
    kept: list[int] = []
    for j, z in enumerate(data.Z.T):
        if len(kept) == n - 1:
            break
        basis = Q[: len(kept)]
        for _ in range(2):
            z = z - (basis @ z) @ basis
        if (length := np.linalg.norm(z)) > data.noise:
            Q[len(kept)] = z / length
            kept.append(j)
    return sorted(set(range(p)) - set(kept))
