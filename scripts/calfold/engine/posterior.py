"""How far kriging may be wrong, when its length scales and noise are themselves in doubt."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.tracing import namespace
from calfold.engine.kernels import KERNELS, evenly, squared_distances
from calfold.engine.kriging import LEAST_NOISE, MOST_ROWS

_DRAWS = 16
_DISCARDED = 2  # draws, while the chain leaves the fitted values
_MOST_SWEPT_THRICE = 20  # parameters; with more, one sweep lies between two draws
_SCALE_SPREAD = 1.5  # of each ln ℓ, about ln √p
_USUAL_LOG_NOISE = (-2.0, 0.0)  # the prior is flat here, and falls by half a unit for each unit beyond
_SCALE_STEP = 0.7
_NOISE_STEP = 2.5
_STEP_SIZES = (0.3, 1.0, 2.0)  # a mix, since the posterior's width differs from one parameter to the next
_LEAST_LOCAL_SHARE = 0.5  # of the variance, which remains even where the nearest rows were predicted exactly


@dataclass(frozen=True)
class Kriging:
    """Ordinary kriging at one set of length scales and noise. With K = L Lᵀ, `root` is L⁻¹."""

    kernel: str
    lengths: Floats  # (p,)
    points: Floats  # (n, p), in length scales
    root: Floats  # (n, n)
    y: Floats  # (n,)
    signal: float  # a variance
    noise: float  # likewise

    def at(self, Z: Floats) -> tuple[Floats, Floats]:
        """Return the weights (m, n) that predict each row from y, and the variance (m,) of that mean."""
        xp = namespace(Z)
        ones = self.root.sum(axis=1)  # L⁻¹1
        U = KERNELS[self.kernel](squared_distances(Z / self.lengths, self.points)) @ self.root.T
        lacking = 1 - U @ ones  # what the constant mean must make up
        unexplained = 1 - xp.sum(U * U, axis=1) + lacking * lacking / (ones @ ones)
        weights = (U + lacking[:, None] * (ones / (ones @ ones))) @ self.root
        return weights, self.signal * xp.maximum(unexplained, 0.0)

    def left_out(self) -> tuple[Floats, Floats]:
        """Return each row's error when the others predict it, and the variance expected of that error."""
        G = self.root.T @ self.root
        u = G.sum(axis=0)
        G -= np.outer(u, u / u.sum())
        return G @ self.y / G.diagonal(), self.signal / G.diagonal()


@dataclass(frozen=True)
class Posterior:
    """The rows of a kriging fit, and some length scales and noises that they allow."""

    kernel: str
    centre: Floats  # (p,)
    weights: Floats  # (p,), which autoscale
    points: Floats  # (n, p), autoscaled
    y: Floats  # (n,), centred
    logs: Floats  # (1 + draws, p + 1): ln of each length scale and of the noise ratio; the fitted ones first

    def variances(self, X: Floats) -> tuple[Floats, Floats]:
        """Return for each row the expected squared error of the fitted mean, and the variance of the noise.

        The draws add their disagreement with the fit to their own variance. A surface is seldom equally
        rough all over, so that variance follows the left-out errors of the rows that the prediction rests on.
        """
        xp = namespace(X)
        Z = (X - self.centre) * self.weights
        fitted, *draws = self._fits
        prediction = fitted.at(Z)[0] @ self.y
        variance = xp.zeros_like(prediction)
        disagreement = xp.zeros_like(prediction)
        influence = xp.zeros_like(prediction)
        surprise = xp.zeros_like(prediction)
        for draw in draws:
            weights, own = draw.at(Z)
            variance = variance + own
            disagreement = disagreement + (weights @ self.y - prediction) ** 2
            squares = weights * weights
            influence = influence + xp.sum(squares, axis=1)
            surprise = surprise + squares @ self._surprises
        local = _LEAST_LOCAL_SHARE + surprise / influence
        noise = float(np.mean([draw.noise for draw in draws]))
        return (local * variance + disagreement) / len(draws), local * noise

    def run_sd(self, X: Floats) -> Floats:
        """Return the standard deviation of a new run about the prediction, at each row."""
        mean, noise = self.variances(X)
        return namespace(X).sqrt(mean + noise)

    @cached_property
    def typical_sd(self) -> float:
        """The standard deviation of a new run that is as far from the rows as they are from each other."""
        variance = np.mean([draw.left_out()[1] for draw in self._fits[1:]])
        return float(np.sqrt(variance * (_LEAST_LOCAL_SHARE + self._surprises.mean())))

    @cached_property
    def _fits(self) -> list[Kriging]:
        return [_fit(self.kernel, self.points, self.y, logs) for logs in self.logs]

    @cached_property
    def _surprises(self) -> Floats:
        """Each row's squared left-out error, over its expected variance."""
        left_out = [draw.left_out() for draw in self._fits[1:]]
        return np.mean([errors**2 / variances for errors, variances in left_out], axis=0)


def draw_parameters(kernel: str, Z: Floats, y: Floats, fitted: Floats, rng: np.random.Generator) -> Floats:
    """Draw logarithms of the length scales and the noise ratio (draws, p + 1), for autoscaled Z (n, p).

    It is Metropolis's rule, for one parameter at a time, from the `fitted` logarithms.
    """
    rows = evenly(len(y), MOST_ROWS)
    Z = Z[rows]
    y = y[rows]
    steps = np.append(np.full(Z.shape[1], _SCALE_STEP), _NOISE_STEP)
    sweeps = 3 if len(steps) <= _MOST_SWEPT_THRICE else 1
    logs = fitted
    cost = _negative_log_posterior(kernel, Z, y, logs)
    draws = []
    for _ in range(_DISCARDED + _DRAWS):
        for index in np.tile(np.arange(len(steps)), sweeps):
            trial = logs.copy()
            trial[index] += steps[index] * rng.choice(_STEP_SIZES) * rng.normal()
            trial_cost = _negative_log_posterior(kernel, Z, y, trial)
            if trial_cost < cost + rng.exponential():
                logs = trial
                cost = trial_cost
        draws.append(logs)
    return np.array(draws[_DISCARDED:])


def _negative_log_posterior(kernel: str, Z: Floats, y: Floats, logs: Floats) -> float:
    """Add the priors to the evidence of `kriging.negative_log_evidence`, and spare its gradient."""
    from scipy.linalg import solve_triangular

    L = _cholesky(kernel, Z * np.exp(-logs[:-1]), np.exp(logs[-1]))
    if L is None or logs[-1] < np.log(LEAST_NOISE) - 0.1:  # a fitted noise is rounded
        return np.inf
    n, p = Z.shape
    whitened, ones = solve_triangular(L, np.column_stack([y, np.ones(n)]), lower=True, check_finite=False).T
    squares = _squares_about_mean(whitened, ones)
    evidence = (n - 1) / 2 * np.log(squares) + np.log(L.diagonal()).sum() + np.log(ones @ ones) / 2
    scale_prior = np.square((logs[:-1] - np.log(p) / 2) / _SCALE_SPREAD).sum() / 2
    noise_prior = abs(logs[-1] - np.clip(logs[-1], *_USUAL_LOG_NOISE)) / 2
    return float(evidence + scale_prior + noise_prior)


def _fit(kernel: str, Z: Floats, y: Floats, logs: Floats) -> Kriging:
    """Factorise the correlations. A noise that is lost in rounding is raised tenfold until that works."""
    lengths = np.exp(logs[:-1])
    points = Z / lengths
    for ratio in np.exp(logs[-1]) * 10.0 ** np.arange(12):
        L = _cholesky(kernel, points, ratio)
        if L is not None:
            root = np.asarray(np.linalg.inv(L), dtype=float)
            signal = _squares_about_mean(root @ y, root.sum(axis=1)) / (len(y) - 1)
            return Kriging(kernel, lengths, points, root, y, signal, float(signal * ratio))
    raise ValueError("The correlations cannot be factorised.")


def _cholesky(kernel: str, points: Floats, ratio: float) -> Floats | None:
    """Return the lower Cholesky factor of the correlations with their noise, or None if rounding bars it."""
    K = KERNELS[kernel](squared_distances(points, points))
    np.fill_diagonal(K, 1 + ratio)
    try:
        return np.asarray(np.linalg.cholesky(K), dtype=float)
    except np.linalg.LinAlgError:
        return None


def _squares_about_mean(whitened: Floats, ones: Floats) -> float:
    """Return the generalised sum of squares about the constant mean, from L⁻¹y and L⁻¹1."""
    residuals = whitened - ones * (ones @ whitened) / (ones @ ones)
    return max(float(residuals @ residuals), np.finfo(float).tiny)
