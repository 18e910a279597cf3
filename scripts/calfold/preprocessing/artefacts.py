"""Faults of the raw spectrum. Spikes and shifts can be too small for Q, and preprocessing hides its size."""

from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Bools, Floats
from calfold.base.tracing import namespace

FEWEST_WAVELENGTHS = 20
_LIMIT_IN_SDS = 4
_UPPER_QUARTILE = 0.6745  # of the standard normal distribution
_LEAST_LIMIT = 6  # times the median
TINY = 1e-100  # keeps a divisor, or a number whose logarithm is taken, above zero


@dataclass(frozen=True)
class Signal:
    """The bounds of a raw spectrum's mean and standard deviation."""

    mean: tuple[float, float]
    sd: tuple[float, float]

    def exceeded(self, X: Floats) -> Bools:
        """Tell which spectra lie outside the bounds."""
        xp = namespace(X)
        mean = xp.mean(X, axis=1)
        sd = xp.std(X, axis=1)
        return (mean < self.mean[0]) | (mean > self.mean[1]) | (sd < self.sd[0]) | (sd > self.sd[1])

    def moved_to(self, X: Floats) -> "Signal":
        """Widen the bounds to take in these spectra. If most lie beyond them, learn new bounds instead."""
        new = learn_signal(X)
        if self.exceeded(X).mean() > 0.5:
            return new
        return Signal(_span(self.mean, new.mean), _span(self.sd, new.sd))


def _span(a: tuple[float, float], b: tuple[float, float]) -> tuple[float, float]:
    return min(a[0], b[0]), max(a[1], b[1])


def learn_signal(X: Floats) -> Signal:
    """Learn bounds that catch a wrong unit, gain or background.

    They are wide, since scatter varies more than a few samples show.
    """
    low_mean, high_mean = np.quantile(X.mean(axis=1), [0.01, 0.99]).tolist()
    low_sd, high_sd = np.quantile(X.std(axis=1), [0.01, 0.99]).tolist()
    margin = max(high_mean - low_mean, high_sd)
    least_sd = float(np.clip(2 * low_sd - high_sd, low_sd / 4, low_sd / 2))
    return Signal(mean=(low_mean - margin, high_mean + margin), sd=(least_sd, 2 * high_sd))


@dataclass(frozen=True)
class Artefacts:
    """What it takes to find a spike or a shifted axis, learnt from raw calibration spectra."""

    mean: Floats  # (p,)
    roughness: Floats  # (p − 2,): the sd of each second difference
    shift_weights: Floats  # (p,)
    spike_limit: float = np.inf
    shift_limit: float = np.inf

    def measure(self, X: Floats) -> tuple[Floats, Floats]:
        """Return each row's largest second difference, in sd, and its shift along the axis, in steps."""
        X = X - self.mean
        return namespace(X).max(self.bends(X), axis=1), abs(X @ self.shift_weights)

    def bends(self, centred: Floats) -> Floats:
        """Return the size of each second difference (n, p − 2), in sd, of spectra less the mean."""
        bends = centred[:, 2:] + centred[:, :-2]
        bends -= 2 * centred[:, 1:-1]
        bends /= self.roughness
        return abs(bends)


def learn_artefacts(X: Floats) -> Artefacts | None:
    """Learn the spectra's roughness and the weights that measure a shift; None if they have no noise.

    A shift adds a multiple of the slope d, which generalised least squares estimates: w ∝ Σ⁻¹d.
    """
    mean = X.mean(axis=0)
    roughness = np.diff(X, 2, axis=1).std(axis=0)
    if not np.median(roughness) > 1e-12 * np.abs(mean).max():
        return None
    roughness = np.maximum(roughness, np.median(roughness))
    noise = np.pad(roughness, 1, mode="edge")
    Z = (X - mean) / noise
    d = np.gradient(mean) / noise
    penalty = max(1e-5 * len(X), 1e-13 * float(np.vdot(Z, Z)))
    w = d - Z.T @ np.linalg.solve(Z @ Z.T + penalty * np.eye(len(X)), Z @ d)
    weights = w / noise / (w @ d) if w @ d > 0 else np.zeros_like(w)
    return Artefacts(mean, roughness, weights)


def robust_artefacts(X: Floats) -> Artefacts:
    """Learn the roughness of spectra of which some may be faulty. It measures no shift."""
    centre = np.median(X, axis=0)
    roughness = np.quantile(np.abs(np.diff(X - centre, 2, axis=1)), 0.8, axis=0)
    least_roughness = max(np.median(roughness), 1e-9 * np.abs(centre).max(), TINY)
    return Artefacts(centre, np.maximum(roughness, least_roughness), shift_weights=np.zeros_like(centre))


def robust_limit(squares: Floats) -> float:
    """Return a limit four standard deviations above the median, on a log scale.

    The standard deviation comes from the upper quartile, so the odd scans cannot widen it.
    """
    median, upper_quartile = np.maximum(np.quantile(squares, [0.5, 0.75]), TINY)
    factor = min(upper_quartile / median, 100) ** (_LIMIT_IN_SDS / _UPPER_QUARTILE)
    return float(median * max(factor, _LEAST_LIMIT))
