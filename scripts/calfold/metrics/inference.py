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
    value: float
    lower: float = math.nan
    upper: float = math.nan
    method: str = ""
    p_value: float = math.nan  # two-sided


def t_quantile(df: float) -> float:
    return float(stdtrit(df, 1 - ALPHA / 2))


def t_estimate(value: float, error: float, df: float, method: str, null: float = 0) -> Estimate:
    if not (df > 0 and math.isfinite(error)):
        return Estimate(value)
    t = abs(value - null) / error if error else (0 if value == null else math.inf)
    reach = t_quantile(df) * error
    return Estimate(value, value - reach, value + reach, method, float(2 * stdtr(df, -t)))


def mean_estimate(values: Floats, specimens: Ints) -> Estimate:
    """The mean over rows, with a standard error clustered by specimen: the usual t for single rows."""
    mean = float(values.mean())
    sums = specimen_sums(values - mean, specimens)
    if (count := len(sums)) < 2:
        return Estimate(mean)
    error = math.sqrt(count / (count - 1) * sums @ sums) / len(values)
    return t_estimate(mean, error, count - 1, "t, over units")


def rmse_estimate(e: Floats, specimens: Ints) -> Estimate:
    """χ², with Satterthwaite's degrees of freedom: the specimens if their rows err alike, else the rows."""
    n, mse, sizes = len(e), float(np.square(e).mean()), np.bincount(specimens)
    pairs = float(sizes @ (sizes - 1))
    sums = specimen_sums(e, specimens)
    correlation = min(abs(float(sums @ sums - e @ e)) / (pairs * mse), 1) if pairs and mse else 1
    df = n**2 / (n + correlation**2 * pairs)
    # Heavy tails make the MSE vary more than χ² says, so its observed variance may lower df, never raise it.
    excess = specimen_sums(np.square(e) - mse, specimens)
    if len(sizes) > 1 and excess.any():
        df = min(df, 2 * (n * mse) ** 2 * (1 - 1 / len(sizes)) / float(excess @ excess))
    lower, upper = np.sqrt(df * mse / chdtri(df, [ALPHA / 2, 1 - ALPHA / 2]))
    return Estimate(math.sqrt(mse), lower, upper, "χ², over units, widened for heavy tails")


def conformal_half_width(errors: Floats, specimens: Ints) -> float | None:
    """The ⌈0.95 (u + 1)⌉-th smallest |e| of u specimens, whose rows share their weight (Lee et al. 2023)."""
    sizes, order = np.bincount(specimens), np.argsort(np.abs(errors))
    rank = np.searchsorted(np.cumsum(1 / sizes[specimens[order]]), (1 - ALPHA) * (len(sizes) + 1) - 1e-7)
    return float(abs(errors[order[rank]])) if rank < len(order) else None


def r2_interval(y: Floats, e: Floats, specimens: Ints) -> Estimate:
    """A jackknife over specimens of ln(RSS/TSS), whose distribution is nearly symmetric."""
    y = y - y.mean()
    rss, tss, count = e @ e, y @ y, specimens.max() + 1
    if not np.ptp(y):
        return Estimate(math.nan)
    if count < 4:
        return Estimate(1 - rss / tss)
    rss_without = rss - specimen_sums(e**2, specimens)
    left = len(y) - np.bincount(specimens)
    tss_without = tss - specimen_sums(y**2, specimens) - specimen_sums(y, specimens) ** 2 / left
    if rss_without.min() <= 0 or tss_without.min() <= 1e-12 * tss:
        return Estimate(1 - rss / tss)
    logs = np.log(rss_without / tss_without)
    reach = math.exp(t_quantile(count - 1) * math.sqrt((count - 1) * logs.var()))
    method = "jackknife of ln(1 − R²), over units"
    return Estimate(1 - rss / tss, 1 - rss / tss * reach, 1 - rss / tss / reach, method)


def line_estimates(y: Floats, y_hat: Floats, specimens: Ints) -> tuple[Estimate, Estimate]:
    """The slope (tested against 1) and intercept of reference on prediction, through the specimens' means."""
    y, x = specimen_means(y, specimens), specimen_means(y_hat, specimens)
    if not np.ptp(x):
        return Estimate(math.nan), Estimate(math.nan)
    dx, df = x - x.mean(), len(x) - 2
    slope = float(dx @ y / (dx @ dx))
    intercept = float(y.mean() - slope * x.mean())
    variance = np.square(y - intercept - slope * x).sum() / df if df else math.nan
    method = "t, reference regressed on prediction, over units"
    return (
        t_estimate(slope, math.sqrt(variance / (dx @ dx)), df, method, null=1),
        t_estimate(intercept, math.sqrt(variance * (1 / len(x) + x.mean() ** 2 / (dx @ dx))), df, method),
    )
