"""The definitions. Everywhere, e = y − ŷ: reference minus prediction."""

import math

import numpy as np
from numpy.typing import ArrayLike

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.base.row_order import check_row_order


def _vector(values: ArrayLike, name: str) -> Floats:
    """Turn a user's values into a vector of finite numbers, or refuse them."""
    try:
        vector = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold numbers only.") from None
    if vector.shape[1:] == (1,):  # a single column
        vector = vector[:, 0]
    if vector.ndim != 1 or not len(vector):
        raise InputError(f"{name} must be a non-empty vector, but its shape is {vector.shape}.")
    finite = np.isfinite(vector)
    if not finite.all():
        raise InputError(f"{name}[{finite.argmin()}] is not finite. Remove that pair first.")
    return vector


def errors(y: ArrayLike, y_hat: ArrayLike) -> Floats:
    """Return e = y − ŷ for each pair."""
    check_row_order(y=y, y_hat=y_hat)
    references = _vector(y, "y")
    predictions = _vector(y_hat, "y_hat")
    if len(references) != len(predictions):
        raise InputError(f"y and y_hat have unequal lengths: {len(references)} and {len(predictions)}.")
    return references - predictions


def mae(y: ArrayLike, y_hat: ArrayLike) -> float:
    """Return the mean of |e|."""
    return float(np.abs(errors(y, y_hat)).mean())


def mse(y: ArrayLike, y_hat: ArrayLike) -> float:
    """Return the mean of e², on n."""
    return float(np.square(errors(y, y_hat)).mean())


def rmse(y: ArrayLike, y_hat: ArrayLike) -> float:
    """Return √MSE: RMSEC, RMSECV or RMSEP, by where ŷ comes from."""
    return math.sqrt(mse(y, y_hat))


def bias(y: ArrayLike, y_hat: ArrayLike) -> float:
    """Return the mean of e. It is positive when the model underpredicts."""
    return float(errors(y, y_hat).mean())


def sep_c(y: ArrayLike, y_hat: ArrayLike) -> float:
    """Return √(Σ(e − bias)² / n), so that RMSE² = bias² + SEPc²."""
    return float(errors(y, y_hat).std())


def r2(y: ArrayLike, y_hat: ArrayLike) -> float:
    """Return 1 − RSS/TSS about the mean of y. It is never clipped, and NaN for one sample or a constant y."""
    unexplained = mse(y, y_hat)
    references = _vector(y, "y")
    if np.ptp(references) == 0:
        return math.nan
    return 1 - unexplained / float(references.var())


def information_criteria(rss: float, n: int, p: float) -> tuple[float, float]:
    """Return AIC and BIC, with the intercept counted in p."""
    if n <= p or rss == 0:
        return math.nan, math.nan
    misfit = n * math.log(rss / n)
    return misfit + 2 * p, misfit + p * math.log(n)


def adjusted_r2(rss: float, tss: float, n: int, p: float) -> float:
    """Return R² adjusted for p parameters, the intercept among them. It is NaN for an exact fit."""
    if n <= p or rss == 0 or tss == 0:
        return math.nan
    return 1 - (n - 1) / (n - p) * rss / tss
