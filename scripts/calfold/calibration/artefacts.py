"""Spikes and shifts of the axis. Both can be far too small for Q, which sums over the whole spectrum."""

from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats

FEWEST_WAVELENGTHS = 20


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
