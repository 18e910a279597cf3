"""What reviewers ask of a response surface beside its tests: its noise, its signal, and the best scale."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import boxcox, chdtri

from calfold.base.arrays import Floats
from calfold.methods.transforms import TRANSFORMS
from calfold.metrics.inference import ALPHA

_POWERS = np.linspace(-3, 3, 121).round(2)
_LEAST_RATIO = 2  # of the largest response to the smallest


@dataclass(frozen=True)
class Adequacy:
    """A row of adequacy.csv."""

    residual_sd: float
    CV_percent: float
    adequate_precision: float
    n: int


@dataclass(frozen=True)
class BoxCoxPoint:
    """A row of boxcox.csv."""

    power: float
    log_likelihood: float  # less that of the best power
    plausible: bool  # at 95%


def measure_adequacy(z: Floats, fitted: Floats, p: int, variance: float) -> Adequacy:
    """Set the noise of a fit with p parameters against the response's mean and range.

    Adequate precision is the range of the fitted values over their root mean variance, √(p s²/n).
    """
    n = len(z)
    deviation = math.sqrt(variance)
    cv_percent = 100 * deviation / z.mean() if z.min() > 0 else math.nan
    precision = np.ptp(fitted) / (deviation * math.sqrt(p / n)) if deviation else math.nan
    return Adequacy(deviation, cv_percent, precision, n)


def better_transform(plausible: Sequence[float], current: str, y: Floats) -> str | None:
    """Name the most usual transform among these powers, unless the current one is among them too.

    Over a narrow range of the response all powers are nearly straight, so none is worth a change.
    """
    names = [name for name, transform in TRANSFORMS.items() if transform.power in plausible]
    if not names or current in names or y.max() < _LEAST_RATIO * y.min():
        return None
    return names[0]


def box_cox_profile(X: Floats, y: Floats) -> list[BoxCoxPoint]:
    """Find how likely each power of the response is (Box and Cox 1964). It needs y > 0 and a residual."""
    n = len(y)
    if y.min() <= 0 or n < X.shape[1] + 3:
        return []
    Q, _ = np.linalg.qr(np.column_stack([np.ones(n), X]))
    y = y / np.exp(np.log(y).mean())  # which makes the Jacobian 1
    rss = np.empty(len(_POWERS))
    for index, power in enumerate(_POWERS):
        z = boxcox(y, power)
        rss[index] = np.square(z - Q @ (Q.T @ z)).sum()
    if not rss.min() > 1e-20 * n * y.var():
        return []
    # With the residual's df in place of n, as Box and Draper (1987) have it: designs leave few.
    likelihoods = (n - Q.shape[1]) / 2 * np.log(rss.min() / rss)
    return [
        BoxCoxPoint(power, likelihood, plausible=bool(-2 * likelihood <= chdtri(1, ALPHA)))
        for power, likelihood in zip(_POWERS, likelihoods, strict=True)
    ]
