"""Faults of the raw spectrum. Spikes and shifts can be too small for Q, and preprocessing hides its size."""

from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Bools, Floats

FEWEST_WAVELENGTHS = 20


@dataclass(frozen=True)
class Signal:
    """The bounds of a raw spectrum's mean and standard deviation."""

    mean: tuple[float, float]
    sd: tuple[float, float]

    def exceeded(self, X: Floats) -> Bools:
        mean, sd = X.mean(axis=1), X.std(axis=1)
        return (mean < self.mean[0]) | (mean > self.mean[1]) | (sd < self.sd[0]) | (sd > self.sd[1])

    def moved_to(self, X: Floats) -> "Signal":
        """For a new setting with these spectra. If most lie beyond the old bounds, those no longer apply."""
        new, beyond = learn_signal(X), self.exceeded(X)
        if beyond.mean() > 0.5:
            return new
        return Signal(
            *((min(a[0], b[0]), max(a[1], b[1])) for a, b in ((self.mean, new.mean), (self.sd, new.sd)))
        )


def learn_signal(X: Floats) -> Signal:
    """Wide, since scatter varies more than a few samples show. It is for a wrong unit, gain or background."""
    (low, high), (least, most) = (np.quantile(v, [0.01, 0.99]).tolist() for v in (X.mean(1), X.std(1)))
    margin = max(high - low, most)
    return Signal((low - margin, high + margin), (max(min(least / 2, 2 * least - most), least / 4), 2 * most))


@dataclass(frozen=True)
class Artefacts:
    """Learnt from raw calibration spectra."""

    mean: Floats  # (p,)
    roughness: Floats  # (p − 2,): the sd of each second difference
    shift_weights: Floats  # (p,)
    spike_limit: float = np.inf
    shift_limit: float = np.inf

    def measure(self, X: Floats) -> tuple[Floats, Floats]:
        """Each row's largest second difference, in sd, and its shift along the axis, in steps."""
        X = X - self.mean
        bends = X[:, 2:] + X[:, :-2]
        bends -= 2 * X[:, 1:-1]
        bends /= self.roughness
        return np.abs(bends, out=bends).max(axis=1), np.abs(X @ self.shift_weights)


def learn_artefacts(X: Floats) -> Artefacts | None:
    """A shift adds a multiple of the slope d, which generalised least squares estimates: w ∝ Σ⁻¹d."""
    mean = X.mean(axis=0)
    roughness = np.diff(X, 2, axis=1).std(axis=0)
    if not np.median(roughness) > 1e-12 * np.abs(mean).max():
        return None
    roughness = np.maximum(roughness, np.median(roughness))
    noise = np.pad(roughness, 1, mode="edge")
    Z, d = (X - mean) / noise, np.gradient(mean) / noise
    penalty = max(1e-5 * len(X), 1e-13 * float(np.vdot(Z, Z)))
    w = d - Z.T @ np.linalg.solve(Z @ Z.T + penalty * np.eye(len(X)), Z @ d)
    return Artefacts(mean, roughness, w / noise / (w @ d) if w @ d > 0 else 0 * w)
