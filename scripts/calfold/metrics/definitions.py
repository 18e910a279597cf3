"""The definitions. Everywhere, e = y − ŷ: reference minus prediction."""

import math

import numpy as np
from numpy.typing import ArrayLike

from calfold.base.arrays import Floats
from calfold.base.errors import InputError


def _vector(values: ArrayLike, name: str) -> Floats:
    try:
        vector = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold numbers only.") from None
    vector = vector[:, 0] if vector.shape[1:] == (1,) else vector
    if vector.ndim != 1 or not len(vector):
        raise InputError(f"{name} must be a non-empty vector, but its shape is {vector.shape}.")
    if not (finite := np.isfinite(vector)).all():
        raise InputError(f"{name}[{finite.argmin()}] is not finite. Remove that pair first.")
    return vector


def errors(y: ArrayLike, y_hat: ArrayLike) -> Floats:
    references, predictions = _vector(y, "y"), _vector(y_hat, "y_hat")
    if len(references) != len(predictions):
        raise InputError(f"y and y_hat have unequal lengths: {len(references)} and {len(predictions)}.")
    return references - predictions


def mae(y: ArrayLike, y_hat: ArrayLike) -> float:
    """The mean of |e|."""
    return float(np.abs(errors(y, y_hat)).mean())


def mse(y: ArrayLike, y_hat: ArrayLike) -> float:
    """The mean of e², on n."""
    return float(np.square(errors(y, y_hat)).mean())


def rmse(y: ArrayLike, y_hat: ArrayLike) -> float:
    """√MSE: RMSEC, RMSECV or RMSEP, by where ŷ comes from."""
    return math.sqrt(mse(y, y_hat))


def bias(y: ArrayLike, y_hat: ArrayLike) -> float:
    """The mean of e. It is positive when the model underpredicts."""
    return float(errors(y, y_hat).mean())


def sep_c(y: ArrayLike, y_hat: ArrayLike) -> float:
    """√(Σ(e − bias)² / n), so that RMSE² = bias² + SEPc²."""
    return float(errors(y, y_hat).std())


def r2(y: ArrayLike, y_hat: ArrayLike) -> float:
    """1 − RSS/TSS about the mean of y. Never clipped; NaN for one sample or a constant y."""
    unexplained, references = mse(y, y_hat), _vector(y, "y")
    return 1 - unexplained / float(references.var()) if np.ptp(references) else math.nan


def information_criteria(rss: float, n: int, p: float) -> tuple[float, float]:
    """AIC and BIC, with the intercept counted in p."""
    if n <= p or rss == 0:
        return math.nan, math.nan
    return n * math.log(rss / n) + 2 * p, n * math.log(rss / n) + p * math.log(n)


def adjusted_r2(rss: float, tss: float, n: int, p: float) -> float:
    return 1 - (n - 1) / (n - p) * rss / tss if n > p and rss and tss else math.nan
