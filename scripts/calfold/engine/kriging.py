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
MOST_ROWS = 200
LEAST_NOISE = 1e-10  # as a share of the signal's variance
_MOST_NOISE = 100
_PRIOR_SPREAD = 4.0  # of each ln ℓ: weak, but it settles what the data leave open
_GRID = 16  # steps to a unit of each logarithm


def length_scales(kernel: str, Z: Floats, y: Floats) -> tuple[Floats, float]:
    """Find the length scales (p,) and the ratio of noise to signal variance, for autoscaled Z (n, p).

    The evidence has local optima, chiefly one that calls all noise and one that calls none. So the search
    starts from the best common length scale for a small and for a large noise.
    """
    from scipy.optimize import minimize

    rows = evenly(len(y), MOST_ROWS)
    Z = Z[rows]
    y = y[rows] - y[rows].mean()
    p = Z.shape[1]
    typical = np.log(p) / 2  # ln ℓ for ℓ = √p
    if np.ptp(y) == 0:
        return np.full(p, np.exp(typical)), 1.0
    scale_bounds = [(typical - 5, typical + 7)] * p
    bounds = [*scale_bounds, (np.log(LEAST_NOISE), np.log(_MOST_NOISE))]

    def cost(logs: Floats) -> tuple[float, Floats]:
        """Return the negative log posterior and its gradient."""
        value, gradient = negative_log_evidence(logs, kernel, Z, y)
        from_prior = np.append(logs[:-1] - typical, 0) / _PRIOR_SPREAD
        return value + from_prior @ from_prior / 2, gradient + from_prior / _PRIOR_SPREAD

    def descend(start: Floats, steps: int) -> Floats:
        options = {"maxiter": steps, "ftol": 1e-5}
        return minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x

    def lowest(candidates: Iterable[Floats]) -> Floats:
        return min(candidates, key=lambda logs: cost(logs)[0])

    starts = []
    for noise in (1e-5, 0.05):
        common = [np.append(np.full(p, typical + step), np.log(noise)) for step in (-1.2, 0, 1.2)]
        starts.append(descend(lowest(common), steps=6))
    logs = descend(lowest(starts), steps=60)
    best = np.exp(np.round(logs * _GRID) / _GRID)  # rounding error in the search then has no effect
    return best[:-1], float(best[-1])


def negative_log_evidence(logs: Floats, kernel: str, Z: Floats, y: Floats) -> tuple[float, Floats]:
    """Return −ln p(y) and its gradient, at the logarithms of the length scales and, last, of the noise.

    The constant mean is integrated out, and the signal's variance is at its optimum. But for a constant,

        −ln p(y) = ½ (n − 1) ln yᵀG y + ½ ln |K| + ½ ln 1ᵀK⁻¹1,    G = K⁻¹ − K⁻¹1 1ᵀK⁻¹ / 1ᵀK⁻¹1.
    """
    from scipy.linalg.lapack import dpotrf, dtrtri

    n = len(y)
    T = Z * np.exp(-logs[:-1])
    noise = np.exp(logs[-1])
    squares = squared_distances(T, T)
    K = KERNELS[kernel](squares)
    slopes = K.copy() if kernel == "rbf" else _SLOPES[kernel](squares)
    K.flat[:: n + 1] = 1 + noise  # the diagonal
    L, failed = dpotrf(K.T, lower=True, overwrite_a=True)
    if failed:
        return 1e10, np.zeros(len(logs))
    L_inverse, _ = dtrtri(L, lower=True)
    G = L_inverse.T @ L_inverse
    u = G.sum(axis=0)  # K⁻¹1
    G -= np.outer(u, u / u.sum())
    alpha = G @ y
    yGy = max(float(y @ alpha), 1e-12 * float(y @ y))
    value = (n - 1) / 2 * np.log(yGy / (y @ y)) + np.log(L.diagonal()).sum() + np.log(u.sum()) / 2

    G -= np.outer(alpha, alpha * ((n - 1) / yGy))  # now 2 ∂value/∂K
    by_noise = noise * np.trace(G) / 2
    G *= slopes
    by_length_scales = G.sum(axis=0) @ T**2 - (T * (G @ T)).sum(axis=0)
    return float(value), np.append(by_length_scales, by_noise)
