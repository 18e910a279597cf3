"""One bound for the errors of 95% of new samples, where the prediction interval gives each its own."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from calfold.methods.transforms import TRANSFORMS
from calfold.metrics.inference import ALPHA, conformal_half_width
from calfold.results.verdict.findings import Findings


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
    specimens = held["sample_unit"].nunique()
    if bdtrc(round((sizes > margin.value).mean() * specimens) - 1, specimens, ALPHA) < ALPHA:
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
    return conformal_half_width(rows["error"].to_numpy(float), rows["sample_unit"].to_numpy(int))
