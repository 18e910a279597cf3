"""One bound for the errors of 95% of new samples, where the prediction interval gives each its own.

Without SciPy, whose import would triple the time of the job that writes the report.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from calfold.methods.transforms import TRANSFORMS
from calfold.results.findings import Findings

_ALPHA = 0.05


@dataclass(frozen=True)
class Margin:
    value: float  # in the response's unit
    source: str  # whose errors set it


def error_margin(findings: Findings) -> Margin | None:
    """From the calibration block, unless the prediction block shows that to be too narrow."""
    if findings.winner is None:
        return None
    margin, held = _from_calibration(findings), findings.predicted(findings.winner, "prediction")
    if not len(held):
        return margin
    own, sizes = _quantile(held), held["error"].abs()
    if margin is None:
        return None if own is None else Margin(own, "prediction")
    units = held["sample_unit"].nunique()
    if _chance_of(round((sizes > margin.value).mean() * units), units) < _ALPHA:
        return Margin(own or sizes.max(), "prediction")
    return margin


def level_ratios(findings: Findings) -> tuple[float, float] | None:
    """The RMSE of the lowest and the highest third of the predictions over that of all, if they differ."""
    rows = findings.predicted(findings.model, findings.error_sources[0]).sort_values("prediction")
    squares, third = np.square(rows["error"].to_numpy(float)), rows["sample_unit"].nunique() // 3
    low, _, high = (np.sqrt(part.sum() / (len(part) or 1)) for part in np.array_split(squares, 3))
    # The logarithm of the ratio of two RMSEs, each of m normal errors, has a standard error of 1/√m.
    if third < 10 or not low * high > 0 or abs(np.log(high / low)) < max(np.log(1.5), 3 / np.sqrt(third)):
        return None
    return float(low / np.sqrt(squares.mean())), float(high / np.sqrt(squares.mean()))


def _from_calibration(findings: Findings) -> Margin | None:
    calibration = findings.calibration
    if calibration.interval.method == "conformal":
        value = _quantile(findings.predicted(findings.predictor("double-cv"), "double-cv"))
        return None if value is None else Margin(value, "double-cv")
    if calibration.interval.half_width is None:
        return None
    rows, scale = findings.rows("diagnostics", model=findings.model), TRANSFORMS[calibration.transform]
    t2, q = rows.loc[rows["source"] == "calibration", ["T2", "Q"]].to_numpy(float).T
    z = scale.forward(findings.predicted(findings.model, "calibration")["prediction"].to_numpy(float))
    width = calibration.interval.half_widths(z, t2, q, len(z))
    reach = (scale.inverse(z + width) - scale.inverse(z - width)) / 2
    return Margin(float(np.sqrt(np.nanmean(reach**2))), "calibration")


def _quantile(rows: pd.DataFrame) -> float | None:
    """The ⌈0.95 (u + 1)⌉-th smallest |e| of u independent samples, whose rows share their weight."""
    units = rows["sample_unit"].to_numpy(int)
    sizes = np.bincount(units)
    if (level := (1 - _ALPHA) * (1 + 1 / len(sizes)) - 1e-9) > 1:
        return None
    return float(np.quantile(rows["error"].abs(), level, weights=1 / sizes[units], method="inverted_cdf"))


def _chance_of(misses: int, n: int) -> float:
    """Of at least so many among n, where the bound holds: the binomial tail."""
    k = np.arange(n)
    logs = n * np.log1p(-_ALPHA) + np.cumsum([0, *np.log((n - k) / (k + 1) * _ALPHA / (1 - _ALPHA))])
    return float(np.exp(logs[misses:]).sum())
