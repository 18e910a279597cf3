"""A robust standard deviation of errors, which may grow with the prediction."""

from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats

_MEDIAN_SIZE = 0.6745  # of a standard normal error
_CLIP = 2.0  # standard deviations
_CLIPPED_VARIANCE = 0.9205  # of a standard normal error that is clipped there
_SHARES = np.array([0, 0.25, 0.5, 0.75])  # of the spread that may be in proportion to the level
_DF = 5
_EVIDENCE = 2.0  # the log-likelihood that a growing spread must gain


@dataclass(frozen=True)
class Spread:
    """A standard deviation, of which a share is in proportion to the prediction's height above the lowest."""

    typical: float
    share: float
    lowest: float
    typical_height: float

    def at(self, predictions: Floats) -> Floats:
        """Return the standard deviation at each prediction."""
        heights = np.maximum(predictions - self.lowest, 0) / self.typical_height
        return self.typical * (1 - self.share + self.share * heights)


def robust_sd(errors: Floats) -> Floats:
    """Return the standard deviation about zero along the last axis, with the largest errors clipped."""
    sizes = np.abs(errors)
    first = np.median(sizes, axis=-1, keepdims=True) / _MEDIAN_SIZE
    return np.sqrt(np.square(np.minimum(sizes, _CLIP * first)).mean(axis=-1) / _CLIPPED_VARIANCE)


def fit_spread(errors: Floats, predictions: Floats, least: float) -> Spread:
    """Fit the spread that makes the errors most likely. Its typical value is at least `least`."""
    lowest = float(np.quantile(predictions, 0.02))
    heights = np.maximum(predictions - lowest, 0)
    typical_height = float(heights.mean()) or 1.0
    shapes = 1 - _SHARES[:, None] + _SHARES[:, None] * heights / typical_height  # (shares, n)
    typical = np.maximum(robust_sd(errors / shapes), least)
    spreads = typical[:, None] * shapes
    likelihoods = log_density(errors, spreads).sum(axis=1)
    likelihoods[0] += _EVIDENCE
    best = likelihoods.argmax()
    return Spread(float(typical[best]), float(_SHARES[best]), lowest, typical_height)


def log_density(errors: Floats, spread: Floats | float) -> Floats:
    """Return the log density of sound errors, less a constant. It is Student's t, for their heavy tails."""
    return -np.log(spread) - (_DF + 1) / 2 * np.log1p(np.square(errors / spread) / _DF)
