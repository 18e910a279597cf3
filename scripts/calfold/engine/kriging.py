"""A Gaussian process's length scale for each input, and its noise, by the evidence."""

from collections.abc import Callable, Iterable

import numpy as np

from calfold.base.arrays import Floats
from calfold.engine.kernels import KERNELS, evenly, squared_distances

# −2 ∂k/∂d² of each kernel
_SLOPES: dict[str, Callable[[Floats], Floats]] = {
    "rbf": KERNELS["rbf"],
    "matern32": lambda squares: 3 * np.exp(-np.sqrt(3 * squares)),
    "matern52": lambda squares: 5 / 3 * KERNELS["matern32"](5 / 3 * squares),
}
_MOST_ROWS = 200
_LEAST_NOISE = 1e-10  # as a share of the signal's variance
_PRIOR_SPREAD = 4.0  # of each ln ℓ: weak, but it settles what the data leave open
_GRID = 16  # steps to a unit of each logarithm


def length_scales(kernel: str, Z: Floats, y: Floats) -> tuple[Floats, float]:
    """Length scales (p,) and the ratio of noise to signal variance, for autoscaled Z (n, p).

    The evidence has local optima, chiefly one that calls all noise and one that calls none. So the search
    starts from the best common length scale for a small and for a large noise.
    """
    from scipy.optimize import minimize

    rows, p = evenly(len(y), _MOST_ROWS), Z.shape[1]
    Z, y, typical = Z[rows], y[rows] - y[rows].mean(), np.log(p) / 2
    if not np.ptp(y):
        return np.full(p, np.exp(typical)), 1.0

    def cost(logs: Floats) -> tuple[float, Floats]:
        value, gradient = negative_log_evidence(logs, kernel, Z, y)
        away = np.append(logs[:-1] - typical, 0) / _PRIOR_SPREAD
        return value + away @ away / 2, gradient + away / _PRIOR_SPREAD

    def descend(start: Floats, steps: int) -> Floats:
        bounds = [(typical - 5, typical + 7)] * p + [(np.log(_LEAST_NOISE), np.log(100))]
        options = {"maxiter": steps, "ftol": 1e-5}
        return minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x

    def lowest(candidates: Iterable[Floats]) -> Floats:
        return min(candidates, key=lambda logs: cost(logs)[0])

    starts = (
        lowest(np.append(np.full(p, typical + step), np.log(noise)) for step in (-1.2, 0, 1.2))
        for noise in (1e-5, 0.05)
    )
    found = descend(lowest(descend(start, 6) for start in starts), 60)
    best = np.exp(np.round(found * _GRID) / _GRID)  # rounding error in the search then has no effect
    return best[:-1], float(best[-1])


def negative_log_evidence(logs: Floats, kernel: str, Z: Floats, y: Floats) -> tuple[float, Floats]:
    """With its gradient in the logarithms of the length scales and, last, of the noise.

    The constant mean is integrated out, and the signal's variance is at its optimum.
    """
    from scipy.linalg.lapack import dpotrf, dtrtri

    n, T, noise = len(y), Z * np.exp(-logs[:-1]), np.exp(logs[-1])
    squares = squared_distances(T, T)
    K = KERNELS[kernel](squares)
    slopes = K.copy() if kernel == "rbf" else _SLOPES[kernel](squares)
    K.flat[:: n + 1] = 1 + noise
    L, failed = dpotrf(K.T, lower=True, overwrite_a=True)
    if failed:
        return 1e10, np.zeros(len(logs))
    half = dtrtri(L, lower=True)[0]
    G = half.T @ half
    u = G.sum(axis=0)
    G -= np.outer(u, u / u.sum())
    alpha = G @ y
    fit = max(float(y @ alpha), 1e-12 * float(y @ y))
    value = (n - 1) / 2 * np.log(fit / (y @ y)) + np.log(L.diagonal()).sum() + np.log(u.sum()) / 2
    G -= np.outer(alpha, alpha * ((n - 1) / fit))  # now 2 ∂value/∂K
    by_noise = noise * np.trace(G) / 2
    G *= slopes
    return float(value), np.append(G.sum(axis=0) @ T**2 - (T * (G @ T)).sum(axis=0), by_noise)
