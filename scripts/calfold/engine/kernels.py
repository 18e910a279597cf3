"""Kernel ridge regression with a free intercept, which is the mean of a Gaussian process."""

from collections.abc import Callable, Sequence

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.tracing import in_tiles, is_traced, namespace
from calfold.engine.layout import even_slices


def _rbf(squares: Floats) -> Floats:
    return namespace(squares).exp(-0.5 * squares)


def _matern32(squares: Floats) -> Floats:
    xp = namespace(squares)
    r = xp.sqrt(3 * squares)
    return (1 + r) * xp.exp(-r)


def _matern52(squares: Floats) -> Floats:
    xp = namespace(squares)
    r = xp.sqrt(5 * squares)
    return (1 + r + r * r / 3) * xp.exp(-r)


# The correlation at a squared distance in length scales (Rasmussen and Williams 2006, section 4.2).
KERNELS: dict[str, Callable[[Floats], Floats]] = {"rbf": _rbf, "matern32": _matern32, "matern52": _matern52}
_JITTER = 1e-9  # lets the landmarks' correlations be factorised
_TILE = 2**20  # correlations held at once


def squared_distances(A: Floats, B: Floats) -> Floats:
    """Return ‖a − b‖² for each pair of rows, (len(A), len(B)). They should be centred, or digits are lost."""
    xp = namespace(A)
    squares = A @ (-2 * B.T)
    squares += xp.vecdot(A, A)[:, None]
    squares += np.vecdot(B, B)
    return xp.maximum(squares, 0) if is_traced(A) else np.maximum(squares, 0, out=squares)


def _correlations(kernel: str, A: Floats, B: Floats) -> Floats:
    return KERNELS[kernel](squared_distances(A, B))


def evenly(n: int, most: int) -> Ints:
    """Pick at most so many of n rows, at even steps."""
    count = min(n, most)
    return np.arange(count) * n // count


def combine(kernel: str, T: Floats, points: Floats, coefficients: Floats) -> Floats:
    """Return K(T, points) @ coefficients, for rows in length scales."""
    return in_tiles(lambda tile: _correlations(kernel, tile, points) @ coefficients, T, _TILE // len(points))


def fit(
    kernel: str, T: Floats, y: Floats, penalties: Floats, most: int, weights: Floats | None = None
) -> tuple[Floats, Floats, Floats]:
    """Fit one model for each of L penalties, to rows T (n, A) in length scales.

    Returns k points (k, A), their coefficients (k, L) and the intercepts (L,). Up to `most` rows, the points
    are the rows. Past that, two thirds as many landmarks span the fit (subset of regressors), and time grows
    as n.
    """
    n = len(y)
    if weights is None:
        weights = np.ones(n)
    if n > most:
        landmarks = T[evenly(n, most * 2 // 3)]
        return _fit_landmarks(kernel, T, y, penalties, landmarks, weights)
    K = _correlations(kernel, T, T)
    y_mean = y.mean()
    sides = np.column_stack([y - y_mean, np.ones(n)])
    solved = np.empty((len(penalties), n, 2))
    for index, penalty in enumerate(penalties):
        solved[index] = _solve_penalised(K, penalty, weights, sides)
    # With G = (K + λ / weights)⁻¹, the intercept is 1ᵀG y / 1ᵀG 1, and the coefficients G (y − intercept).
    Gy = solved[..., 0]
    G1 = solved[..., 1]
    shifts = Gy.sum(axis=1) / G1.sum(axis=1)
    return T, Gy.T - shifts * G1.T, y_mean + shifts


def _solve_penalised(K: Floats, penalty: float, weights: Floats, sides: Floats) -> Floats:
    """Solve (K + λ / weights) x = sides. A λ that is lost in rounding is raised tenfold until that works."""
    from scipy.linalg.lapack import dposv

    for factor in 10.0 ** np.arange(12):
        A = K.copy()
        A.flat[:: len(A) + 1] += factor * penalty / weights  # the diagonal
        _, solution, failed = dposv(A.T, sides, lower=True, overwrite_a=True)
        if not failed:
            break
    return solution


def _fit_landmarks(
    kernel: str, T: Floats, y: Floats, penalties: Floats, points: Floats, weights: Floats
) -> tuple[Floats, Floats, Floats]:
    """Do as `fit` does, with coefficients for the k `points` alone.

    With L Lᵀ = K(points, points), the penalty is a plain ridge on the features F = L⁻¹ K(points, T).
    """
    from scipy.linalg import blas, lapack

    k = len(points)
    y_mean = np.average(y, weights=weights)
    total_weight = weights.sum()
    L = np.linalg.cholesky(_correlations(kernel, points, points) + _JITTER * np.eye(k))
    L_inverse, _ = lapack.dtrtri(L, lower=True)
    FFt = np.zeros((k, k))
    Fy = np.zeros(k)
    sums = np.zeros(k)
    for tile in even_slices(len(T), _TILE // k):
        K = _correlations(kernel, T[tile], points)
        root_weights = np.sqrt(weights[tile])
        F = blas.dtrmm(1.0, L_inverse, K.T, lower=True, overwrite_b=True) * root_weights
        FFt += F @ F.T
        Fy += F @ (root_weights * (y[tile] - y_mean))
        sums += F @ root_weights
    FFt -= np.outer(sums, sums / total_weight)  # centres the features
    B = np.column_stack([np.linalg.solve(FFt + penalty * np.eye(k), Fy) for penalty in penalties])
    return points, L_inverse.T @ B, y_mean - sums @ B / total_weight


def posterior_sd(kernel: str, T: Floats, points: Floats, coefficients: Floats, noise: float) -> Floats:
    """Return the sd of the fitted mean at each row of T, for a fit on all of `points` (ordinary kriging)."""
    n = len(points)
    K = _correlations(kernel, points, points) + noise * np.eye(n)
    bordered = np.block([[K, np.ones((n, 1))], [np.ones(n), 0]])
    sides = np.vstack([_correlations(kernel, points, T), np.ones(len(T))])
    unexplained = 1 - (sides * np.linalg.solve(bordered, sides)).sum(axis=0)  # a share of the signal
    signal_squares = coefficients @ K @ coefficients
    return np.sqrt(np.maximum(unexplained * signal_squares / (n - 1), 0))


def cross_validate(K: Floats, Y: Floats, folds: Sequence[Ints], penalties: Floats) -> Floats:
    """Return out-of-fold predictions (n, m, L) from one eigendecomposition; NaN in rows that no fold holds.

    With G the inverse of K + λI among contrasts, the errors of the held-out rows h are G_hh⁻¹ (G y)_h.
    """
    means = K.mean(axis=0)
    # Centring takes the intercept out, and the last term moves it to the eigenvalue −1, which is dropped.
    values, U = np.linalg.eigh(K - means - means[:, None] + (means.mean() - 1 / len(K)))
    U = np.ascontiguousarray(U[:, 1:])
    gains = 1 / (np.maximum(values[1:], 0) + penalties[:, None])  # (L, n − 1): G = U diag(gains) Uᵀ
    UtY = U.T @ (Y - Y.mean(axis=0))
    GY = U @ (gains[:, :, None] * UtY)  # (L, n, m)
    root_gains = np.sqrt(gains)[:, None]
    predictions = np.full((*Y.shape, len(penalties)), np.nan)
    for held in folds:
        root = U[held] * root_gains  # (L, h, n − 1): of G_hh
        errors = np.linalg.solve(root @ root.mT, GY[:, held])
        predictions[held] = Y[held, :, None] - errors.transpose(1, 2, 0)
    return predictions
