"""95% intervals and tests for held-out predictions. They count specimens, whose rows err together."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri, stdtr, stdtrit

from calfold.base.arrays import Floats, Ints
from calfold.base.specimens import specimen_means, specimen_sums

ALPHA = 0.05


@dataclass(frozen=True)
class Estimate:
    """A value and, where it has them, its 95% interval, that interval's method and a test."""

    value: float
    lower: float = math.nan
    upper: float = math.nan
    method: str = ""
    p_value: float = math.nan  # two-sided


def t_quantile(df: float) -> float:
    """Return Student's t for a two-sided 95% interval."""
    return float(stdtrit(df, 1 - ALPHA / 2))


def t_estimate(value: float, error: float, df: float, method: str, null: float = 0) -> Estimate:
    """Give a value with this standard error its t interval, and test it against `null`."""
    if not (df > 0 and math.isfinite(error)):
        return Estimate(value)
    if error:
        t = abs(value - null) / error
    elif value == null:
        t = 0
    else:
        t = math.inf
    half_width = t_quantile(df) * error
    p_value = float(2 * stdtr(df, -t))
    return Estimate(value, value - half_width, value + half_width, method, p_value)


def mean_estimate(values: Floats, specimens: Ints) -> Estimate:
    """Estimate the mean over rows, with a standard error clustered by specimen.

    Where each specimen has one row, this is the usual t interval.
    """
    mean = float(values.mean())
    sums = specimen_sums(values - mean, specimens)
    count = len(sums)
    if count < 2:
        return Estimate(mean)
    error = math.sqrt(count / (count - 1) * sums @ sums) / len(values)
    return t_estimate(mean, error, count - 1, "t, over units")


def rmse_estimate(e: Floats, specimens: Ints) -> Estimate:
    """Estimate the RMSE, with an interval from χ².

    Satterthwaite's degrees of freedom count the specimens if their rows err alike, and otherwise the rows.
    """
    n = len(e)
    mse = float(np.square(e).mean())
    sizes = np.bincount(specimens)
    pairs = float(sizes @ (sizes - 1))  # of rows within a specimen, in both orders
    correlation = 1.0
    if pairs and mse:
        sums = specimen_sums(e, specimens)
        correlation = min(abs(float(sums @ sums - e @ e)) / (pairs * mse), 1)
    df = n**2 / (n + correlation**2 * pairs)
    # Heavy tails make the MSE vary more than χ² says, so its observed variance may lower df, never raise it.
    excess = specimen_sums(np.square(e) - mse, specimens)
    if len(sizes) > 1 and excess.any():
        observed_df = 2 * (n * mse) ** 2 * (1 - 1 / len(sizes)) / float(excess @ excess)
        df = min(df, observed_df)
    lower, upper = np.sqrt(df * mse / chdtri(df, [ALPHA / 2, 1 - ALPHA / 2]))
    return Estimate(math.sqrt(mse), lower, upper, "χ², over units, widened for heavy tails")


def deviation_estimate(squares: float, df: int) -> Estimate:
    """Estimate a standard deviation from a sum of squares, with an interval from χ²."""
    lower, upper = np.sqrt(squares / chdtri(df, [ALPHA / 2, 1 - ALPHA / 2]))
    return Estimate(math.sqrt(squares / df), lower, upper, "χ²")


def conformal_half_width(errors: Floats, specimens: Ints) -> float | None:
    """Return the ⌈0.95 (u + 1)⌉-th smallest |e| of u specimens, or None if they are too few.

    The rows of a specimen share its weight (Lee et al. 2023).
    """
    sizes = np.bincount(specimens)
    order = np.argsort(np.abs(errors))
    cumulative_weight = np.cumsum(1 / sizes[specimens[order]])
    needed = (1 - ALPHA) * (len(sizes) + 1)
    rank = np.searchsorted(cumulative_weight, needed - 1e-7)  # the sum has rounding error
    return float(abs(errors[order[rank]])) if rank < len(order) else None


def r2_interval(y: Floats, e: Floats, specimens: Ints) -> Estimate:
    """Estimate R² by a jackknife over specimens of ln(RSS/TSS), whose distribution is nearly symmetric."""
    y = y - y.mean()
    if np.ptp(y) == 0:
        return Estimate(math.nan)
    rss = e @ e
    tss = y @ y
    unexplained = rss / tss
    count = specimens.max() + 1
    if count < 4:
        return Estimate(1 - unexplained)
    # Each specimen is left out in turn.
    rows_left = len(y) - np.bincount(specimens)
    rss_without = rss - specimen_sums(e**2, specimens)
    tss_without = tss - specimen_sums(y**2, specimens) - specimen_sums(y, specimens) ** 2 / rows_left
    if rss_without.min() <= 0 or tss_without.min() <= 1e-12 * tss:
        return Estimate(1 - unexplained)
    logs = np.log(rss_without / tss_without)
    error = math.sqrt((count - 1) * logs.var())
    factor = math.exp(t_quantile(count - 1) * error)
    method = "jackknife of ln(1 − R²), over units"
    return Estimate(1 - unexplained, 1 - unexplained * factor, 1 - unexplained / factor, method)


def line_estimates(y: Floats, y_hat: Floats, specimens: Ints) -> tuple[Estimate, Estimate]:
    """Regress reference on prediction, through the specimens' means. Return the slope and the intercept.

    The slope is tested against 1, and the intercept against 0.
    """
    y = specimen_means(y, specimens)
    x = specimen_means(y_hat, specimens)
    if np.ptp(x) == 0:
        return Estimate(math.nan), Estimate(math.nan)
    dx = x - x.mean()
    sxx = dx @ dx
    slope = float(dx @ y / sxx)
    intercept = float(y.mean() - slope * x.mean())
    df = len(x) - 2
    variance = np.square(y - intercept - slope * x).sum() / df if df else math.nan
    slope_error = math.sqrt(variance / sxx)
    intercept_error = math.sqrt(variance * (1 / len(x) + x.mean() ** 2 / sxx))
    method = "t, reference regressed on prediction, over units"
    return (
        t_estimate(slope, slope_error, df, method, null=1),
        t_estimate(intercept, intercept_error, df, method),
    )
