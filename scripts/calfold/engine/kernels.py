"""Kernel ridge regression with a free intercept, which is the mean of a Gaussian process."""

from collections.abc import Callable, Sequence

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.engine.layout import even_slices


def _matern32(squares: Floats) -> Floats:
    r = np.sqrt(3 * squares)
    return (1 + r) * np.exp(-r)


def _matern52(squares: Floats) -> Floats:
    r = np.sqrt(5 * squares)
    return (1 + r + r * r / 3) * np.exp(-r)


# The correlation at a squared distance in length scales (Rasmussen and Williams 2006, section 4.2).
KERNELS: dict[str, Callable[[Floats], Floats]] = {
    "rbf": lambda squares: np.exp(-0.5 * squares),
    "matern32": _matern32,
    "matern52": _matern52,
}
_JITTER = 1e-9  # lets the landmarks' correlations be factorised
_TILE = 2**20  # correlations held at once


def squared_distances(A: Floats, B: Floats) -> Floats:
    """(len(A), len(B)). The rows should be centred, or digits are lost."""
    squares = A @ (-2 * B.T)
    squares += np.vecdot(A, A)[:, None]
    squares += np.vecdot(B, B)
    return np.maximum(squares, 0, out=squares)


def evenly(n: int, most: int) -> Ints:
    """At most so many of n rows, at even steps."""
    return np.arange(min(n, most)) * n // min(n, most)


def combine(kernel: str, T: Floats, points: Floats, coefficients: Floats) -> Floats:
    """K(T, points) @ coefficients, with rows in length scales."""
    found = np.empty((len(T), *coefficients.shape[1:]))
    for tile in even_slices(len(T), _TILE // len(points)):
        found[tile] = KERNELS[kernel](squared_distances(T[tile], points)) @ coefficients
    return found


def fit(
    kernel: str, T: Floats, y: Floats, penalties: Floats, most: int, weights: Floats | None = None
) -> tuple[Floats, Floats, Floats]:
    """Points (m, A), coefficients (m, L) and intercepts (L,), for rows T (n, A) in length scales.

    Past `most` rows, two thirds as many landmarks span the fit (subset of regressors), and time grows as n.
    """
    from scipy.linalg.lapack import dposv

    weights = np.ones(len(y)) if weights is None else weights
    if len(y) > most:
        return _fit_landmarks(kernel, T, y, penalties, T[evenly(len(y), most * 2 // 3)], weights)
    K, level = KERNELS[kernel](squared_distances(T, T)), y.mean()
    sides, solved = np.column_stack([y - level, np.ones(len(y))]), np.empty((len(penalties), len(y), 2))
    for index, penalty in enumerate(penalties):
        for factor in 10.0 ** np.arange(12):  # a penalty within rounding error of K does not hold it up
            system = K.copy()
            system.flat[:: len(y) + 1] += factor * penalty / weights
            _, solved[index], failed = dposv(system.T, sides, lower=True, overwrite_a=True)
            if not failed:
                break
    shifts = solved[..., 0].sum(axis=1) / solved[..., 1].sum(axis=1)
    return T, solved[..., 0].T - shifts * solved[..., 1].T, level + shifts


def _fit_landmarks(
    kernel: str, T: Floats, y: Floats, penalties: Floats, points: Floats, weights: Floats
) -> tuple[Floats, Floats, Floats]:
    from scipy.linalg import blas, lapack

    m, level, total = len(points), np.average(y, weights=weights), weights.sum()
    L = np.linalg.cholesky(KERNELS[kernel](squared_distances(points, points)) + _JITTER * np.eye(m))
    inverse = lapack.dtrtri(L, lower=True)[0]
    gram, sums, side = np.zeros((m, m)), np.zeros(m), np.zeros(m)
    for tile in even_slices(len(T), _TILE // m):
        # In these features the penalty is a plain ridge.
        K, root = KERNELS[kernel](squared_distances(T[tile], points)), np.sqrt(weights[tile])
        F = blas.dtrmm(1.0, inverse, K.T, lower=True, overwrite_b=True) * root
        gram += F @ F.T
        sums += F @ root
        side += F @ (root * (y[tile] - level))
    gram -= np.outer(sums, sums / total)
    B = np.column_stack([np.linalg.solve(gram + penalty * np.eye(m), side) for penalty in penalties])
    return points, inverse.T @ B, level - sums @ B / total


def posterior_sd(kernel: str, T: Floats, points: Floats, coefficients: Floats, noise: float) -> Floats:
    """Of the mean at each row of T, for a fit on all of `points` (ordinary kriging)."""
    n = len(points)
    K = KERNELS[kernel](squared_distances(points, points)) + noise * np.eye(n)
    bordered = np.block([[K, np.ones((n, 1))], [np.ones(n), 0]])
    sides = np.vstack([KERNELS[kernel](squared_distances(points, T)), np.ones(len(T))])
    unexplained = 1 - (sides * np.linalg.solve(bordered, sides)).sum(axis=0)
    return np.sqrt(np.maximum(unexplained * (coefficients @ K @ coefficients) / (n - 1), 0))


def cross_validate(K: Floats, Y: Floats, folds: Sequence[Ints], penalties: Floats) -> Floats:
    """Out-of-fold predictions (n, m, L) from one eigendecomposition; NaN in rows that no fold holds.

    With G the inverse of K + λI among contrasts, the errors of the held-out rows h are G_hh⁻¹ (G y)_h.
    """
    means = K.mean(axis=0)
    # Centring takes the intercept out, and the last term moves it to the eigenvalue −1, which is dropped.
    values, U = np.linalg.eigh(K - means - means[:, None] + (means.mean() - 1 / len(K)))
    U, gains = np.ascontiguousarray(U[:, 1:]), 1 / (np.maximum(values[1:], 0) + penalties[:, None])
    GY = U @ (gains[:, :, None] * (U.T @ (Y - Y.mean(axis=0))))  # (L, n, m)
    predictions, roots = np.full((*Y.shape, len(penalties)), np.nan), np.sqrt(gains)[:, None]
    for held in folds:
        halves = U[held] * roots
        errors = np.linalg.solve(halves @ halves.mT, GY[:, held])
        predictions[held] = Y[held, :, None] - errors.transpose(1, 2, 0)
    return predictions
