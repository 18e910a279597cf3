"""One bound for the errors of 95% of new samples, where the prediction interval gives each its own."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from calfold.base.arrays import Floats
from calfold.methods.transforms import TRANSFORMS
from calfold.metrics.inference import ALPHA, conformal_half_width
from calfold.results.verdict.findings import Findings

_FEWEST_IN_A_THIRD = 10  # specimens
_LEAST_RATIO = 1.5  # of two RMSEs whose difference is worth stating


@dataclass(frozen=True)
class Margin:
    """The size that 95% of new samples' errors should stay within."""

    value: float  # in the response's unit
    source: str  # whose errors set it


def error_margin(findings: Findings) -> Margin | None:
    """Find the winner's margin from the calibration block, unless the prediction block belies it."""
    if findings.winner is None:
        return None
    margin = _calibration_margin(findings)
    held_out = findings.predicted(findings.winner, "prediction")
    if not len(held_out):
        return margin
    bound = _conformal_bound(held_out)
    if margin is None:
        return None if bound is None else Margin(bound, "prediction")
    sizes = held_out["error"].abs()
    specimens = held_out["sample_unit"].nunique()
    beyond = round((sizes > margin.value).mean() * specimens)
    if bdtrc(beyond - 1, specimens, ALPHA) < ALPHA:  # a binomial test of the stated 5%
        return Margin(bound or sizes.max(), "prediction")
    return margin


def level_ratios(findings: Findings) -> tuple[float, float] | None:
    """Return the RMSE of the lowest and of the highest third of the predictions, each over that of all.

    Return None unless the two clearly differ.
    """
    rows = findings.predicted(findings.model, findings.error_sources[0]).sort_values("prediction")
    m = rows["sample_unit"].nunique() // 3
    if m < _FEWEST_IN_A_THIRD:
        return None
    errors = rows["error"].to_numpy(float)
    lowest_third, _, highest_third = np.array_split(errors, 3)
    low = _rmse(lowest_third)
    high = _rmse(highest_third)
    if not low * high > 0:
        return None
    # The logarithm of the ratio of two RMSEs, each of m normal errors, has a standard error of 1/√m.
    if abs(np.log(high / low)) < max(np.log(_LEAST_RATIO), 3 / np.sqrt(m)):
        return None
    return low / _rmse(errors), high / _rmse(errors)


def _calibration_margin(findings: Findings) -> Margin | None:
    """Find the margin in the way of the model's prediction intervals, from the calibration block alone."""
    interval = findings.calibration.interval
    if interval.method == "conformal":
        bound = _conformal_bound(findings.predicted(findings.predictor("double-cv"), "double-cv"))
        return None if bound is None else Margin(bound, "double-cv")
    if interval.half_width is None:
        return None
    # The root mean square of the intervals' half-widths at the calibration rows, in the response's unit.
    transform = TRANSFORMS[findings.calibration.transform]
    diagnostics = findings.rows("diagnostics", model=findings.model, source="calibration")
    t2, q = diagnostics[["T2", "Q"]].to_numpy(float).T
    fitted = findings.predicted(findings.model, "calibration")["prediction"].to_numpy(float)
    z = transform.forward(fitted)
    z_half_widths = interval.half_widths(z, t2, q, len(z))
    half_widths = (transform.inverse(z + z_half_widths) - transform.inverse(z - z_half_widths)) / 2
    return Margin(float(np.sqrt(np.nanmean(half_widths**2))), "calibration")


def _conformal_bound(predictions: pd.DataFrame) -> float | None:
    """Return the 95% bound on the size of these errors, or None if they are too few to give one."""
    errors = predictions["error"].to_numpy(float)
    return conformal_half_width(errors, predictions["sample_unit"].to_numpy(int))


def _rmse(errors: Floats) -> float:
    return float(np.sqrt(np.square(errors).mean()))
