"""Test all the checks together for a bias, a slope, too wide a spread, and trends."""

import math

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from calfold.base.arrays import Floats
from calfold.metrics.inference import Estimate, line_estimates, mean_estimate, rmse_estimate, t_estimate

_LARGEST_EXPONENT = 200  # so that a wild factor stays finite


def significance_tests(checks: pd.DataFrame, validated_error: float, n_validated: float) -> pd.DataFrame:
    """Return a row for each test of these checks, which are in time order.

    A trend is the change from the first date to the last, along a straight line.
    """
    y = checks["reference"].to_numpy(float)
    y_hat = checks["prediction"].to_numpy(float)
    e = checks["error"].to_numpy(float)
    specimens = np.arange(len(e))  # each check counts as independent
    seconds = (checks["date"] - checks["date"].iloc[0]).dt.total_seconds().to_numpy()
    time = seconds / (seconds[-1] or 1)  # from 0 to 1

    slope, _ = line_estimates(y, y_hat, specimens)
    tests = {"bias": mean_estimate(e, specimens), "slope": slope}
    if len(e) > 1 and e.std() > 0:
        tests["spread"] = _spread(e, validated_error, n_validated)
    tests["trend of error"] = _trend(time, e)
    for name in ("T2", "Q"):
        if checks[name].min() > 0:
            tests[f"trend of {name}"] = _trend_as_factor(time, checks[name].to_numpy(float))

    rows = [(name, len(e), each.value, each.lower, each.upper, each.p_value) for name, each in tests.items()]
    return pd.DataFrame(rows, columns=["test", "n", "value", "lower", "upper", "p_value"])


def _spread(e: Floats, validated_error: float, n_validated: float) -> Estimate:
    """Estimate the errors' standard deviation, and test by F whether it exceeds the validated error."""
    n = len(e)
    sd = rmse_estimate((e - e.mean()) * math.sqrt(n / (n - 1)), np.arange(n))
    p_value = float(fdtrc(n - 1, min(n_validated, 1e6), (sd.value / validated_error) ** 2))
    return Estimate(sd.value, sd.lower, sd.upper, p_value=p_value)


def _trend(time: Floats, values: Floats) -> Estimate:
    """Estimate the slope of the values against time, by least squares."""
    t = time - time.mean()
    df = len(time) - 2
    if df < 1 or not t.any():
        return Estimate(math.nan)
    slope = float(t @ values / (t @ t))
    residual_variance = np.square(values - values.mean() - slope * t).sum() / df
    return t_estimate(slope, math.sqrt(residual_variance / (t @ t)), df, "")


def _trend_as_factor(time: Floats, distances: Floats) -> Estimate:
    """Estimate the factor by which distances grow. They are skewed, so the line is fitted to their logs."""
    logged = _trend(time, np.log(distances))
    value, lower, upper = np.exp(np.minimum([logged.value, logged.lower, logged.upper], _LARGEST_EXPONENT))
    return Estimate(value, lower, upper, p_value=logged.p_value)
